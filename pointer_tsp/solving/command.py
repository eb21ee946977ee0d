"""The `solve` command and the `solve()` function: read, solve, and answer in the user's terms."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from pointer_tsp.config import Config
from pointer_tsp.drawing.plot import check_plot, save_plot
from pointer_tsp.formats.json_result import format_json
from pointer_tsp.formats.reading import find_city, read_instance, read_tour
from pointer_tsp.formats.writing import check_output, write_solution
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.solution import Solution
from pointer_tsp.solving.network import NetworkSolver
from pointer_tsp.solving.pipeline import solve_instance
from pointer_tsp.solving.route import Route
from pointer_tsp.support.errors import InputError

MAX_ANIMATED = 5_000  # cities
MAX_PRINTED = 2_000  # cities of a tour that also goes to --output

log = logging.getLogger(__name__)


def solve_source(source: Any, config: Config, progress: bool = False) -> Solution:
    """Solve a file or an array, and write `--output` and `--plot`, which are checked first."""
    instance = read_instance(source, columns=config.columns or None, kind=config.input_kind)
    named = [source if isinstance(source, str | Path) else "", config.tour, config.load_path]
    inputs = [Path("/dev/stdin" if name == "-" else name) for name in named if name]
    animated = config.plot.lower().endswith(".gif")
    if config.output:
        check_output(config.output, instance, inputs)
    if config.plot:
        check_plot(config.plot, instance, inputs)
    if animated and (instance.metric == Metric.MATRIX or not 2 <= instance.size <= MAX_ANIMATED):
        raise InputError(
            f"{config.plot}: an animation takes 2 to {MAX_ANIMATED:,} cities with coordinates"
        )

    start = find_city(instance, config.start, "--start") if config.start else None
    end = find_city(instance, config.end, "--end") if config.end else None
    route = Route(instance, start, end, config.open)
    network = NetworkSolver(config, closed=not route.has_both_ends)
    solution = solve_instance(
        instance,
        network=network,
        time_limit=config.time_limit,
        polish=not config.tour if config.polish is None else config.polish,
        exact=config.exact,
        start=start,
        end=end,
        open_path=config.open,
        given=read_tour(config.tour, instance) if config.tour else None,
        seed=config.random_seed,
        progress=progress,
    )
    if config.output:
        write_solution(config.output, solution)
    if animated:
        _animate(config.plot, network, route)
    elif config.plot:
        save_plot(config.plot, solution)
    return solution


def solve_command(source: str, config: Config) -> None:
    solution = solve_source(source, config, progress=log.isEnabledFor(logging.INFO))
    print(format_json(solution).rstrip() if config.json else describe(solution, config.output))


def describe(solution: Solution, output: str = "") -> str:
    instance = solution.instance
    kind, width = "tour" if solution.closed else "path", max(len(s.method) for s in solution.stages)
    lines = [f"{instance.name or 'instance'}: {instance.size:,} cities"]
    for stage in solution.stages:
        length = _length(stage.length, instance)
        lines.append(f"  {stage.method:<{width}}  {length:>14}  {stage.seconds:6.2f} s")
    quality = ""
    if solution.optimal:
        quality = ", proven optimal"
    elif solution.max_gap is not None and solution.lower_bound is not None:
        bound = _length(solution.lower_bound, instance)
        percent = np.ceil(100 * solution.max_gap) / 100  # rounded up, so that it stays true
        quality = f", at most {percent:.2f}% above optimal (lower bound {bound})"
    lines += [f"length {_length(solution.length, instance)}{quality}", *solution.notes]
    if output and instance.size > MAX_PRINTED:
        return "\n".join([*lines, f"{kind}: in {output}"])
    names = (name if str(name).isprintable() else repr(name) for name in solution.tour)
    return "\n".join([*lines, f"{kind}: {' -> '.join(map(str, names))}"])


def _length(value: float, instance: Instance) -> str:
    return f"{value if isinstance(value, int) else format(value, '.9g')} {instance.unit}".rstrip()


def _animate(path: str, network: NetworkSolver, route: Route) -> None:
    from pointer_tsp.drawing.animation import save_animation

    assert route.plane is not None
    rows = route.rows()
    order, moves, options, probabilities = network.choices(route.plane[rows])
    save_animation(
        path, route.instance, rows[order], rows[moves], rows[options], probabilities, network.closed
    )
