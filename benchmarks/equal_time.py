"""Measure `solve` beside LKH, in the same time or a tenth of it. Run it on one core.

taskset -c 0 python -m benchmarks.equal_time --peer_python PEERS/bin/python
"""

import csv
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import pointer_tsp
from benchmarks.common import parser, print_rows, run_peer
from pointer_tsp.checkpoints.cache import digest
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.base import TEST_SEED
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.tours import check_tours
from pointer_tsp.problems.matrix.generators import roads
from pointer_tsp.problems.points.generators import uniform
from pointer_tsp.solver.reading.files import read_source

Lines = Iterator[tuple[str, str, str]]
BOTH_CANDIDATES = 5_000  # cities; beyond, LKH's default ones take longer than the whole limit
LKH_RUNS: dict[str, tuple[float, float]] = {}  # rows with the same instances share these


def generated(make: Callable[..., Floats], count: int, size: int, seed: int) -> list[Floats]:
    """In whole numbers, which LKH needs."""
    rng = np.random.default_rng(seed)
    return [np.round(make(rng, size) * 1e5) for _ in range(count)]


def lkh(instance: Instance, seconds: float, flags: Namespace) -> tuple[float, float]:
    """The length with its better candidates, and the time that this run really took."""
    key = digest(instance.data, instance.metric, seconds)
    if key not in LKH_RUNS:
        LKH_RUNS[key] = _run_lkh(instance, seconds, flags)
    return LKH_RUNS[key]


def _run_lkh(instance: Instance, seconds: float, flags: Namespace) -> tuple[float, float]:
    job: dict[str, Any] = {"points": instance.data[None], "scale": 1.0}
    settings, runs = [True, False][: 1 + (instance.size <= BOTH_CANDIDATES)], []
    if instance.metric == Metric.MATRIX:
        job = {"matrices": instance.data[None].astype(np.int64)}
        if not np.array_equal(instance.data, instance.data.T):
            settings = [False]  # LKH has no POPMUSIC candidates for these
    elif instance.metric == Metric.EUCLIDEAN:
        job["scale"] = 10.0
    for popmusic in settings:
        answer = run_peer(flags.peer_python, "lkh.py", seconds=seconds, popmusic=popmusic, **job)
        check_tours(answer["tours"])
        runs.append((instance.length(answer["tours"][0]), float(answer["seconds"])))
    return min(runs)


def beside_lkh(
    sources: Sequence[Any], seconds: float, flags: Namespace, share: float = 0.1, **settings: Any
) -> tuple[str, Floats]:
    """A summary, and our lengths. Ours gets this `share` of the time that LKH took."""
    rows = []
    for source in sources:
        theirs, taken = lkh(read_source(source).instance, seconds, flags)
        found = pointer_tsp.solve(source, time_limit=share * taken, **settings)
        rows.append((found.length, theirs, taken))
        print(getattr(source, "stem", "generated"), *rows[-1], file=sys.stderr)
    ours, peers, times = np.array(rows).T
    excess = 100 * (ours / peers - 1)
    text = (
        f"{excess.mean():+.3f}% in {share:.0%} of LKH's {times.mean():.1f} s, at worst "
        f"{excess.max():+.3f}%; shorter on "
        f"{np.sum(ours < peers)}, longer on {np.sum(ours > peers)} of {len(ours)}"
    )
    return text, ours


def published(folder: str, fewest: int, most: int, flags: Namespace) -> tuple[list[Any], Floats]:
    """The files of these sizes, and their optima."""
    with (flags.data / folder / "optima.csv").open() as file:
        optima = {row["name"]: float(row["optimum"]) for row in csv.DictReader(file)}
    files = [
        path
        for path in sorted((flags.data / folder).glob("*tsp"))
        if fewest <= read_source(path).instance.size <= most and path.stem != "linhp318"
    ]
    return files, np.array([optima[path.stem] for path in files])


def above(lengths: Any, files: Sequence[Any], optima: Floats) -> str:
    gaps = 100 * (np.array(lengths) / optima - 1)
    worst = f", worst {gaps.max():.3f}% ({files[gaps.argmax()].stem})" if gaps.any() else ""
    return (
        f"mean {gaps.mean():.3f}% above optimal{worst}; {np.sum(gaps == 0)} of {len(gaps)} optimal"
    )


def small(flags: Namespace) -> Lines:
    for what, folder, seconds, target in (
        ("TSPLIB up to 1,002 cities", "tsplib", 1, "0.01%"),
        ("asymmetric TSPLIB", "atsp", 2, "0.02%"),
    ):
        files, optima = published(folder, 0, 1002, flags)
        lengths = [pointer_tsp.solve(file, time_limit=seconds).length for file in files]
        yield f"{what}, {seconds} s", f"mean {target}", above(lengths, files, optima)


def _tsplib(fewest: int, most: int, seconds: float, flags: Namespace) -> Lines:
    files, optima = published("tsplib", fewest, most, flags)
    text, lengths = beside_lkh(files, seconds, flags)
    what = f"TSPLIB, {fewest:,} to {most:,} cities, {seconds} s"
    yield what, "LKH's mean; none over 0.02%", f"{text}; {above(lengths, files, optima)}"


def medium(flags: Namespace) -> Lines:
    return _tsplib(1003, 5000, 10, flags)


def large(flags: Namespace) -> Lines:
    return _tsplib(5001, 20_000, 30, flags)


def random_points(flags: Namespace) -> Lines:
    for count, size, seconds in (6, 2000, 10), (3, 10_000, 30):
        text, _ = beside_lkh(generated(uniform, count, size, flags.seed), seconds, flags)
        yield f"uniform, {size:,} cities, {seconds} s", "LKH's", text


def reconstruction(flags: Namespace) -> Lines:
    """The network alone, with no classical move."""
    for count, size, seconds in (6, 2000, 10), (3, 10_000, 30):
        instances = generated(uniform, count, size, flags.seed)
        text, _ = beside_lkh(instances, seconds, flags, 1, polish=False)
        yield f"reconstruction, uniform, {size:,} cities, {seconds} s", "LKH's", text


def tsplib_reconstruction(flags: Namespace) -> Lines:
    for fewest, most, seconds in (1003, 5000, 10), (5001, 20_000, 30):
        files, optima = published("tsplib", fewest, most, flags)
        text, lengths = beside_lkh(files, seconds, flags, 1, polish=False)
        what = f"reconstruction, TSPLIB, {fewest:,} to {most:,} cities, {seconds} s"
        yield what, "within 0.05% of LKH's", f"{text}; {above(lengths, files, optima)}"


def road_matrices(flags: Namespace) -> Lines:
    for count, size, seconds in (8, 300, 2), (2, 2000, 20):
        text, _ = beside_lkh(generated(roads, count, size, flags.seed), seconds, flags, 1)
        yield f"generated roads, {size:,} stops, {seconds} s", "within 0.02% of LKH's", text


def parcels(flags: Namespace) -> Lines:
    rng, same = np.random.default_rng(flags.seed), []
    for size in 30, 30, 100, 100:
        (costs,) = generated(roads, 1, size, int(rng.integers(2**32)))
        stops = rng.permutation(np.arange(size).repeat(rng.integers(1, 21, size)))
        alone = pointer_tsp.solve(costs, time_limit=2).length
        same.append(pointer_tsp.solve(costs[np.ix_(stops, stops)], time_limit=2).length <= alone)
    what = "30 and 100 addresses with up to 20 parcels each, 2 s"
    yield what, "the addresses' own length", f"on {sum(same)} of {len(same)}"


ROWS = {
    row.__name__: row
    for row in (
        small, medium, large, random_points, reconstruction, tsplib_reconstruction, road_matrices,
        parcels,
    )
}  # fmt: skip

if __name__ == "__main__":
    options = parser(__doc__, ROWS)
    options.add_argument("--seed", type=int, default=TEST_SEED, help="for tuning, take another")
    arguments = options.parse_args()
    if not arguments.peer_python and {*arguments.rows} - {"small", "parcels"}:
        options.error("these rows need --peer_python")
    print_rows(line for name in arguments.rows for line in ROWS[name](arguments))
