"""Making and timing the tours of a whole set, block by block."""

import logging
import math
import time
from itertools import pairwise

import numpy as np

from pointer_tsp.classical.compiling import compile_kernels
from pointer_tsp.classical.labeller import circuit_of
from pointer_tsp.classical.search.polish import polish_order
from pointer_tsp.evaluation.tsplib_set import FileGroup
from pointer_tsp.methods.decoder import BLOCK_CITIES, Decoder, seconds_each
from pointer_tsp.methods.engines import LONG_STEPS
from pointer_tsp.methods.protocols import Constraints, DecoderConfig, Engine, Workload
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.groups import Group
from pointer_tsp.problem.tours import from_city_zero
from pointer_tsp.support.terminal import progress_bar
from pointer_tsp.support.threads import thread_map, usable_cores

NETWORK_SHARE = 0.5  # of --time_limit, where --polish follows

log = logging.getLogger(__name__)


def workload_of(config: DecoderConfig, groups: list[Group]) -> Workload:
    cities = sum(len(group.rows) * group.size for group in groups)
    if config.decode != "greedy" or config.augment > 1:
        cities *= config.width
    return Workload(groups[-1].size, cities >= LONG_STEPS or config.decode == "reconstruct")


def decode_set(
    engine: Engine, config: DecoderConfig, groups: list[Group]
) -> tuple[list[Ints], Floats]:
    """Tours (count, top_k, n) for each group, and each instance's seconds, compiling aside."""
    decoder = Decoder(engine, config)
    if config.polish:
        compile_kernels()
    found: list[Ints] = []
    total = sum(len(group.rows) for group in groups)
    seconds = np.zeros(total)
    layout = "{desc} {percentage:3.0f}%|{bar}| [{elapsed}<{remaining}]"
    with progress_bar(total=total, desc="decoding", bar_format=layout, delay=2, leave=False) as bar:

        def advanced(instances: float) -> None:
            bar.update(min(instances, total - bar.n))

        for group in groups:
            blocks = []
            decoder.engine = engine
            if isinstance(group, FileGroup):
                decoder.engine = engine.constrained(Constraints.of(group.instance))
            for part in blocks_of(group, decoder.block(group.points.shape[1], BLOCK_CITIES)):
                points = group.points[part]
                decoder.prepare(*points.shape[:2])
                began = time.perf_counter()
                tours = decoder.decode(points, advanced, NETWORK_SHARE if config.polish else 1.0)
                if config.polish:
                    left = seconds_each(config) * len(points) - (time.perf_counter() - began)
                    tours[:, 0] = polished_tours(group[part], tours[:, 0], max(0.0, left))
                seconds[group.rows[part]] = (time.perf_counter() - began) / len(points)
                group.problem.check_tours(points.shape[1], tours[:, 0])
                group.problem.check_tours(points.shape[1], tours[tours[..., 0] >= 0])
                blocks.append(tours.astype(np.int32))
            found.append(np.concatenate(blocks))
    if decoder.cut_short:
        log.warning(
            "--time_limit cut the search short on %d of %d instances", decoder.cut_short, total
        )
    return found, seconds


def blocks_of(group: Group, most: int) -> list[slice]:
    """Nearly equal parts, so that the last one needs no shape of its own."""
    count = len(group.rows)
    borders = np.linspace(0, count, math.ceil(count / most) + 1).round().astype(int).tolist()
    return [slice(start, stop) for start, stop in pairwise(borders)]


def polished_tours(group: Group, tours: Ints, seconds: float) -> Ints:
    """Without a time limit, local search makes one kick for each city."""
    workers = min(usable_cores(), len(tours))
    circuit = circuit_of(group.problem)
    tours_per_worker = math.ceil(len(tours) / workers)
    each = seconds / tours_per_worker if seconds < np.inf else None

    def polished(points: Floats, tour: Ints) -> Ints:
        return polish_order(circuit(points), tour, each)

    return from_city_zero(np.stack(thread_map(workers, polished, group.points, tours)))
