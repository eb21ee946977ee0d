"""The `solve` command and the `solve()` function: read, solve, and answer in the user's terms."""

import codecs
import logging
import os
import sys
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pointer_tsp.config import Config
from pointer_tsp.drawing.plot import check_plot, save_plot
from pointer_tsp.formats.json_result import format_json
from pointer_tsp.formats.options import ReadOptions
from pointer_tsp.formats.reading import read_instance
from pointer_tsp.formats.source import name_of
from pointer_tsp.formats.tour_file import read_tour
from pointer_tsp.formats.writing import check_output, write_solution
from pointer_tsp.methods.protocols import Constraints
from pointer_tsp.planning.benchmark_files import read_benchmark, with_rounding
from pointer_tsp.planning.reading import FleetConfig, with_requirements
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.kinds import MATRIX
from pointer_tsp.problem.solution import Solution
from pointer_tsp.solving.ends import find_city
from pointer_tsp.solving.network import NetworkSolver
from pointer_tsp.solving.network_stage import USUAL_SHARE
from pointer_tsp.solving.pipeline import SolveConfig, default_time_limit, solve_route
from pointer_tsp.solving.plan_command import network_search, routes_given, task_of
from pointer_tsp.solving.planner import solve_plan
from pointer_tsp.solving.printout import describe
from pointer_tsp.solving.progress import Watcher
from pointer_tsp.solving.revisit import with_shortest_ways
from pointer_tsp.solving.route import Route
from pointer_tsp.solving.stroke_route import route_for
from pointer_tsp.solving.warm_start import repaired
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import about

log = logging.getLogger(__name__)


def solve_source(source: Any, config: Config, watcher: Watcher, earlier: Any = None) -> Solution:
    """Solve a file or an array, and write `--output` and `--plot`, which are checked first.

    `earlier` is a list of ids or a `Solution` to start from.
    """
    options = config.part(ReadOptions)
    instance = read_instance(source, options, read_benchmark)
    is_file = isinstance(source, str | os.PathLike)
    about_source = partial(about, name_of(source)) if is_file else nullcontext
    with about_source():
        instance = with_rounding(instance, config.rounding) if config.rounding else instance
        start = find_city(instance, config.start, "--start") if config.start else None
        end = find_city(instance, config.end, "--end") if config.end else None
        instance = with_requirements(instance, options, config.part(FleetConfig), start)
    _check_outputs(config, instance, source if is_file else "")
    if instance.strokes and (config.tour or earlier is not None):
        raise InputError("--tour does not apply to pen strokes, as a list lacks their directions")
    given = read_tour(config.tour, instance) if config.tour else None
    for warning in instance.report.warnings:
        log.warning("%s", warning)

    search, network = _search_config(config), None
    with about_source():
        instance = with_shortest_ways(instance) if config.revisit else instance
        if instance.requirements:
            task = task_of(instance, end, config.open)
            routes, notes = routes_given(task, given, earlier)
            alone = network_search(task, config, routes is not None)
            solution: Solution = solve_plan(task, search, watcher, routes, alone)
        else:
            route = route_for(instance, start, end, config.open)
            given, notes = (given, []) if earlier is None else repaired(earlier, route)
            if config.network or config.animations:
                network = _network(config, route, search.greedy_suffices)
            solution = solve_route(
                route, search, network if config.network else None, given, watcher
            )
    solution = replace(solution, notes=(*notes, *solution.notes))

    for path in config.files("output"):
        write_solution(path, solution)
    for path in config.files("plot"):
        if network and path in config.animations:
            _animate(path, network, route)
        else:
            save_plot(path, solution)
    return solution


def _search_config(config: Config) -> SolveConfig:
    return SolveConfig(
        config.time_limit,
        config.work_limit,
        polish=not config.tour if config.polish is None else config.polish,
        exact=config.exact,
        random_seed=config.random_seed,
        workers=config.threads,
        greedy_suffices="decode" not in config.given and config.augment == 1,
    )


def _check_outputs(config: Config, instance: Instance, source: Any) -> None:
    named = [source, config.tour, config.load_path]
    inputs = [Path("/dev/stdin" if str(name) == "-" else name) for name in named if name]
    for path in config.files("output"):
        check_output(path, instance, inputs)
    for path in config.files("plot"):
        check_plot(path, instance, inputs)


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
    solution = solve_source(source, config, Watcher(bar=log.isEnabledFor(logging.INFO)))
    encoding = codecs.lookup(getattr(sys.stdout, "encoding", None) or "utf-8").name
    if config.json:  # JSON is UTF-8, so under any other encoding it keeps to ASCII
        print(format_json(solution, ascii_only=encoding != "utf-8").rstrip())
    else:
        print(
            describe(solution, ", ".join(config.files("output")))
            .encode(encoding, "backslashreplace")
            .decode(encoding)
        )


def _animate(path: str, network: NetworkSolver, route: Route) -> None:
    from pointer_tsp.drawing.animation import save_animation

    assert route.plane is not None
    rows = route.rows()
    order, moves, options, probabilities = network.choices(route.plane[rows])
    save_animation(
        path, route.instance, rows[order], rows[moves], rows[options], probabilities, network.closed
    )
