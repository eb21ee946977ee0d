"""Measure `solve` against its targets on TSPLIB, beside LKH and OR-Tools at equal time.

python -m benchmarks.tsplib --rows small bound --peer_python PEERS/bin/python
"""

import csv
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

import pointer_tsp
from benchmarks.common import parser, print_rows, run_main, run_peer
from pointer_tsp.formats.tsplib import read_tsplib_file
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.tours import check_tours
from pointer_tsp.solver.reading.tour_file import read_tour

PEERS = {"LKH": ("lkh.py", "elkai"), "OR-Tools": ("ortools_gls.py", "ortools")}  # script, package
SMALL, SMALL_SECONDS = 1_002, 5.0
GREEDY_RATE = 2_000  # cities a second. A greedy pass is faster, and the bound takes the rest
UNCOMPARABLE = "linhp318"  # its listed optimum leaves out its fixed edge

Line = tuple[str, str, str]  # what, target, measured


@dataclass(frozen=True)
class Run:
    """One solver on one instance: a row of the CSV."""

    name: str
    cities: int
    solver: str
    time_limit: float | None
    seconds: float
    length: float
    optimum: int
    lower_bound: float | None = None
    proven: bool = False
    method: str = ""
    peak_gigabytes: float | None = None

    @property
    def gap(self) -> float:
        return 100 * (self.length / self.optimum - 1)


class Bench:
    """The instances, and every run on them so far: rows that need the same run share it."""

    def __init__(self, folder: Path, only: list[str] | None, peer_python: Path | None) -> None:
        self.folder, self.peer_python = folder, peer_python
        with (folder / "optima.csv").open() as file:
            self.optima = {row["name"]: int(row["optimum"]) for row in csv.DictReader(file)}
        files = [path for path in sorted(folder.glob("*.tsp")) if not only or path.stem in only]
        self.instances = {path.stem: read_tsplib_file(path) for path in files}
        self.runs: dict[tuple[str, str, float | None], Run] = {}

    def names(self, fewest: int = 0, most: int = sys.maxsize) -> list[str]:
        sizes = {name: instance.size for name, instance in self.instances.items()}
        return [name for name in sizes if fewest <= sizes[name] <= most and name != UNCOMPARABLE]

    def solve(self, name: str, limit: float, **options: Any) -> Run:
        solver = " ".join(["solve", *(f"{key}={value}" for key, value in options.items())])
        if (name, solver, limit) not in self.runs:
            found = pointer_tsp.solve(self.folder / f"{name}.tsp", time_limit=limit, **options)
            known = {"lower_bound": found.lower_bound, "proven": found.optimal}
            self._keep(
                name, solver, limit, found.seconds, found.order, method=found.method, **known
            )
        return self.runs[name, solver, limit]

    def process(self, name: str, limit: float | None) -> Run:
        """Run the command, and measure its whole time and its peak memory."""
        command = ["solve", self.folder / f"{name}.tsp", "--json"]
        began = time.perf_counter()
        text, peak = run_main(command + ([f"--time_limit={limit}"] if limit else []))
        seconds = time.perf_counter() - began
        answer = json.loads(text)
        rows = {city: row for row, city in enumerate(self.instances[name].ids)}
        order = np.array([rows[city] for city in answer["tour"]])
        known = {key: answer[key] for key in ("lower_bound", "method")}
        return self._keep(name, "process", limit, seconds, order, peak_gigabytes=peak, **known)

    def has_peer(self, peer: str) -> bool:
        probe = [str(self.peer_python), "-c", f"import {PEERS[peer][1]}"]
        return bool(self.peer_python) and subprocess.run(probe, capture_output=True).returncode == 0

    def peer(self, peer: str, name: str, limit: float) -> Run:
        instance, cities = self.instances[name], np.arange(self.instances[name].size)
        job: dict[str, Any] = {"points": instance.data[None], "scale": 1.0}
        if instance.size <= SMALL:  # every metric exactly, as a matrix
            pairs = np.stack(np.meshgrid(cities, cities, indexing="ij"), axis=-1).ravel()
            matrix = instance.legs(pairs)[::2].reshape(instance.size, instance.size)
            job = {"matrices": matrix[None].astype(np.int64)}
        assert self.peer_python is not None
        answer = run_peer(self.peer_python, PEERS[peer][0], seconds=limit, **job)
        return self._keep(name, peer, limit, float(answer["seconds"]), answer["tours"][0])

    def _keep(
        self, name: str, solver: str, limit: float | None, seconds: float, order: Any, **more: Any
    ) -> Run:
        """Record a run, with its tour checked and measured here."""
        instance = self.instances[name]
        check_tours(order.reshape(1, instance.size))
        length = instance.length(order)
        run = Run(name, instance.size, solver, limit, seconds, length, self.optima[name], **more)
        print(f"{name}, {solver}: {run.gap:.3f}% in {seconds:.1f} s", file=sys.stderr)
        self.runs[name, solver, limit] = run
        return run


def gaps(runs: list[Run]) -> str:
    if not runs:
        return "no instances"
    worst = max(runs, key=lambda run: run.gap)
    return (
        f"mean {mean(run.gap for run in runs):.3f}%, worst {worst.gap:.3f}% ({worst.name}), "
        f"{sum(run.gap == 0 for run in runs)} of {len(runs)} optimal, "
        f"{mean(run.seconds for run in runs):.1f} s each"
    )


def peer_line(bench: Bench, peer: str, names: list[str], limit: float) -> Line:
    installed = bench.has_peer(peer)
    measured = gaps([bench.peer(peer, name, limit) for name in names]) if installed else "skipped"
    return f"{peer} on the same, given {limit:g} s", "", measured


def files_row(bench: Bench) -> Iterator[Line]:
    yield "files read", "111", str(len(bench.instances))
    exact = [
        instance.length(read_tour(tour, instance)) == bench.optima[name]
        for name, instance in bench.instances.items()
        if (tour := bench.folder / f"{name}.opt.tour").exists()
    ]
    yield "optimal tours that score exactly", "32", f"{sum(exact)} of {len(exact)}"
    runs = [bench.solve(name, SMALL_SECONDS) for name in bench.names()]
    above = [run.lower_bound > run.optimum for run in runs if run.lower_bound is not None]
    yield "bounds above the optimum", "none", f"{sum(above)} of {len(above)}"


def small_row(bench: Bench) -> Iterator[Line]:
    names = bench.names(most=SMALL)
    runs = [bench.solve(name, SMALL_SECONDS) for name in names]
    yield "up to 1,002 cities in 5 s", "mean 0.15%, worst 1%; better than OR-Tools", gaps(runs)
    for peer in PEERS:
        yield peer_line(bench, peer, names, SMALL_SECONDS)


def network_row(bench: Bench) -> Iterator[Line]:
    names = [n for n in bench.names(most=SMALL) if bench.instances[n].metric == Metric.EUC_2D]
    for decode, target in (("greedy", "mean 1.2%, worst 6%"), ("reconstruct", "mean 0.1%")):
        runs = [bench.solve(name, SMALL_SECONDS, polish=False, decode=decode) for name in names]
        own = [run for run in runs if "classical" not in run.method]
        missing = f"; no tour for {len(runs) - len(own)}" if len(own) < len(runs) else ""
        yield f"EUC_2D up to 1,002 cities, network alone: {decode}", target, gaps(own) + missing


def greedy_row(bench: Bench) -> Iterator[Line]:
    """Every file with coordinates, by size; and those on the globe once more."""
    metrics = {name: instance.metric for name, instance in bench.instances.items()}
    for what, target, names in (
        ("below 1,000 cities", "0.5%", bench.names(most=999)),
        ("1,000 to 10,000", "1.4%", bench.names(1000, 10_000)),
        ("above 10,000", "1.6%", bench.names(10_001)),
        ("on the globe", "1.0%", [name for name in metrics if metrics[name] == Metric.GEO]),
    ):
        names = [name for name in names if metrics[name] != Metric.MATRIX]
        runs = []
        for name in names:
            limit = max(1, bench.instances[name].size / GREEDY_RATE)
            runs.append(bench.solve(name, limit, polish=False, decode="greedy"))
        own = [run for run in runs if run.method == "network: greedy"]
        yield f"network alone, greedy, {what}", target, gaps(own)


def huge_row(bench: Bench) -> Iterator[Line]:
    for name in bench.names(85_900):
        run = bench.process(name, 120)
        measured = f"{run.gap:.2f}%, {run.peak_gigabytes:.2f} GB, {run.seconds:.0f} s in all"
        yield f"{name} in 120 s", "0.2%, 2 GB", measured


def bound_row(bench: Bench) -> Iterator[Line]:
    runs = [bench.solve(name, SMALL_SECONDS) for name in bench.names(most=SMALL)]
    below = {r.name: 100 * (1 - r.lower_bound / r.optimum) for r in runs if r.lower_bound}
    yield "bounds given in 5 s, up to 1,002 cities", "all", f"{len(below)} of {len(runs)}"
    if below:
        worst = max(below, key=below.__getitem__)
        measured = f"mean {mean(below.values()):.2f}%, worst {below[worst]:.2f}% ({worst})"
        yield "bound below the optimum", "mean 1.5%", measured


def exact_row(bench: Bench) -> Iterator[Line]:
    if runs := [bench.solve(name, 30, exact=True) for name in bench.names(most=100)]:
        proven = sum(run.proven and run.gap == 0 for run in runs)
        slowest = max(runs, key=lambda run: run.seconds)
        measured = f"{proven} of {len(runs)}, slowest {slowest.seconds:.1f} s ({slowest.name})"
        yield "`--exact` up to 100 cities", "all proven in 30 s", measured


def overrun_row(bench: Bench) -> Iterator[Line]:
    wanted = ("pr76", "pr1002", "si1032", "fnl4461", "d18512", "pla85900")
    million = np.random.default_rng(0).uniform(size=(1_000_000, 2))
    for limit in (0.1, 1.0, 10.0):
        seconds = {n: bench.solve(n, limit).seconds for n in wanted if n in bench.instances}
        seconds["1,000,000 random"] = pointer_tsp.solve(million, time_limit=limit).seconds
        worst = max(seconds, key=seconds.__getitem__)
        measured = f"{seconds[worst] - limit:.2f} s ({worst})"
        yield f"worst overrun of {limit:g} s", f"{max(0.5, limit / 10):g} s", measured


def process_row(bench: Bench) -> Iterator[Line]:
    if "berlin52" in bench.instances:
        _, second = (bench.process("berlin52", None) for _ in range(2))
        yield "berlin52, whole process, second run", "2.5 s", f"{second.seconds:.1f} s"


ROWS: dict[str, Callable[[Bench], Iterator[Line]]] = {
    "files": files_row,
    "small": small_row,
    "network": network_row,
    "greedy": greedy_row,
    "huge": huge_row,
    "bound": bound_row,
    "exact": exact_row,
    "overrun": overrun_row,
    "process": process_row,
}


def main() -> None:
    options = parser(__doc__, ROWS)
    add = options.add_argument
    add("--only", nargs="+", metavar="NAME", help="use only these instances")
    add("--csv", type=Path, help="write every run to this file")
    flags = options.parse_args()
    if not (flags.data / "tsplib" / "optima.csv").exists():
        options.error(f"--data: there is no tsplib/optima.csv in {flags.data}")

    bench = Bench(flags.data / "tsplib", flags.only, flags.peer_python)
    print_rows(line for row in flags.rows for line in ROWS[row](bench))
    if flags.csv:
        with flags.csv.open("w", newline="") as file:
            writer = csv.DictWriter(file, [field.name for field in fields(Run)])
            writer.writeheader()
            writer.writerows(map(asdict, bench.runs.values()))


if __name__ == "__main__":
    main()
