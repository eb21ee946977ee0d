"""Decode every instance of a set, check and measure the tours, and print the result."""

import logging
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import imageio.v3 as iio
import numpy as np

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.classical.compiling import compile_kernels
from pointer_tsp.classical.construction.baselines import farthest_insertion, nearest_neighbour
from pointer_tsp.classical.search.polish import polish_points
from pointer_tsp.config import Config
from pointer_tsp.decoding.decoder import Decoder, method_name, seconds_each
from pointer_tsp.decoding.walker import XLA_STEPS, Walker
from pointer_tsp.drawing.tiles import pairs_picture
from pointer_tsp.evaluation.references import reference_name, reference_tours, tours_by
from pointer_tsp.evaluation.result import Evaluation, Score
from pointer_tsp.formats.sets import Group
from pointer_tsp.model import Model
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import check_tours, from_city_zero, tour_lengths
from pointer_tsp.support.files import atomic_write
from pointer_tsp.support.runtime import device_name
from pointer_tsp.support.terminal import progress_bar
from pointer_tsp.support.threads import thread_map, usable_cores

BLOCK_CITIES = 200_000  # decoded or measured at once, which keeps memory flat
BASELINES = {
    "classical: nearest neighbour": nearest_neighbour,
    "classical: farthest insertion": farthest_insertion,
}

log = logging.getLogger(__name__)


def evaluate(config: Config, checkpoint: Checkpoint, groups: list[Group]) -> Evaluation:
    """Evaluate stored weights, write the outputs that `config` names, and print the table."""
    model = Model.load(checkpoint, config)
    name = checkpoint.source if config.load_path else "the shipped model"
    log.info("Evaluating %s (step %d) on %s", name, checkpoint.meta["step"], device_name())
    found, seconds = make_tours(model, groups)

    method = f"network: {method_name(config)}" + " + classical: Lin-Kernighan" * bool(config.polish)
    if seconds_each(config) < np.inf:
        method += f", within {seconds_each(config):g} s each"
    best = [tours[:, 0] for tours in found]
    score, tours = Score(method, _lengths(groups, best), seconds), _in_file_order(groups, found)
    if config.tours_out:
        with atomic_write(Path(config.tours_out)) as file:
            np.save(file, tours)
    result = Evaluation(score, tours)
    if config.references:
        references = [reference_tours(group, config) for group in groups]
        reference = Score(reference_name(groups[0], config), _lengths(groups, references))
        baselines = [_baseline(name, method, groups) for name, method in BASELINES.items()]
        result = Evaluation(score, tours, reference, baselines)
        if config.plot:
            _draw(Path(config.plot), result.worst(config.worst), groups, best, references)
    print(result.report(config.worst))
    return result


def make_tours(model: Model, groups: list[Group]) -> tuple[list[Ints], float]:
    """Tours (count, top_k, n) for each group, and the seconds that they took, compiling aside."""
    config = model.config
    cities = sum(group.points[..., 0].size for group in groups)
    searches = config.decode != "greedy" or config.augment > 1
    xla = cities * (config.width if searches else 1) >= XLA_STEPS or config.decode == "reconstruct"
    decoder = Decoder(Walker(model.network, groups[-1].points.shape[1], xla), config)
    if config.polish:
        compile_kernels()
    found: list[Ints] = []
    seconds, total = 0.0, sum(len(group.rows) for group in groups)
    layout = "{desc} {percentage:3.0f}%|{bar}| [{elapsed}<{remaining}]"
    with progress_bar(total=total, desc="decoding", bar_format=layout, delay=2, leave=False) as bar:

        def advanced(instances: float) -> None:
            bar.update(min(instances, total - bar.n))

        for group in groups:
            blocks = []
            for part in _blocks(group, decoder.block(group.points.shape[1], BLOCK_CITIES)):
                points = group.points[part]
                decoder.prepare(*points.shape[:2])
                began = time.perf_counter()
                tours = decoder.decode(points, advanced, 0.5 if config.polish else 1.0)
                if config.polish:
                    left = seconds_each(config) * len(points) - (time.perf_counter() - began)
                    tours[:, 0] = _polished(points, tours[:, 0], max(0.0, left))
                seconds += time.perf_counter() - began
                check_tours(tours[:, 0])
                check_tours(tours[tours[..., 0] >= 0])
                blocks.append(tours.astype(np.int32))
            found.append(np.concatenate(blocks))
    if decoder.cut_short:
        log.warning(
            "--time_limit cut the search short on %d of %d instances", decoder.cut_short, total
        )
    return found, seconds


def _blocks(group: Group, most: int) -> list[slice]:
    """Nearly equal parts, so that the last one needs no shape of its own."""
    count = len(group.rows)
    edges = np.linspace(0, count, -(-count // most) + 1).round().astype(int).tolist()
    return list(map(slice, edges, edges[1:]))


def _polished(points: Floats, tours: Ints, seconds: float) -> Ints:
    """Without a time limit, local search makes one kick for each city."""
    workers, polish = min(usable_cores(), len(points)), polish_points
    if seconds < np.inf:
        polish = partial(polish_points, seconds=seconds / -(-len(points) // workers))
    return from_city_zero(np.stack(thread_map(workers, polish, points.astype(np.float64), tours)))


def _lengths(groups: list[Group], tours: list[Ints]) -> Floats:
    lengths = np.empty(sum(len(group.rows) for group in groups))
    for group, some in zip(groups, tours, strict=True):
        for part in _blocks(group, max(1, BLOCK_CITIES // some.shape[1])):
            check_tours(some[part])
            lengths[group.rows[part]] = tour_lengths(group.points[part], some[part])
    return lengths


def _in_file_order(groups: list[Group], found: list[Ints]) -> Ints:
    tours = np.full((sum(map(len, found)), *found[-1].shape[1:]), -1, np.int32)
    for group, some in zip(groups, found, strict=True):
        tours[group.rows, :, : some.shape[2]] = some
    return tours[:, 0] if tours.shape[1] == 1 else tours


def _baseline(name: str, method: Callable[[Floats], Ints], groups: list[Group]) -> Score:
    method(np.eye(2))  # compiles
    began = time.perf_counter()
    tours = [tours_by(method, group.points, name) for group in groups]
    seconds = time.perf_counter() - began
    return Score(name, _lengths(groups, tours), seconds)


def _draw(
    path: Path, rows: list[int], groups: list[Group], tours: list[Ints], references: list[Ints]
) -> None:
    pairs = [
        (group.points[k], predicted[k], reference[k])
        for row in rows
        for group, predicted, reference in zip(groups, tours, references, strict=True)
        for k in np.flatnonzero(group.rows == row)
    ]
    columns = min(3, len(pairs))
    picture = pairs_picture(pairs, -(-len(pairs) // columns), columns, [f"#{row}" for row in rows])
    with atomic_write(path) as file:
        iio.imwrite(file, picture, extension=".png")
