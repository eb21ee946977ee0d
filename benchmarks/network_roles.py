"""Try the network inside the classical search: for its population, its candidates and repairs.

taskset -c 0 python -m benchmarks.network_roles
"""

import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from benchmarks.common import hardware, parser, table, with_own_references
from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.classical.search.candidates import DIRECTIONS, graph_of, nearest_graph, surrounding
from pointer_tsp.classical.search.graph import Graph
from pointer_tsp.classical.search.kicks import improve
from pointer_tsp.classical.search.population import PATIENCE, Population, evolved
from pointer_tsp.config import Config
from pointer_tsp.methods.multifragment.settings import FAST_SHARE
from pointer_tsp.methods.protocols import Search
from pointer_tsp.model import Model
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline, OutOfTime

COUNT, SIZE, POPULATION = 12, 1000, 24
REPAIR_SECONDS = 1.0


def usual_graph(points: Floats) -> Graph:
    circuit, nodes = Circuit.planar(points), np.arange(len(points))
    return nearest_graph(circuit, nodes, circuit.block(nodes, nodes), circuit.fixed)


def main() -> None:
    parser(__doc__).parse_args()
    rng = np.random.default_rng(0)
    test = with_own_references(rng.random((COUNT, SIZE, 2)))
    model = Model.load(config=Config(fix_share=FAST_SHARE))
    engine = model.engine(SIZE)

    def classical(points: Floats, size: int = POPULATION) -> Ints:
        return evolved(usual_graph(points), size, [], rng, Deadline())

    def population(points: Floats) -> Ints:
        graph, tours = (
            usual_graph(points),
            engine.construct(points[None], True, Search(POPULATION, 1.0), rng)[0].copy(),
        )
        for tour in tours:
            improve(graph, tour, 0, 0)
        sampled = Population(graph, list(tours))
        sampled.evolve(PATIENCE, rng, Deadline())
        return sampled.shortest(1)[0]

    def candidates(points: Floats) -> Ints:
        _, matrix, fixed, *_ = usual_graph(points)
        likeliest = np.argsort(np.eye(SIZE) - model.heatmap(points))[:, :4]
        around = surrounding(matrix, fixed, np.zeros(SIZE, bool), DIRECTIONS)
        return evolved(
            graph_of(matrix, fixed, np.hstack([likeliest, around])), POPULATION, [], rng, Deadline()
        )

    def repairs(points: Floats) -> Ints:
        tours = classical(points)[None]
        sweeps = engine.reconstruct(
            points[None], tours, True, rng, Deadline(REPAIR_SECONDS), REPAIR_SECONDS
        )
        with suppress(OutOfTime):
            while True:
                tours = next(sweeps)
        return tours[0]

    methods: dict[str, Callable[[Floats], Ints]] = {
        f"no network, {POPULATION} tours": classical,
        f"no network, {4 * POPULATION} tours": lambda points: classical(points, 4 * POPULATION),
        "first tours sampled by the network": population,
        "the network's 4 likeliest candidates, in place of the nearest": candidates,
        f"then {REPAIR_SECONDS:g} s of reconstruction": repairs,
    }
    rows = []
    for name, method in methods.items():
        method(test.points[0])  # compiles
        began = time.process_time()
        gaps = test.gaps(np.stack([method(points) for points in test.points]))
        seconds, error = (time.process_time() - began) / COUNT, gaps.std(ddof=1) / COUNT**0.5
        rows.append((name, f"{gaps.mean():z.3f} ± {error:.3f}", f"{seconds:.2f}"))
    print(f"On {hardware()}.\n\n{table(['edge assembly with', 'gap, %', 'seconds'], rows)}")


if __name__ == "__main__":
    main()
