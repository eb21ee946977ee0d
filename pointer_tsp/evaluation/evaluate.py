"""Decode every instance of a set, check and measure the tours, and print the result."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import imageio.v3 as iio
import numpy as np

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.classical.compiling import compile_kernels
from pointer_tsp.classical.construction.baselines import farthest_insertion, nearest_neighbour
from pointer_tsp.classical.construction.constructions import nearest_neighbour_tour
from pointer_tsp.classical.search.assignment import patched_assignment
from pointer_tsp.classical.search.polish import polish_order
from pointer_tsp.config import Config, check_kind
from pointer_tsp.drawing.tiles import pairs_picture
from pointer_tsp.evaluation.references import reference_name, reference_tours, tours_by
from pointer_tsp.evaluation.result import Evaluation, Score
from pointer_tsp.evaluation.test_set import rival_of
from pointer_tsp.evaluation.tsplib_set import FileGroup
from pointer_tsp.formats.sets import Group
from pointer_tsp.methods.decoder import Decoder, method_name, seconds_each
from pointer_tsp.methods.engines import LONG_STEPS, describe_engine, open_engine
from pointer_tsp.methods.protocols import Constraints, DecoderConfig, Engine, Workload
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import check_tours, from_city_zero, is_matrix, tour_lengths
from pointer_tsp.support.files import atomic_write
from pointer_tsp.support.terminal import progress_bar
from pointer_tsp.support.threads import thread_map, usable_cores

if TYPE_CHECKING:
    from pointer_tsp.model import Model

BLOCK_CITIES = 200_000  # decoded or measured at once, which keeps memory flat
BASELINES = {
    "classical: nearest neighbour": nearest_neighbour,
    "classical: farthest insertion": farthest_insertion,
}
MATRIX_BASELINES = {
    "classical: nearest neighbour": nearest_neighbour_tour,
    "classical: patched assignment": patched_assignment,
}

log = logging.getLogger(__name__)


def evaluate(config: Config, checkpoint: Checkpoint, groups: list[Group]) -> Evaluation:
    """Evaluate stored weights, write the outputs that `config` names, and print the table."""
    config = config.with_architecture(checkpoint.meta["config"], checkpoint.source)
    found, score = _scored(config, checkpoint, groups)
    files = sorted((g for g in groups if isinstance(g, FileGroup)), key=lambda g: g.rows[0])
    result = Evaluation(score, _in_file_order(groups, found), names=[file.name for file in files])
    if config.tours_out:
        with atomic_write(Path(config.tours_out)) as file:
            np.save(file, result.tours)
    if config.compare_with:
        rival = _scored(*rival_of(config), groups)[1]
        result = replace(result, rival=replace(rival, method=f"{rival.method}, --compare_with"))
    if config.references:
        methods = MATRIX_BASELINES if config.spec.matrices else BASELINES
        baselines = [_baseline(name, method, groups) for name, method in methods.items()]
        result = replace(result, reference=_reference(groups, config), baselines=baselines)
        if config.plot:
            _draw(config, result, groups, [tours[:, 0] for tours in found])
    if config.results_out:
        with atomic_write(Path(config.results_out)) as file:
            file.write(result.as_csv().encode())
    print(result.report(config.worst))
    return result


def _scored(
    config: Config, checkpoint: Checkpoint, groups: list[Group]
) -> tuple[list[Ints], Score]:
    check_kind(config, is_matrix(groups[0].points), "the test set")
    engine = open_engine(config, checkpoint, _workload(config, groups))
    decoding = config.part(DecoderConfig)
    name = checkpoint.source if config.load_path else "the shipped model"
    log.info(
        "Evaluating %s (step %d) on %s", name, checkpoint.meta["step"], describe_engine(config)
    )
    found, seconds = decode_set(engine, decoding, groups)
    method = f"network: {method_name(decoding)}"
    method += " + classical: Lin-Kernighan" * bool(config.polish)
    if seconds_each(decoding) < np.inf:
        method += " and edge assembly" * bool(config.polish)
        method += f", within {seconds_each(decoding):g} s each"
    lengths = _lengths(groups, [tours[:, 0] for tours in found])
    return found, Score(method, lengths, float(seconds.sum()), seconds)


def _reference(groups: list[Group], config: Config) -> Score:
    lengths, sources = np.empty(sum(len(group.rows) for group in groups)), Counter[str]()
    for group in groups:
        if isinstance(group, FileGroup) and group.optimum is not None:
            lengths[group.rows], source = group.optimum, "the optimum in optima.csv"
        else:
            lengths[group.rows] = _measured(group, reference_tours(group, config))
            known = isinstance(group, FileGroup) and group.tours is not None
            source = "the .opt.tour file" if known else reference_name(group, config)
        sources[source] += len(group.rows)
    named = (
        f"{source} ({count})" if len(sources) > 1 else source for source, count in sources.items()
    )
    return Score("; ".join(named), lengths)


def _workload(config: Config, groups: list[Group]) -> Workload:
    cities = sum(group.points[..., 0].size for group in groups)
    searches = config.decode != "greedy" or config.augment > 1
    long = (
        cities * (config.width if searches else 1) >= LONG_STEPS or config.decode == "reconstruct"
    )
    return Workload(groups[-1].points.shape[1], long)


def make_tours(model: "Model", groups: list[Group]) -> tuple[list[Ints], float]:
    """Tours (count, top_k, n) for each group, and the seconds that they took, compiling aside."""
    workload = _workload(model.config, groups)
    engine = model.engine(workload.largest, workload.long)
    found, seconds = decode_set(engine, model.config.part(DecoderConfig), groups)
    return found, float(seconds.sum())


def decode_set(
    engine: Engine, config: DecoderConfig, groups: list[Group]
) -> tuple[list[Ints], Floats]:
    """Like `make_tours`, with each instance's seconds."""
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
            blocks, decoder.engine = [], engine
            if isinstance(group, FileGroup):
                decoder.engine = engine.constrained(Constraints.of(group.instance))
            for part in _blocks(group, decoder.block(group.points.shape[1], BLOCK_CITIES)):
                points = group.points[part]
                decoder.prepare(*points.shape[:2])
                began = time.perf_counter()
                tours = decoder.decode(points, advanced, 0.5 if config.polish else 1.0)
                if config.polish:
                    left = seconds_each(config) * len(points) - (time.perf_counter() - began)
                    tours[:, 0] = _polished(points, tours[:, 0], max(0.0, left))
                seconds[group.rows[part]] = (time.perf_counter() - began) / len(points)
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
    workers, polish = min(usable_cores(), len(points)), polish_order
    if seconds < np.inf:
        polish = partial(polish_order, seconds=seconds / -(-len(points) // workers))
    return from_city_zero(np.stack(thread_map(workers, polish, points.astype(np.float64), tours)))


def _measured(group: Group, tours: Ints) -> Floats:
    """In the group's own metric."""
    lengths = np.empty(len(tours))
    for part in _blocks(group, max(1, BLOCK_CITIES // tours.shape[1])):
        check_tours(tours[part])
        if isinstance(group, FileGroup):
            lengths[part] = group.instance.length(tours[0])
        else:
            lengths[part] = tour_lengths(group.points[part], tours[part])
    return lengths


def _lengths(groups: list[Group], tours: list[Ints]) -> Floats:
    lengths = np.empty(sum(len(group.rows) for group in groups))
    for group, some in zip(groups, tours, strict=True):
        lengths[group.rows] = _measured(group, some)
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


def _draw(config: Config, result: Evaluation, groups: list[Group], tours: list[Ints]) -> None:
    rows = result.worst(config.worst)
    pairs = [
        (group.points[k], predicted[k], reference_tours(group, config)[k])
        for row in rows
        for group, predicted in zip(groups, tours, strict=True)
        for k in np.flatnonzero(group.rows == row)
    ]
    columns, names = min(3, len(pairs)), [f"#{result.name(row)}" for row in rows]
    picture = pairs_picture(pairs, -(-len(pairs) // columns), columns, names)
    with atomic_write(Path(config.plot)) as file:
        iio.imwrite(file, picture, extension=".png")
