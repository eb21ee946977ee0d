"""How well the shipped model's heatmap serves a search, and what the sparse form costs.

python -m benchmarks.heatmap
"""

import time
from collections.abc import Iterator

import numpy as np

import pointer_tsp
from benchmarks.common import parser, print_rows
from pointer_tsp.evaluation.references import reference_method, tours_by
from pointer_tsp.problems import POINTS
from pointer_tsp.problems.points.generators import standard_test_set


def rows() -> Iterator[tuple[str, str, str]]:
    model, points = pointer_tsp.load(), standard_test_set(300, 100)
    tours, heat = tours_by(reference_method(POINTS), points, "references"), model.heatmap(points)
    instances = np.arange(len(points))[:, None]
    on_tours = heat[instances, tours, np.roll(tours, 1, 1)]
    zeros = f"{np.count_nonzero(on_tours == 0)} of {on_tours.size:,}"
    yield "reference edges at 0, n=100", "1 in 1,000", zeros
    fifth = np.sort(heat)[instances, tours, -5]
    yield "those not among a city's five likeliest", "", f"{(on_tours < fifth).mean():.2%}"
    yield "edges above 0, for each city", "", f"{np.count_nonzero(heat) / tours.size:.1f}"
    began = time.perf_counter()
    sparse = model.heatmap(standard_test_set(1, 100_000)[0], sparse=True)
    measured = f"{time.perf_counter() - began:.0f} s, {sparse.nnz / 100_000:.1f} edges a city"
    yield "the sparse form for 100,000 cities", "", measured


if __name__ == "__main__":
    parser(__doc__).parse_args()
    print_rows(rows())
