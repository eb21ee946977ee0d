"""Train and run rl4co's models on the CPU: `python rl4co_models.py IN.npz OUT.npz`.

IN holds `points` (count, n, 2), `model` ("am" or "pomo") and the `minutes` to train for, on
instances of the same size. OUT holds greedy `tours`, one trajectory each, and their `seconds`.
"""

import sys
import time
from datetime import timedelta

import numpy as np
import torch
from rl4co.envs import TSPEnv
from rl4co.models import POMO, AttentionModel
from rl4co.utils import RL4COTrainer
from tensordict import TensorDict

# Minutes on a CPU call for more, smaller and bolder updates than the papers' days on a GPU.
MODELS = {"am": (AttentionModel, 64), "pomo": (POMO, 8)}  # with their batch sizes
LEARNING_RATE = 3e-4


def main(source: str, target: str) -> None:
    job = np.load(source)
    points, minutes = torch.tensor(job["points"], dtype=torch.float32), float(job["minutes"])
    kind, batch_size = MODELS[str(job["model"])]
    torch.manual_seed(0)
    env = TSPEnv(generator_params={"num_loc": points.shape[1]})
    sizes = {"train_data_size": 300_000, "val_data_size": 64, "test_data_size": 64}
    model = kind(env, batch_size=batch_size, optimizer_kwargs={"lr": LEARNING_RATE}, **sizes)
    if minutes:
        quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar"], False)
        limit = timedelta(minutes=minutes)
        RL4COTrainer(accelerator="cpu", precision="32-true", max_time=limit, **quiet).fit(model)

    def greedy(part: torch.Tensor) -> torch.Tensor:
        state = env.reset(TensorDict({"locs": part}, batch_size=[len(part)]))
        return model.policy(state, env, phase="test", decode_type="greedy")["actions"]

    model.eval()
    with torch.inference_mode():
        greedy(points[:1])  # warms up
        began = time.perf_counter()
        tours = torch.cat([greedy(part) for part in points.split(12_800 // points.shape[1])])
    np.savez(target, tours=tours.numpy(), seconds=time.perf_counter() - began)


if __name__ == "__main__":
    main(*sys.argv[1:])
