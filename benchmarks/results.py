"""Make docs/results.md and its plot: the shipped model beside classical methods and peers.

python -m benchmarks.results --peer_python PEERS/bin/python --rl4co_python RL4CO/bin/python
python -m benchmarks.results --small    # for CI: quick, and fails if the model has got worse
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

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
from pointer_tsp.classical.labels import label, label_all
from pointer_tsp.config import Config
from pointer_tsp.evaluation.evaluate import BASELINES, make_tours
from pointer_tsp.model import Model
from pointer_tsp.problem.arrays import Floats

# The shipped models' greedy gaps on the validation set of `check_shipped_model`. Lower the first
# with each better model. The margin is for near-ties that another processor rounds the other way.
VALIDATION_GAP, STEPWISE_GAP, MARGIN = 1.439, 1.956, 0.05

SEARCHES: dict[str, dict[str, Any]] = {  # at 100 cities
    "network: best of 8 starts and reflections": {"augment": 8},
    "network: best of 16 samples": {"decode": "sample", "width": 16},
    "network: beam search, width 16": {"decode": "beam", "width": 16},
}
CLASSICAL: dict[str, Any] = {**BASELINES, "classical: our Lin-Kernighan": label}
RECONSTRUCT = "network: reconstruction, 1 s (30 s at 1000)"
RECONSTRUCTED = {"50": 128, "100": 128, "1000": 4}  # instances; otherwise 32
PUBLISHED = [
    ("Pointer Network (Vinyals et al. 2015)", 1.3, 6.8, "", "", ""),
    ("Attention Model (Kool et al. 2019), greedy", 0.34, 1.76, 4.53, "", ""),
    ("Attention Model, best of 1,280 samples", 0.08, 0.52, 2.26, "", ""),
    ("POMO (Kwon et al. 2020), one trajectory", 0.12, 0.64, 1.07, "", ""),
    ("POMO, all starts and 8 views", "0.00", 0.03, 0.14, 1.53, 40.6),
    ("LEHD (Luo et al. 2023), greedy", "", "", 0.58, 0.86, 3.17),
    ("LEHD, 1,000 reconstructions", "", "", 0.002, 0.02, 0.72),
]
PAGE = """\
# Results

`python -m benchmarks.results` writes this page. Measured on {hardware};
[benchmarks.md](benchmarks.md) describes the machine, and has the metrics for training, speed and
TSPLIB.

The numbered sets are the first instances of `RandomState(1234).uniform(size=(count, n, 2))`, with
{references} as references. `clustered` has 100 cities in 3 to 8 Gaussian blobs, and our
Lin-Kernighan's lengths as references. Neither is proven optimal, so a gap can be just below zero.

## Measured gap

Mean percent above the reference ± its standard error, and in brackets the number of instances.
A `network:` row is the shipped model alone, with no classical search.

{gaps}

## Measured time

Milliseconds for an instance: wall time for the set, compiling aside, divided by its instances.
LKH and OR-Tools use one core; the other rows use all.

{times}

![Gap against time at 100 cities](gap_against_time.png)

## Published gap

Figures from the literature, not measured here. These models trained on GPUs, for hours or days.

{published}
"""


@dataclass(frozen=True)
class Measure:
    method: str
    test: str
    gaps: Floats | None  # None where only the time means anything
    seconds: float  # for an instance


def network(test: TestSet, **settings: Any) -> tuple[Floats, float]:
    config = Config(**settings)
    (tours,), seconds = make_tours(Model.load(find_checkpoint(config), config), test.groups)
    return test.gaps(tours[:, 0]), seconds / len(tours)


def measures(name: str, test: TestSet, flags: argparse.Namespace) -> Iterator[Measure]:
    measure, size = partial(Measure, test=name), test.points.shape[1]

    def by_network(method: str, count: int, **settings: Any) -> Measure:
        return Measure(method, name, *network(test.first(count), **settings))

    yield by_network("network: greedy", COUNTS[name])
    if name == "100" and not flags.small:
        yield by_network("network: greedy, `--model=stepwise`", COUNTS[name], model="stepwise")
        for method, settings in SEARCHES.items():
            yield by_network(method, 64, **settings)
        yield by_network("network: reconstruction, 0.1 s", 64, decode="reconstruct", time_limit=0.1)
    if size != 500 and not flags.small:
        count, limit = RECONSTRUCTED.get(name, 32), 30 if size == 1000 else 1
        yield by_network(RECONSTRUCT, count, decode="reconstruct", time_limit=limit)
    for method, construct in CLASSICAL.items():
        construct(test.points[0])  # compiles
        began = time.perf_counter()
        tours = np.stack(label_all(test.points, construct))
        seconds = (time.perf_counter() - began) / len(tours)
        yield measure(method, gaps=test.gaps(tours), seconds=seconds)
    if flags.peer_python and size <= 200:
        few = test.first(32 if size <= 100 else 8)
        for method, script in ("LKH, one run", "lkh.py"), ("OR-Tools, descent", "ortools_gls.py"):
            answer = run_peer(flags.peer_python, script, points=few.points, seconds=0)
            seconds = float(answer["seconds"]) / len(few.points)
            yield measure(f"peer: {method}", gaps=few.gaps(answer["tours"]), seconds=seconds)
    if flags.rl4co_python and name == "100":
        answer = run_peer(
            flags.rl4co_python, "rl4co_models.py", points=test.points[:512], model="am", minutes=0
        )
        method = "peer: rl4co's Attention Model, greedy, untrained"
        yield measure(method, gaps=None, seconds=float(answer["seconds"]) / len(answer["tours"]))


def with_error(gaps: Floats) -> str:
    return f"{gaps.mean():z.3f} ± {gaps.std(ddof=1) / len(gaps) ** 0.5:.3f} ({len(gaps)})"


def write_page(found: list[Measure], folder: Path, references: str) -> None:
    names = list(dict.fromkeys(m.test for m in found))
    methods = sorted(dict.fromkeys(m.method for m in found), key=lambda m: "ncp".index(m[0]))
    gaps = {(m.method, m.test): with_error(m.gaps) for m in found if m.gaps is not None}
    times = {(m.method, m.test): f"{float(f'{1000 * m.seconds:.3g}'):g}" for m in found}

    def grid(cells: dict[tuple[str, str], str]) -> str:
        rows = ([method, *(cells.get((method, name), "") for name in names)] for method in methods)
        return table(["method", *names], (row for row in rows if any(row[1:])))

    published = table(["method", 20, 50, 100, 200, 1000], PUBLISHED)
    text = PAGE.format(
        hardware=hardware(),
        references=references,
        gaps=grid(gaps),
        times=grid(times),
        published=published,
    )
    (folder / "results.md").write_text(text, encoding="utf-8")


def draw_plot(found: list[Measure], folder: Path) -> None:
    figure = Figure((10, 5), layout="constrained")
    axes = figure.subplots()
    for m, marker in zip((m for m in found if m.test == "100"), cycle("osD^vPX")):
        if m.gaps is not None:
            point = (1000 * m.seconds, max(float(m.gaps.mean()), 0.001))
            colour, name = f"C{'ncp'.index(m.method[0])}", m.method.split(" (")[0].replace("`", "")
            axes.scatter(*point, 50, colour, marker=marker, label=name, alpha=0.7)
    figure.legend(loc="outside right center", frameon=False)
    axes.set(xscale="log", yscale="log", title="100 uniform cities")
    axes.set(xlabel="milliseconds for an instance", ylabel="gap, % (drawn at 0.001 if less)")
    axes.grid(alpha=0.3)
    figure.savefig(folder / "gap_against_time.png", dpi=100)


def check_shipped_model() -> None:
    validation = with_own_references(np.random.RandomState(2026).uniform(size=(512, 100, 2)))
    for model, recorded in ("cascade", VALIDATION_GAP), ("stepwise", STEPWISE_GAP):
        gap = network(validation, model=model)[0].mean()
        print(f"Greedy gap on the validation set, {model}: {gap:.3f}%; recorded: {recorded}%")
        if gap > recorded + MARGIN:
            sys.exit("The shipped model has got worse.")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--small", action="store_true", help="check, and leave docs/ alone")
    flags, found = arguments.parse_args(), []
    for name in ["100"] if flags.small else COUNTS:
        test = test_set(name, flags.data)
        for measure in measures(name, test.first(64) if flags.small else test, flags):
            gap = "" if measure.gaps is None else f"{measure.gaps.mean():.3f}%"
            print(name, measure.method, gap, f"{measure.seconds:.4f} s", flush=True)
            found.append(measure)
    references = "LKH's lengths" if (flags.data / "uniform").is_dir() else "our own tours"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) if flags.small else ROOT / "docs"
        write_page(found, folder, references)
        draw_plot(found, folder)
    check_shipped_model()


if __name__ == "__main__":
    main()
