"""Measure the network for time windows, beside the same search without it and classical ones.

taskset -c 0 python -m benchmarks.windows
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

import pointer_tsp
from benchmarks.common import ROOT, parser
from benchmarks.plans import one_vehicle, pyvrp_length
from pointer_tsp.classical.search.annealing import Stops, annealed_until
from pointer_tsp.config import Config
from pointer_tsp.evaluation.references import reference_tours
from pointer_tsp.methods.decoder import Decoder
from pointer_tsp.methods.multifragment.cpu.numba_backend import NumbaBackend
from pointer_tsp.methods.multifragment.engine import FragmentEngine
from pointer_tsp.methods.multifragment.memory import BLANK, StepInput, StepOutput
from pointer_tsp.methods.protocols import DecoderConfig
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import TEST_SEED
from pointer_tsp.problem.groups import Group
from pointer_tsp.problem.windows import by_middles, distances_among, timings_of
from pointer_tsp.problems.windows import WindowsConfig
from pointer_tsp.problems.windows.generators import GENERATORS
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.threads import thread_map, usable_cores

WINDOWS = WindowsConfig.problem
SETS = ("easy100", "medium50", "medium100", "hard100")
SECONDS, SCALE = 1.0, 1e6


class NearestEdge(NumbaBackend):
    """In the network's place, an edge scores higher the shorter it is."""

    def __init__(self) -> None:
        self.workers = usable_cores()

    def run(self, inputs: Sequence[StepInput]) -> list[StepOutput]:
        outputs = []
        for graph, _, _ in inputs:
            logits = -3 * (graph.feature("log_length") + graph.feature("is_late")) - 3
            outputs.append(StepOutput(logits, BLANK))
        return outputs


def without_network(points: Floats) -> Ints:
    engine = FragmentEngine(NearestEdge(), WindowsConfig())
    decoder = Decoder(engine, DecoderConfig("reconstruct", time_limit=SECONDS))
    return decoder.decode(points[None])[0, 0]


def annealing(points: Floats) -> Ints:
    """The best of four runs on each core."""
    costs, timings = distances_among(points), timings_of(points)
    stops, cores = Stops(costs, costs, timings, np.arange(len(points))), usable_cores()

    def run(seed: int) -> Ints:
        return annealed_until(stops, by_middles(timings), Deadline(SECONDS / 4), seed)

    tours = np.array(thread_map(cores, run, range(4 * cores)))
    return tours[np.argsort(WINDOWS.scored(points[None], tours))[0]]


def with_pyvrp(points: Floats) -> float:
    """On one core. Its costs are rounded up, which is under 0.001% of a length."""
    costs = np.ceil(SCALE * distances_among(points)).astype(int)
    windows = np.column_stack([np.ceil(SCALE * points[:, 2]), SCALE * points[:, 3]]).astype(int)
    return pyvrp_length(one_vehicle(costs, windows), SECONDS) / SCALE


def main() -> None:
    arguments = parser(__doc__, SETS)
    arguments.add_argument("--count", type=int, default=256, help="instances for greedy tours")
    arguments.add_argument("--searched", type=int, default=24, help="instances for searches")
    arguments.add_argument("--load_path", default="shipped")
    arguments.add_argument("--greedy", action="store_true", help="measure no other method")
    flags = arguments.parse_args()
    model = pointer_tsp.load(flags.load_path, model="windows")

    def network(points: Floats, **settings: object) -> Ints:
        return model.decode(points[None], **settings).tours[0]

    def scored(make: Callable[[Floats], Ints]) -> Callable[[Floats], float]:
        return lambda points: float(WINDOWS.scored(points, make(points)))

    rebuilt = partial(network, decode="reconstruct", time_limit=SECONDS)
    methods = {"network: greedy": (scored(network), flags.count)}
    searches = {
        "network: reconstruction": (scored(rebuilt), flags.searched),
        "the same with no network": (scored(without_network), flags.searched),
        "classical: annealing": (scored(annealing), flags.searched),
        "classical: PyVRP": (with_pyvrp, flags.searched),
    }
    if not flags.greedy:
        methods |= searches
    for name in flags.rows:
        kind = name.rstrip("0123456789")
        rng, size = np.random.default_rng(TEST_SEED), int(name.removeprefix(kind))
        points = np.stack([GENERATORS[kind](rng, size) for _ in range(flags.count)])
        tours = reference_tours(Group.of(WINDOWS, points), Config(data_dir=ROOT / "data"))
        references = WINDOWS.scored(points, tours)
        print(f"{name}: references {references.mean():.3f}")
        for method, (length_of, count) in methods.items():
            gaps = 100 * (np.array([length_of(x) for x in points[:count]]) / references[:count] - 1)
            found = gaps[~np.isnan(gaps)]
            figures = f"{found.mean():z.3f} ± {found.std() / len(found) ** 0.5:.3f}%"
            late = len(gaps) - len(found)
            shorter = np.sum(found < -0.001)
            counts = f"of {len(gaps)}, {late} late, {shorter} shorter"
            print(f"  {method}: {figures}; {counts}", flush=True)


if __name__ == "__main__":
    main()
