"""What the benchmarks share: the test sets, the peers, and running main.py."""

import argparse
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pointer_tsp.checkpoints.cache import cached, digest
from pointer_tsp.config import Config
from pointer_tsp.evaluation.references import reference_tours
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import TEST_SEED, Problem
from pointer_tsp.problem.groups import Group
from pointer_tsp.problem.tours import gaps, tour_lengths
from pointer_tsp.problems import MATRIX, POINTS
from pointer_tsp.problems.matrix.generators import MATRICES, standard_matrices
from pointer_tsp.problems.points.generators import clustered, standard_test_set
from pointer_tsp.support.threads import usable_cores

ROOT = Path(__file__).resolve().parent.parent
# A child's peak memory starts from its parent's, so the command gets a small parent.
WITH_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
COUNTS = {
    "20": 10_000,
    "50": 1280,
    "100": 1280,
    "200": 128,
    "500": 32,
    "1000": 16,
    "10000": 2,
    "clustered": 2048,
    "matnet": 256,
    "roads": 1024,
}


def parser(description: str | None, rows: Iterable[str] = ()) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    add, data = result.add_argument, ROOT.parent / "shared" / "data"
    if rows:
        add("--rows", nargs="+", choices=list(rows), default=list(rows), help="what to measure")
    add("--data", type=Path, default=data, help="the folder of public test data")
    add("--peer_python", type=Path, help="a Python that has elkai and ortools")
    add("--rl4co_python", type=Path, help="a Python that has rl4co")
    return result


@dataclass(frozen=True)
class TestSet:
    points: Floats
    references: Floats  # lengths
    problem: Problem = POINTS

    def first(self, count: int) -> "TestSet":
        return TestSet(self.points[:count], self.references[:count], self.problem)

    @property
    def groups(self) -> list[Group]:
        return [Group.of(self.problem, self.points)]

    def gaps(self, tours: Ints) -> Floats:
        """NaN for a tour that is not feasible."""
        self.problem.check_tours(self.points.shape[1], tours)
        return gaps(self.problem.scored(self.points, tours), self.references)


def with_own_references(points: Floats, problem: Problem = POINTS) -> TestSet:
    tours = reference_tours(Group.of(problem, points), Config(data_dir=str(ROOT / "data")))
    return TestSet(points, problem.lengths(points, tours), problem)


def test_set(name: str, data: Path, peer_python: Path | None = None) -> TestSet:
    """Uniform sets have LKH's lengths if the public data or LKH is there; otherwise ours serve."""
    if name in MATRICES:
        return with_own_references(standard_matrices(MATRICES[name], COUNTS[name], 100), MATRIX)
    if name == "clustered":
        rng = np.random.default_rng(TEST_SEED)
        return with_own_references(np.stack([clustered(rng, 100) for _ in range(COUNTS[name])]))
    points, table = standard_test_set(COUNTS[name], int(name)), data / "uniform" / f"tsp{name}.csv"
    if not table.exists() and peer_python:

        def by_lkh() -> list[Group]:
            tours = run_peer(peer_python, "lkh.py", points=points, seconds=int(name) * 0.012)[
                "tours"
            ]
            return [Group.of(POINTS, points, tours)]

        (group,) = cached(ROOT / "data" / "references" / f"lkh-{digest(points)}.npz", by_lkh)
        return TestSet(points, tour_lengths(points, np.asarray(group.tours)))
    if not table.exists():
        return with_own_references(points)
    return TestSet(points, np.loadtxt(table, delimiter=",", skiprows=1)[: len(points), 1])


def run_peer(python: Path, script: str, **job: Any) -> dict[str, np.ndarray]:
    """Each peer gets a process of its own: their dependencies clash with ours."""
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "in.npz"), Path(scratch, "out.npz")
        np.savez(source, **job)
        command = [python.absolute(), ROOT / "benchmarks" / "peers" / script, source, target]
        subprocess.run(command, check=True, cwd=scratch, stdout=sys.stderr)
        return dict(np.load(target))


def run_main(arguments: Sequence[object], folder: Path | str = ".") -> tuple[str, float]:
    """Run main.py. Returns what it printed, and its peak memory in gigabytes."""
    return run_python([ROOT / "main.py", *arguments], folder)


def run_python(arguments: Sequence[object], folder: Path | str = ".") -> tuple[str, float]:
    command = [sys.executable, "-c", WITH_PEAK, sys.executable]
    printed = subprocess.check_output([*command, *map(str, arguments)], text=True, cwd=folder)
    text, max_rss = printed.rsplit(maxsplit=1)
    return text, int(max_rss) * (1 if sys.platform == "darwin" else 1024) / 1e9


def hardware() -> str:
    return f"{usable_cores()} CPU core(s), {platform.machine()}, {platform.system()}"


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def print_rows(rows: Iterable[Sequence[object]]) -> None:
    """Print a table of targets, each row as soon as it is measured."""
    print(f"On {hardware()}.\n\n{table(['what', 'target', 'measured'], [])}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
