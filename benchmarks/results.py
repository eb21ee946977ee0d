"""Make docs/results.md and its plot: the shipped models beside classical methods and peers.

python -m benchmarks.results --peer_python PEERS/bin/python
python -m benchmarks.results --small    # for CI: quick, and fails if a model has got worse
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from matplotlib.figure import Figure

from benchmarks.common import (
    COUNTS,
    ROOT,
    TestSet,
    hardware,
    parser,
    run_peer,
    table,
    test_set,
    with_own_references,
)
from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.construction.constructions import greedy_edge_tour
from pointer_tsp.classical.labeller import label_function, labeller_of
from pointer_tsp.classical.labels import label, label_all
from pointer_tsp.classical.search.polish import polish_order
from pointer_tsp.config import Config
from pointer_tsp.drawing.palette import ACCENT, INK, TOUR
from pointer_tsp.evaluation.decoding import decode_set, workload_of
from pointer_tsp.evaluation.result import Score
from pointer_tsp.evaluation.table import Job, cell_of, measured
from pointer_tsp.evaluation.table import table as make_table
from pointer_tsp.evaluation.table_formats import Cell, as_markdown
from pointer_tsp.evaluation.test_set import decoding_alike
from pointer_tsp.methods.multifragment.engine import FragmentEngine
from pointer_tsp.methods.multifragment.settings import FAST_SHARE
from pointer_tsp.methods.protocols import DecoderConfig
from pointer_tsp.model import Model
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import check_tours, feasible_mean
from pointer_tsp.problems import CVRP, MATRIX, WINDOWS
from pointer_tsp.problems.cvrp.generators import standard
from pointer_tsp.problems.matrix.generators import roads
from pointer_tsp.problems.windows.generators import medium
from pointer_tsp.support.threads import usable_cores

# The shipped models' greedy gaps on the validation sets of `check_shipped_models`. Lower them with
# each better model. The margin is for near-ties that another processor rounds the other way.
RECORDED = {
    "multifragment": 0.061,
    "cascade": 1.524,
    "stepwise": 1.974,
    "matrix": 0.355,
    "windows": 0.548,
    "cvrp": 0.847,
}
MARGIN = 0.06  # of the gap
MOST_LATE = 0.03  # the share of greedy tours that may miss a time window

RECONSTRUCTED = {  # instances, and seconds for each
    "100": (256, 0.25),
    "200": (128, 0.25),
    "1000": (16, 3),
    "10000": (2, 20),
    "clustered": (128, 0.25),
    "roads": (256, 0.25),
}
# Instances; how many of them are reconstructed, and given to LKH; seconds of reconstruction.
PLOTTED = {"100": (256, 64, 0.03), "1000": (16, 4, 0.25)}
SEARCHES: dict[str, dict[str, Any]] = {  # at 100 cities
    "network: best of 8 rotations and reflections": {"augment": 8},
    "network: best of 8 samples": {"decode": "sample", "width": 8},
    "network: beam search, width 8": {"decode": "beam", "width": 8},
}
SHIFTED = {"sets": "explosion:100,implosion:100,rotation:100", "test_num": 512}
CURVES = (
    "network: greedy",
    "network: reconstruction",
    "classical: Lin-Kernighan",
    "classical: edge assembly",
    "peer: LKH",
)
PUBLISHED = [
    ("Pointer Network (Vinyals et al. 2015)", 1.3, 6.8, "", "", "", ""),
    ("Attention Model (Kool et al. 2019), greedy", 0.34, 1.76, 4.53, "", "", ""),
    ("POMO (Kwon et al. 2020), one trajectory", 0.12, 0.64, 1.07, "", "", ""),
    ("POMO, all starts and 8 views", "0.00", 0.03, 0.14, 1.53, 40.6, ""),
    ("LEHD (Luo et al. 2023), greedy", "", "", 0.58, 0.86, 3.17, ""),
    ("LEHD, 1,000 reconstructions", "", "", 0.002, 0.02, 0.72, ""),
    ("BQ-NCO (Drakulic et al. 2023), greedy", "", "", 0.35, "", 2.29, ""),
    ("SIL, greedy", "", "", "", "", 1.95, 4.06),
    ("DRHG, 1,000 repairs", "", "", 0.0003, "", 0.42, "1.80"),
]
PAGE = """\
# Results

`python -m benchmarks.results` writes this page, with the code of `main.py table`.
Measured on {hardware};
[benchmarks.md](benchmarks.md) describes the machine, and has the other figures.

The numbered sets are the first instances of `RandomState(1234).uniform(size=(count, n, 2))`, with
{references} as references; at 10,000 cities LKH gets two minutes. `clustered` has 100 cities in 3
to 8 Gaussian blobs. `matnet` and `roads` are [matrices](training.md#matrices) of 100 cities, for
the matrix model. These three have our own reference tours. No reference is proven optimal, so a
gap can be just below zero.

## Measured gap

Mean percent above the reference ± its standard error, and in brackets the number of instances.
A `network:` row is a shipped model alone, with no classical search.

{gaps}

## Measured time

Milliseconds for an instance: wall time for the set, compiling aside, divided by its instances.
LKH uses one core; the other rows use all.

{times}

![Gap against processor time at 100 and 1,000 cities](gap_against_time.png)

## Shifted distributions

The shipped model never trained on these. `python main.py table {shifted_flags}` prints:

{shifted}
## `solve`

The classical search with and without the network's seeding, and LKH. `python -m benchmarks.seeding`
draws this, and [benchmarks.md](benchmarks.md#what-the-network-adds) has the figures.

![Gap against time at 2,000 and 10,000 cities](solve_against_time.png)

## Published gap

Figures from the papers and from the reruns in "Survey on Neural Routing Solvers" (arXiv
2602.21761), not measured here. These models trained on GPUs, for hours or days. Their greedy tours
grow from one city onwards. Ours is also one tour with no move taken back, but it picks its own
order of edges, and takes the time above.

{published}
"""


def network(test: TestSet, **settings: Any) -> tuple[Floats, float]:
    config = Config(**settings)
    model, decoding = Model.load(find_checkpoint(config), config), config.part(DecoderConfig)
    workload = workload_of(decoding, test.groups)
    (tours,), seconds = decode_set(
        model.engine(workload.largest, workload.long), decoding, test.groups
    )
    return test.gaps(tours[:, 0]), float(seconds.mean())


def lin_kernighan(kicks: float, points: Floats) -> Ints:
    return polish_order(
        Circuit.planar(points), greedy_edge_tour(points), kicks=round(kicks * len(points))
    )


def measures(name: str, test: TestSet, flags: argparse.Namespace) -> Iterator[Cell]:
    """A cell's `decoder` is the name of its row."""
    labeller = labeller_of(test.problem)

    def by_network(method: str, count: int, **settings: Any) -> Cell:
        few = test.first(count)
        config, weights = decoding_alike(
            Config(**settings), "", test.problem, settings.get("model")
        )
        job = Job(name, config.model, method, config, weights)
        return measured(job, few.groups, Score("", few.references))

    def from_tours(method: str, tours: Ints, seconds: float) -> Cell:
        few = test.first(len(tours))
        check_tours(tours)
        score = Score(method, few.problem.scored(few.points, tours), seconds)
        return cell_of(name, "", method, score, Score("", few.references))

    def classical(method: str, count: int, construct: Any) -> Cell:
        construct(test.points[0][:30, :30])  # compiles
        began = time.perf_counter()
        tours = np.stack(label_all(test.points[:count], construct))
        return from_tours(method, tours, time.perf_counter() - began)

    def reconstructed(count: int, seconds: float) -> Cell:
        method = f"network: reconstruction, {seconds:g} s"
        return by_network(method, count, decode="reconstruct", time_limit=seconds)

    yield by_network("network: greedy", COUNTS[name])
    yield by_network(
        f"network: greedy, `--fix_share={FAST_SHARE}`", COUNTS[name], fix_share=FAST_SHARE
    )
    for method, construct in labeller.baselines.items():
        yield classical(f"classical: {method}", COUNTS[name], construct)
    yield classical(
        "classical: edge assembly, as for labels",
        min(512, COUNTS[name]),
        label_function(test.problem),
    )
    if flags.small:
        return
    if name in RECONSTRUCTED:
        yield reconstructed(*RECONSTRUCTED[name])
    if name == "100":
        yield by_network("network: `--model=cascade`, greedy", COUNTS[name], model="cascade")
        for method, settings in SEARCHES.items():
            yield by_network(method, 64, **settings)
    if name in PLOTTED:
        count, fewer, seconds = PLOTTED[name]
        yield by_network("network: greedy, `--fix_share=0.05`", count, fix_share=0.05)
        yield reconstructed(fewer, seconds)
        for kicks, text in (0, "no kicks"), (1, "a kick for each city"):
            yield classical(
                f"classical: Lin-Kernighan, {text}", count, partial(lin_kernighan, kicks)
            )
        yield classical(
            "classical: edge assembly, as for references", count, partial(label, effort=3)
        )
        if flags.peer_python:
            few = test.first(fewer)
            answer = run_peer(flags.peer_python, "lkh.py", points=few.points, seconds=0)
            yield from_tours("peer: LKH, one run", answer["tours"], float(answer["seconds"]))


def with_error(gaps: Floats) -> str:
    error = f" ± {gaps.std(ddof=1) / len(gaps) ** 0.5:.3f}" if len(gaps) > 1 else ""
    return f"{gaps.mean():z.3f}{error} ({len(gaps)})"


def gap_in(cell: Cell) -> str:
    return f"{cell.gap:z.3f} ± {cell.gap_se:.3f} ({cell.instances})"


def milliseconds(cell: Cell) -> float:
    """For an instance."""
    return 1000 * cell.seconds / cell.instances


def write_page(found: list[Cell], shifted: list[Cell], folder: Path, references: str) -> None:
    names = list(dict.fromkeys(cell.set for cell in found))
    kinds = ["network", "classical", "peer"]
    methods = sorted({cell.decoder for cell in found})
    methods.sort(key=lambda method: kinds.index(method.partition(":")[0]))
    gaps = {(cell.decoder, cell.set): gap_in(cell) for cell in found}
    times = {(cell.decoder, cell.set): f"{float(f'{milliseconds(cell):.3g}'):g}" for cell in found}

    def grid(cells: dict[tuple[str, str], str]) -> str:
        rows = ([method, *(cells.get((method, name), "") for name in names)] for method in methods)
        return table(["method", *names], rows)

    text = PAGE.format(
        hardware=hardware(),
        references=references,
        gaps=grid(gaps),
        times=grid(times),
        shifted_flags=" ".join(f"--{name}={value}" for name, value in SHIFTED.items()),
        shifted=as_markdown(shifted),
        published=table(["method", 20, 50, 100, 200, 1000, 10000], PUBLISHED),
    )
    (folder / "results.md").write_text(text, encoding="utf-8")


def draw_plot(found: list[Cell], folder: Path) -> None:
    figure = Figure((11, 5), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2, sharey=True), PLOTTED, strict=True):
        for curve, marker in zip(CURVES, "osD^v", strict=True):
            cores = 1 if curve.startswith("peer") else usable_cores()
            points = sorted(
                (milliseconds(cell) * cores, max(cell.gap, 0.001))
                for cell in found
                if cell.set == name and cell.decoder.startswith(curve)
            )
            axes.plot(*np.reshape(points, (-1, 2)).T, marker=marker, label=curve)
        axes.set(xscale="log", yscale="log", title=f"{int(name):,} uniform cities")
        axes.set(xlabel="processor time for an instance, ms", xlim=(0.1, 1e5), ylim=(8e-4, 10))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("gap, % (drawn at 0.001 if less)")
    figure.axes[0].legend(frameon=False)
    figure.savefig(folder / "gap_against_time.png", dpi=100)


def draw_steps(folder: Path) -> None:
    """For the README and docs/how-it-works/idea.md."""
    points = np.random.default_rng(5).random((100, 2))
    steps = list(cast(FragmentEngine, Model.load().engine(100)).steps(points))
    figure = Figure((12, 3.2), layout="constrained")
    shown = 0, 1, len(steps) // 2, len(steps) - 1
    for axes, step in zip(figure.subplots(1, 4), shown, strict=True):
        edges, probabilities, _ = steps[step]
        for edge, probability in zip(edges, probabilities, strict=True):
            axes.plot(*points[edge].T, color=ACCENT, alpha=probability)
        for edge in (edge for *_, fixed in steps[:step] for edge in fixed):
            axes.plot(*points[edge].T, color=TOUR, linewidth=2.5)
        axes.scatter(*points[np.unique(edges)].T, 12, INK, zorder=3)
        axes.set(title=f"step {step + 1} of {len(steps)}", aspect=1, xticks=[], yticks=[])
    figure.savefig(folder / "building.png", dpi=80)


def check_shipped_models() -> None:
    rng = np.random.default_rng(2026)
    points = with_own_references(np.random.RandomState(2026).uniform(size=(256, 100, 2)))
    matrices = with_own_references(np.stack([roads(rng, 50) for _ in range(256)]), MATRIX)
    windows = np.stack([medium(rng, 30) for _ in range(256)])
    customers = np.stack([standard(rng, 50) for _ in range(48)])
    sets = {
        "matrix": matrices,
        "windows": with_own_references(windows, WINDOWS),
        "cvrp": with_own_references(customers, CVRP),
    }
    for model, recorded in RECORDED.items():
        gaps = network(sets.get(model, points), model=model)[0]
        gap, late = feasible_mean(gaps), np.isnan(gaps).mean()
        print(f"Greedy gap on the validation set, {model}: {gap:.3f}%; recorded: {recorded}%")
        if late:
            print(f"  {late:.1%} of its tours are late; allowed: {MOST_LATE:.0%}")
        if gap > recorded * (1 + MARGIN) or late > MOST_LATE:
            sys.exit("A shipped model has got worse.")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--small", action="store_true", help="check, and leave docs/ alone")
    flags, found = arguments.parse_args(), []
    for name in ["100"] if flags.small else COUNTS:
        test = test_set(name, flags.data, flags.peer_python)
        for cell in measures(name, test.first(64) if flags.small else test, flags):
            print(name, cell.decoder, gap_in(cell), f"{milliseconds(cell):.3g} ms", flush=True)
            found.append(cell)
    shifted = make_table(Config(**SHIFTED | ({"test_num": 4} if flags.small else {})))
    references = "LKH's lengths" if (flags.data / "uniform").is_dir() else "our own tours"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) if flags.small else ROOT / "docs"
        write_page(found, shifted, folder, references)
        draw_plot(found, folder)
        draw_steps(folder)
    if flags.small:
        check_shipped_models()


if __name__ == "__main__":
    main()
