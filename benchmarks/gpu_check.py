"""Check training, resuming and decoding on a GPU against the CPU.

Each run is main.py in a process of its own. The exit status is 0 if all agree, 1 if they do not or
a run fails, and 2 if there is no GPU.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import ROOT, table
from pointer_tsp.checkpoints.archive import read_checkpoint
from pointer_tsp.config import Config
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.tours import tour_lengths
from pointer_tsp.support.runtime import device_name, has_gpu

TRAINING = (
    "--is_train",
    "--max_step=30",  # at 100 cities, just enough for the gradient to be compiled with XLA
    "--min_data_length=100",
    "--max_data_length=100",
    "--checkpoint_steps=15",
    "--checkpoint_secs=0",
    "--num_layers=2",
    "--batch_size=16",
    "--states=reference",  # in its own states, one other choice would change all later labels
    "--valid_num=4",
    "--test_data=cities.npy",
    "--test_num=1",
    "--noreferences",
)
DECODERS = {
    "greedy": ("--decode=greedy",),  # the whole loop is one graph
    "beam": ("--decode=beam", "--width=2", "--test_num=8"),  # one call for each step
}
INSTANCES, CITIES = 32, 100

# Devices round differently, and a near tie between two edges may then go the other way. On a CPU,
# rounding put the weights up to 0.9% apart, and losing the optimiser's momentum 47%.
WEIGHTS_APART = 5.0  # percent of the way that the weights went in the last 15 steps
OTHER_TOURS = 25.0  # percent of the instances
LENGTHS_APART = 0.1  # percent of the mean length


@dataclass(frozen=True)
class Side:
    """One way to run main.py."""

    name: str
    environment: dict[str, str]
    logged_device: str
    engine: str
    training_flags: tuple[str, ...] = ()

    def run(self, scratch: Path, *flags: str) -> str:
        """Returns the log. Ends the check if the run fails, or is on another device."""
        command = [sys.executable, str(ROOT / "main.py"), f"--engine={self.engine}", *flags]
        print(f"{self.name}: main.py {' '.join(command[2:])}", file=sys.stderr)
        environment = os.environ | self.environment
        done = subprocess.run(command, cwd=scratch, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{done.stderr}\nFAILED: that run ended with status {done.returncode}")
        if f"on {self.logged_device}" not in done.stderr:
            sys.exit(f"{done.stderr}\nFAILED: that run was not on the {self.logged_device}")
        return done.stderr

    def train(self, run: Path) -> str:
        return self.run(run.parent, *TRAINING, *self.training_flags, f"--model_dir={run}")


NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}
# A batch is drawn in one part for each core, and for a GPU in one part. So one core draws the same.
CPU = Side("CPU", NO_GPU | {"LOKY_MAX_CPU_COUNT": "1"}, "CPU", "numba")
GPU = Side("GPU", {}, "GPU", "tensorflow")
STAND_IN = Side("stand-in", NO_GPU, "CPU", "tensorflow", ("--strategy=mirrored",))


class Check(NamedTuple):
    what: str
    percent: float
    allowed: float

    @property
    def passed(self) -> bool:
        return self.percent <= self.allowed  # which NaN is not


def checkpoints(run: Path) -> list[Path]:
    return sorted(run.glob("ckpt-*.npz"))


def weights(checkpoint: Path) -> Floats:
    arrays = read_checkpoint(checkpoint).part("model")
    return np.concatenate([arrays[name].ravel() for name in sorted(arrays)])


def weights_apart(run: Path, reference: Path) -> float:
    """How far apart two runs ended, in percent of the way that one went in its second half."""
    halfway, end = map(weights, checkpoints(reference))
    distance = np.linalg.norm(weights(checkpoints(run)[-1]) - end)
    return float(100 * distance / np.linalg.norm(end - halfway))


def training_checks(tested: Side, scratch: Path) -> Iterator[Check]:
    on_cpu = scratch / "on_cpu"
    unbroken = scratch / "unbroken"
    CPU.train(on_cpu)
    tested.train(unbroken)
    what = f"training: weights apart, {tested.name} and CPU"
    yield Check(what, weights_apart(unbroken, on_cpu), WEIGHTS_APART)

    for side in tested, CPU:
        resumed = scratch / f"resumed_on_{side.name}"
        shutil.copytree(unbroken, resumed)
        checkpoints(resumed)[-1].unlink()
        if "Resuming from step 15" not in side.train(resumed):
            sys.exit("FAILED: that run did not resume")
        what = f"resuming the {tested.name}'s run on the {side.name}: weights apart"
        yield Check(what, weights_apart(resumed, unbroken), WEIGHTS_APART)


def decoding_checks(tested: Side, scratch: Path, points: Floats) -> Iterator[Check]:
    """With the shipped weights."""
    for decoder, flags in DECODERS.items():
        lengths = []
        for side in CPU, tested:
            output = scratch / f"{decoder}_{side.name}.npy"
            files = "--test_data=cities.npy", f"--tours_out={output}"
            side.run(scratch, "--noreferences", *files, *flags)
            tours = np.load(output)
            lengths.append(tour_lengths(points[: len(tours)], tours))
        wanted, found = lengths
        others = 100 * np.mean(~np.isclose(found, wanted, rtol=1e-9, atol=0))
        yield Check(f"{decoder}: tours that differ", others, OTHER_TOURS)
        apart = 100 * abs(found.mean() / wanted.mean() - 1)
        yield Check(f"{decoder}: mean lengths apart", apart, LENGTHS_APART)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rehearse", action="store_true", help="let TensorFlow on the CPU stand in for the GPU"
    )
    rehearsing = parser.parse_args().rehearse
    if not rehearsing and not has_gpu(Config()):
        print(
            "error: TensorFlow finds no GPU, so nothing was checked. Install the gpu extra, or "
            "give --rehearse to compare CPU with CPU",
            file=sys.stderr,
        )
        return 2

    tested = STAND_IN if rehearsing else GPU
    points = np.random.default_rng(0).uniform(size=(INSTANCES, CITIES, 2))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        np.save(scratch / "cities.npy", points)
        checks = [*training_checks(tested, scratch), *decoding_checks(tested, scratch, points)]

    if rehearsing:
        print("A rehearsal, CPU against CPU. It says nothing about a GPU.\n")
    else:
        print(f"{device_name()} against the CPU.\n")
    rows = [
        (each.what, f"{each.percent:.2g}%", f"{each.allowed:g}%", "ok" if each.passed else "FAILED")
        for each in checks
    ]
    print(table(["what", "measured", "allowed", "result"], rows))
    return 0 if all(check.passed for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
