"""Make the runs in this folder. Run it here, with the release on PYTHONPATH: see README.md."""

import json
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

import pointer_tsp
from pointer_tsp.checkpoints.archive import read_checkpoint

STEPS = 6
# A batch this small is never shared among cores, so their number does not change a step.
COMMON = {
    "hidden_dim": 8,
    "num_layers": 1,
    "min_data_length": 8,
    "max_data_length": 8,
    "batch_size": 8,
    "valid_num": 2,
    "lr_start": 0.01,
    "lr_schedule": "constant",
    "lr_warmup_step": 0,
    "model_dir": "run",
}
RUNS = {
    "multifragment": {"optimizer": "muon", "hidden_dim": 16, "batch_size": 4},
    "matrix": {"optimizer": "adamw", "batch_size": 4},
    "stepwise": {"optimizer": "adam", "window": 5, "weight_decay": 0.01},
    "cascade": {"optimizer": "adagrad", "window": 5, "objective": "self_improve"},
    "lstm": {"optimizer": "sgd", "objective": "actor_critic"},
    "attention": {
        "optimizer": "momentum",
        "objective": "reinforce",
        "baseline": "rollout",
        "num_heads": 2,
    },
}


def train(settings, steps):
    pointer_tsp.Trainer(pointer_tsp.Config(**settings, is_train=True, max_step=steps)).train()
    return Path(f"run/ckpt-{steps:08d}.npz")


def fingerprint(before, after):
    """Of each trained array's change: its length, and its component along a fixed direction."""
    result = {}
    for name in sorted(before):
        if name.startswith(("model/", "objective/critic/")):
            change = (after[name].astype(float) - before[name]).ravel()
            direction = np.cos(np.arange(change.size))
            along = change @ direction / np.linalg.norm(direction)
            result[name] = [float(f"{x:.6g}") for x in (np.linalg.norm(change), along)]
    return result


def make(model, folder):
    settings = {"model": model} | COMMON | RUNS[model]
    checkpoint = train(settings, STEPS)
    folder.mkdir()
    for path in (checkpoint, "run/config.json"):
        shutil.copy(path, folder)
    shape = (3, 9, 9 if model == "matrix" else 2)
    instances = np.random.default_rng(0).integers(1, 1000, shape)
    if model == "matrix":
        instances *= 1 - np.eye(9, dtype=int)
    tours = pointer_tsp.load(folder).decode(instances).tours
    before, after = read_checkpoint(checkpoint), read_checkpoint(train(settings, STEPS + 1))
    expected = {
        "settings": settings,
        "instances": instances.tolist(),
        "tours": tours.tolist(),
        "next_step": fingerprint(before.arrays, after.arrays),
    }
    lines = ",\n".join(f'"{key}": {json.dumps(value)}' for key, value in expected.items())
    folder.with_suffix(".json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    for model in RUNS:
        if not (folder := Path(model).resolve()).exists():
            with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
                make(model, folder)
