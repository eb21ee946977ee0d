"""The `solve` command and the `solve()` function: read, solve, and answer in the user's terms."""

import codecs
import logging
import os
import sys
from pathlib import Path
from typing import Any

from pointer_tsp.config import Config
from pointer_tsp.drawing.plot import check_plot, save_plot
from pointer_tsp.formats.json_result import format_json
from pointer_tsp.formats.reading import find_city, read_instance, read_tour
from pointer_tsp.formats.writing import check_output, write_solution
from pointer_tsp.methods.protocols import Constraints
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.kinds import MATRIX
from pointer_tsp.problem.solution import Solution
from pointer_tsp.solving.network import NetworkSolver
from pointer_tsp.solving.network_stage import USUAL_SHARE
from pointer_tsp.solving.pipeline import SolveConfig, default_time_limit, solve_route
from pointer_tsp.solving.printout import describe
from pointer_tsp.solving.route import Route
from pointer_tsp.solving.stroke_route import route_for
from pointer_tsp.support.errors import InputError

MAX_ANIMATED = 5_000  # cities

log = logging.getLogger(__name__)


def solve_source(source: Any, config: Config, progress: bool = False) -> Solution:
    """Solve a file or an array, and write `--output` and `--plot`, which are checked first."""
    instance = read_instance(
        source,
        columns=config.columns or None,
        kind=config.input_kind,
        cost=config.cost,
        metric=config.metric,
        sheet=config.sheet,
    )
    named = [source if isinstance(source, str | os.PathLike) else "", config.tour, config.load_path]
    inputs = [Path("/dev/stdin" if str(name) == "-" else name) for name in named if name]
    animated = config.plot.lower().endswith(".gif")
    if config.output:
        check_output(config.output, instance, inputs)
    if config.plot:
        check_plot(config.plot, instance, inputs)
    planar = instance.metric != Metric.MATRIX and instance.data.shape[1] == 2
    if animated and not (planar and not instance.strokes and 2 <= instance.size <= MAX_ANIMATED):
        raise InputError(
            f"{config.plot}: an animation takes 2 to {MAX_ANIMATED:,} cities with two coordinates"
        )

    start = find_city(instance, config.start, "--start") if config.start else None
    end = find_city(instance, config.end, "--end") if config.end else None
    route = route_for(instance, start, end, config.open)
    greedy_suffices = "decode" not in config.given and config.augment == 1
    network = _network(config, route, greedy_suffices) if config.network or animated else None
    given = read_tour(config.tour, instance) if config.tour else None
    for warning in instance.account.warnings if instance.account else ():
        log.warning("%s", warning)
    polish = not config.tour if config.polish is None else config.polish
    search = SolveConfig(
        config.time_limit,
        config.work_limit,
        polish,
        config.exact,
        config.random_seed,
        greedy_suffices=greedy_suffices,
    )
    solution = solve_route(route, search, network if config.network else None, given, progress)
    if config.output:
        write_solution(config.output, solution)
    if animated and network:
        _animate(config.plot, network, route)
    elif config.plot:
        save_plot(config.plot, solution)
    return solution


def _network(config: Config, route: Route, greedy_suffices: bool) -> NetworkSolver:
    instance, closed = route.instance, not route.has_both_ends
    if instance.metric == Metric.MATRIX:
        network = NetworkSolver(config.suited_to(MATRIX), closed)
    else:
        network = NetworkSolver(config, closed, Constraints.of(instance, route.rows()))
    if "fix_share" not in config.given:
        limit = config.work_limit or config.time_limit or default_time_limit(instance.size)
        share = 0.5 if config.polish is False else 0.03 if greedy_suffices else USUAL_SHARE / 2
        network.fit_schedule(instance.size, share * limit)
    return network


def solve_command(source: str, config: Config) -> None:
    solution = solve_source(source, config, progress=log.isEnabledFor(logging.INFO))
    encoding = codecs.lookup(getattr(sys.stdout, "encoding", None) or "utf-8").name
    if config.json:  # JSON is UTF-8, so under any other encoding it keeps to ASCII
        print(format_json(solution, ascii_only=encoding != "utf-8").rstrip())
    else:
        print(
            describe(solution, config.output).encode(encoding, "backslashreplace").decode(encoding)
        )


def _animate(path: str, network: NetworkSolver, route: Route) -> None:
    from pointer_tsp.drawing.animation import save_animation

    assert route.plane is not None
    rows = route.rows()
    order, moves, options, probabilities = network.choices(route.plane[rows])
    save_animation(
        path, route.instance, rows[order], rows[moves], rows[options], probabilities, network.closed
    )
