"""Measure what the network adds to `solve`, and draw docs/solve_against_time.png. Use one core.

taskset -c 0 python -m benchmarks.seeding --peer_python PEERS/bin/python
"""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import pointer_tsp
from benchmarks.common import ROOT, parser, print_rows
from benchmarks.equal_time import Lines, generated, lkh, published
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.base import TEST_SEED
from pointer_tsp.problems.matrix.generators import roads
from pointer_tsp.problems.points.generators import clustered, drilled, uniform
from pointer_tsp.solver.reading.files import read_source

CURVES = {  # cities: instances, our time limits, LKH's
    2_000: (6, (0.25, 0.5, 1, 2, 4), (1, 3, 8)),
    10_000: (2, (1, 2, 4, 8, 16), (16, 32)),  # LKH needs 15 s to prepare
}
Curve = tuple[Floats, Floats]  # seconds and gaps
LEAST_GAP = 0.001  # percent, on a logarithmic axis


def beside_no_network(sources: Sequence[Any], limits: Sequence[float], *ratios: float) -> str:
    """How much longer `solve`'s tours are than those of `--nonetwork` in multiples of its time.

    They take turns, since a shared machine's speed changes from minute to minute.
    """
    excess, seeded = [], 0
    for source, seconds in zip(sources, limits, strict=True):
        ours = pointer_tsp.solve(source, time_limit=seconds)
        plain = [pointer_tsp.solve(source, time_limit=r * seconds, network=False) for r in ratios]
        excess.append([100 * (ours.length / other.length - 1) for other in plain])
        seeded += "seeded" in ours.method
        print(getattr(source, "stem", "generated"), np.round(excess[-1], 4), file=sys.stderr)
    means, errors = np.mean(excess, 0), np.std(excess, 0, ddof=1) / len(excess) ** 0.5
    parts = [
        f"{r:g} T: {m:+z.4f} ± {e:.4f}%" for r, m, e in zip(ratios, means, errors, strict=True)
    ]
    return f"{'; '.join(parts)}; seeded on {seeded} of {len(sources)}"


def points(flags: Namespace) -> Lines:
    for make, count, size, seconds in (
        (uniform, 32, 2000, 0.5),
        (clustered, 32, 2000, 0.5),
        (uniform, 32, 2000, 1.5),
        (clustered, 32, 2000, 1.5),
        (drilled, 12, 2000, 1.5),
        (uniform, 8, 10_000, 4),
        (clustered, 8, 10_000, 4),
        (uniform, 8, 10_000, 12),
        (clustered, 8, 10_000, 12),
    ):
        text = beside_no_network(
            generated(make, count, size, flags.seed), [seconds] * count, 1.5, 3
        )
        yield f"{make.__name__}, {size:,} cities, T = {seconds} s", "0 in 3 T", text


def tsplib(flags: Namespace) -> Lines:
    files, _ = published("tsplib", 1003, 20_000, flags)
    limits = [read_source(file).instance.size / 2000 for file in files]
    what = "TSPLIB, 1,003 to 20,000 cities, T = 0.5 ms a city"
    yield what, "0 in T", beside_no_network(files, limits, 1, 1.5)


def road_matrices(flags: Namespace) -> Lines:
    text = beside_no_network(generated(roads, 5, 2000, flags.seed), [10] * 5, 1, 2)
    yield "roads, 2,000 stops, T = 10 s", "0 in T", text


def curves(flags: Namespace) -> Lines:
    """Gaps are to the shortest tour that any of the runs finds."""
    found_at: dict[int, dict[str, Curve]] = {size: {} for size in CURVES}
    for size, (count, ours, theirs) in CURVES.items():
        runs: dict[str, list[list[tuple[float, float]]]] = {}
        for data in generated(uniform, count, size, flags.seed):
            for name, network in ("solve", True), ("solve --nonetwork", False):
                found = [pointer_tsp.solve(data, time_limit=t, network=network) for t in ours]
                runs.setdefault(name, []).append([(x.length, x.seconds) for x in found])
            runs.setdefault("LKH", []).append(
                [lkh(read_source(data).instance, t, flags) for t in theirs]
            )
        tables = {name: np.array(rows) for name, rows in runs.items()}
        best = np.hstack([table[..., 0] for table in tables.values()]).min(axis=1, keepdims=True)
        for name, table in tables.items():
            gaps, seconds = 100 * (table[..., 0] / best - 1).mean(0), table[..., 1].mean(0)
            found_at[size][name] = seconds, gaps
            pairs = (f"{g:.3f}% in {s:.2g} s" for g, s in zip(gaps, seconds, strict=True))
            yield f"{name}, {size:,} cities", "", ", ".join(pairs)
    draw(found_at)


def draw(found_at: dict[int, dict[str, Curve]]) -> None:
    figure = Figure((11, 5), layout="constrained")
    for axes, size in zip(figure.subplots(1, 2, sharey=True), CURVES, strict=True):
        for (name, (seconds, gaps)), marker in zip(found_at[size].items(), "osv", strict=True):
            axes.plot(seconds, np.maximum(gaps, LEAST_GAP), marker=marker, label=name)
        axes.set(xscale="log", yscale="log", xlabel="seconds on one core")
        ticks = [*CURVES[size][1], CURVES[size][2][-1]]
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set_xticks([], minor=True)
        axes.set(title=f"{CURVES[size][0]} instances of {size:,} uniform cities")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel(f"gap to the best tour found, % (drawn at {LEAST_GAP} if less)")
    figure.axes[0].legend(frameon=False)
    figure.savefig(ROOT / "docs" / "solve_against_time.png", dpi=100)


ROWS = {row.__name__: row for row in (points, tsplib, road_matrices, curves)}

if __name__ == "__main__":
    options = parser(__doc__, ROWS)
    options.add_argument("--seed", type=int, default=TEST_SEED, help="for tuning, take another")
    arguments = options.parse_args()
    if not arguments.peer_python and "curves" in arguments.rows:
        options.error("the curves need --peer_python")
    print_rows(line for name in arguments.rows for line in ROWS[name](arguments))
