"""Measure the training targets. Every run starts in an empty folder, so labels are included.

python -m benchmarks.training --rows five_minutes default
python -m benchmarks.training --rows methods
"""

import os
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.common import ROOT, parser, print_rows, run_main, run_peer, test_set
from benchmarks.results import network
from pointer_tsp.checkpoints.run_folder import RunFolder

Lines = Iterator[tuple[str, str, str]]
METHODS = {  # flag files in runs/, with their targets
    "imitation": "",
    "teacher_forcing": "",
    "self_improve": "2.36%",
    "reinforce": "2.36%",
    "actor_critic": "2.36%",
    "lstm": "",
}


@dataclass(frozen=True)
class Trained:
    folder: Path
    printed: str
    seconds: float  # the whole process, the closing evaluation included
    gigabytes: float
    first_steps: float  # seconds until the first metrics reach TensorBoard

    def gap(self, name: str, flags: Namespace) -> float:
        return float(network(test_set(name, flags.data), load_path=self.folder)[0].mean())

    @property
    def steps(self) -> int:
        return int(RunFolder(self.folder).checkpoints()[0].stem.removeprefix("ckpt-"))


@contextmanager
def trained(*arguments: str) -> Iterator[Trained]:
    with tempfile.TemporaryDirectory() as scratch:
        began, folder = time.time(), Path(scratch, "run")
        printed, peak = run_main(["--is_train", f"--model_dir={folder}", *arguments], scratch)
        seconds, events = (
            time.time() - began,
            EventAccumulator(str(folder / "train"), {"tensors": 0}),
        )
        yield Trained(
            folder,
            printed,
            seconds,
            peak,
            events.Reload().Tensors("objective_loss")[0].wall_time - began,
        )


def five_minutes(flags: Namespace) -> Lines:
    with trained("--max_minutes=5") as run:
        for name, target in (("20", "0.8%"), ("50", "3.0%"), ("100", "5.0%")):
            yield f"`--max_minutes=5`, greedy at n={name}", target, f"{run.gap(name, flags):.2f}%"


def default(flags: Namespace) -> Lines:
    with tempfile.TemporaryDirectory() as empty:
        os.environ["NUMBA_CACHE_DIR"] = empty  # as on a fresh machine
        with trained() as run:
            del os.environ["NUMBA_CACHE_DIR"]
            measured = f"{run.seconds / 60:.1f} min, {run.gigabytes:.2f} GB"
            yield "the default run, with its evaluation", "15 min, 3 GB", measured
            yield "its first 25 steps, nothing compiled yet", "45 s", f"{run.first_steps:.0f} s"
            gaps = ", ".join(f"{run.gap(name, flags):.2f}%" for name in ("20", "50", "100"))
            yield "its greedy gap at n=20, 50 and 100", "", gaps


def rl4co(flags: Namespace) -> Lines:
    if not flags.rl4co_python:
        return
    with trained("--max_minutes=5", "--test_num=1") as run:
        for name in ("20", "50"):
            test, measured = test_set(name, flags.data), f"{run.gap(name, flags):.2f}%"
            for model in ("am", "pomo"):
                job = {"points": test.points, "model": model, "minutes": 5}
                tours = run_peer(flags.rl4co_python, "rl4co_models.py", **job)["tours"]
                measured += f"; {model.upper()} {test.gaps(tours).mean():.2f}%"
            yield f"5 minutes each, greedy at n={name}", "a fifth of rl4co's better one", measured


def methods(flags: Namespace) -> Lines:
    for name in flags.only:
        settings = f"--flagfile={ROOT / 'runs' / name}.flags", f"--max_minutes={flags.minutes}"
        with trained(*settings, "--test_num=1") as run:
            measured = f"{run.gap('20', flags):.2f}% after {run.steps} steps"
            yield f"{name}, {flags.minutes:g} min, greedy at n=20", METHODS[name], measured


def pointer_network(flags: Namespace) -> Lines:
    test = flags.data.absolute() / "ptrnet" / "tsp_10_test_exact.txt"
    settings = f"--flagfile={ROOT / 'runs' / 'pointer_network.flags'}", f"--test_data={test}"
    with trained(*settings) as run:
        measured = f"{float(run.printed.split()[2]):.4f} after {run.seconds / 60:.1f} min"
        yield "`--model=lstm` on the paper's file, greedy mean length", "2.89 in 30 min", measured


ROWS = {row.__name__: row for row in (five_minutes, default, rl4co, methods, pointer_network)}

if __name__ == "__main__":
    options = parser(__doc__, ROWS)
    options.add_argument("--minutes", type=float, default=10, help="for each of the methods")
    options.add_argument("--only", nargs="+", choices=METHODS, default=METHODS, help="methods")
    arguments = options.parse_args()
    print_rows(line for name in arguments.rows for line in ROWS[name](arguments))
