"""Measure the training targets. Every run starts in an empty folder, so labels are included.

python -m benchmarks.training --rows default fine_tuning
python -m benchmarks.training --rows methods --minutes 3
python -m benchmarks.training --rows attention --minutes 3 --rl4co_python RL4CO/bin/python
python -m benchmarks.training --rows workers
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.common import (
    ROOT,
    parser,
    print_rows,
    run_main,
    run_peer,
    test_set,
    with_own_references,
)
from benchmarks.results import network, with_error
from pointer_tsp.checkpoints.run_folder import RunFolder

Lines = Iterator[tuple[str, str, str]]
RECIPE = "--load_path=shipped --states=own --valid_num=256 --max_step=300 --lr_start=0.0005"
METHODS = {  # flag files in runs/, with their targets
    "edge_imitation": "",
    "self_improve": "0.25%",
    "reinforce": "2.36%",
    "imitation": "",
    "teacher_forcing": "",
    "stepwise_self_improve": "2.36%",
    "stepwise_reinforce": "2.36%",
    "actor_critic": "2.36%",
    "lstm": "",
    "attention": "",
}


@dataclass(frozen=True)
class Trained:
    folder: Path
    printed: str
    seconds: float  # the whole process, the closing evaluation included
    gigabytes: float
    first_steps: float  # seconds until the first metrics reach TensorBoard

    def gap(self, name: str, flags: Namespace) -> str:
        """With its standard error, and the number of instances."""
        return with_error(network(test_set(name, flags.data), load_path=self.folder)[0])

    @property
    def steps(self) -> int:
        return int(RunFolder(self.folder).checkpoints()[0].stem.removeprefix("ckpt-"))


@contextmanager
def trained(*arguments: str) -> Iterator[Trained]:
    with tempfile.TemporaryDirectory() as scratch:
        began = time.time()
        folder = Path(scratch, "run")
        printed, peak = run_main(["--is_train", f"--model_dir={folder}", *arguments], scratch)
        seconds = time.time() - began
        events = EventAccumulator(str(folder / "train"), {"tensors": 0})
        yield Trained(
            folder,
            printed,
            seconds,
            peak,
            events.Reload().Tensors("objective_loss")[0].wall_time - began,
        )


def default(flags: Namespace) -> Lines:
    with tempfile.TemporaryDirectory() as empty:
        os.environ["NUMBA_CACHE_DIR"] = empty  # as on a fresh machine
        with trained() as run, trained("--max_step=30", "--test_num=1") as again:
            del os.environ["NUMBA_CACHE_DIR"]
            measured = f"{run.seconds / 60:.1f} min, {run.gigabytes:.2f} GB"
            yield "the default run, with its evaluation", "10 min, 3 GB", measured
            if flags.keep:
                shutil.copytree(run.folder, flags.keep)
            yield "its first 25 steps, nothing compiled yet", "45 s", f"{run.first_steps:.0f} s"
            yield "the same, once compiled", "20 s", f"{again.first_steps:.0f} s"
            for name, target in ("20", 0.057), ("50", 0.42), ("100", 0.4), ("1000", 1.7):
                yield f"its greedy gap at n={name}", f"{target}%", run.gap(name, flags)


def fine_tuning(flags: Namespace) -> Lines:
    """On small squares, which no training distribution has. Test and training instances differ."""
    corners = 0.03 * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    squares = (np.random.default_rng(1).random((4512, 25, 1, 2)) + corners).reshape(-1, 100, 2)
    test = with_own_references(squares[:512])
    with tempfile.TemporaryDirectory() as scratch:
        np.save(file := Path(scratch, "squares.npy"), squares[512:])
        with trained(f"--train_data={file}", *RECIPE.split(), "--test_num=1") as run:
            before, after = (network(test, load_path=path)[0] for path in ("shipped", run.folder))
    error = (after - before).std(ddof=1) / len(after) ** 0.5
    measured = f"{before.mean():.2f}% to {after.mean():.2f}% (paired error {error:.2f})"
    yield f"`{RECIPE}` on 25 small squares", "a gain", f"{measured}, in {run.seconds:.0f} s"


def methods(flags: Namespace) -> Lines:
    for name in flags.only:
        settings = f"--flagfile={ROOT / 'runs' / name}.flags", f"--max_minutes={flags.minutes}"
        with trained(*settings, "--test_num=1") as run:
            measured = f"{run.gap('20', flags)} after {run.steps} steps"
            yield f"{name}, {flags.minutes:g} min, greedy at n=20", METHODS[name], measured


def attention(flags: Namespace) -> Lines:
    """Ours counts starting up and compiling among its minutes, and rl4co's does not."""
    test, what = test_set("20", flags.data), f"{flags.minutes:g} min, greedy at n=20"
    for baseline in ("shared", "rollout"):
        settings = f"--flagfile={ROOT / 'runs' / 'attention.flags'}", f"--baseline={baseline}"
        with trained(*settings, f"--max_minutes={flags.minutes}", "--test_num=1") as run:
            measured = f"{run.gap('20', flags)} after {run.steps} steps"
            yield f"`--model=attention --baseline={baseline}`, {what}", "rl4co's", measured
    if flags.rl4co_python:
        job = {"points": test.points, "model": "am", "minutes": flags.minutes}
        tours = run_peer(flags.rl4co_python, "rl4co_models.py", **job)["tours"]
        yield f"rl4co's Attention Model, {what}", "", f"{test.gaps(tours).mean():.2f}%"


def steps_a_second(count: int, *settings: str) -> float:
    """Of so many workers on this machine, each held to a core of its own, once they are warm."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        with ExitStack() as ports:
            servers = [
                ports.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
            ]
            cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in servers]}
        command = [sys.executable, str(ROOT / "main.py"), "--is_train", "--model_dir=run"]
        command += [
            *settings,
            "--engine=tensorflow",
            "--max_step=1000",
            "--log_step=1000",
            "--test_num=1",
        ]
        command += ["--log_level=WARN", f"--strategy={'multi_worker' if count > 1 else 'auto'}"]
        processes = []
        for index, core in zip(range(count), sorted(os.sched_getaffinity(0)), strict=False):
            setting = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            process = subprocess.Popen(
                ["taskset", "--cpu-list", str(core), *command],
                cwd=scratch,
                env=os.environ | {"TF_CONFIG": setting} if count > 1 else None,
                stdout=subprocess.DEVNULL,
            )
            stack.callback(process.kill)
            processes.append(process)
        if any(process.wait() for process in processes):
            raise SystemExit("a worker failed")
        events = EventAccumulator(f"{scratch}/run/train", {"tensors": 0}).Reload()
        # 800 steps are a whole number of rounds.
        times = {event.step: event.wall_time for event in events.Tensors("objective_loss")}
        return 800 / (times[900] - times[100])


def workers(flags: Namespace) -> Lines:
    if len(os.sched_getaffinity(0)) < 2:
        raise SystemExit("two workers need two cores")
    one, two = (steps_a_second(count, f"--model={flags.model}") for count in (1, 2))
    measured = f"{two:.1f} steps a second against {one:.1f}: {two / one:.2f} times"
    yield f"two one-core workers against one, `--model={flags.model}`", "", measured


def pointer_network(flags: Namespace) -> Lines:
    test = flags.data.absolute() / "ptrnet" / "tsp_10_test_exact.txt"
    settings = f"--flagfile={ROOT / 'runs' / 'pointer_network.flags'}", f"--test_data={test}"
    with trained(*settings) as run:
        measured = f"{float(run.printed.split()[2]):.4f} after {run.seconds / 60:.1f} min"
        yield "`--model=lstm` on the paper's file, greedy mean length", "2.89 in 30 min", measured


ROWS = {
    row.__name__: row
    for row in (default, fine_tuning, methods, attention, workers, pointer_network)
}

if __name__ == "__main__":
    options = parser(__doc__, ROWS)
    options.add_argument("--minutes", type=float, default=10, help="for each of the methods")
    options.add_argument("--only", nargs="+", choices=METHODS, default=METHODS, help="methods")
    options.add_argument("--keep", type=Path, help="where to keep the default run's folder")
    options.add_argument("--model", default="multifragment", help="for the workers")
    arguments = options.parse_args()
    print_rows(line for name in arguments.rows for line in ROWS[name](arguments))
