"""The commands as functions. Their settings are the flags, under the same names."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pointer_tsp.config import COMPARE, DECODE_SETTINGS, OPTIONS, Config, warn_of_foreign
from pointer_tsp.solver.settings import SOLVE_OPTIONS, SolveSettings
from pointer_tsp.support.errors import InputError

if TYPE_CHECKING:
    from pointer_tsp.evaluation.compare import Comparison
    from pointer_tsp.model import Model
    from pointer_tsp.solver.result import Solution


def solve(
    points_or_path: Any,
    *,
    on_progress: "Callable[[Solution], object] | None" = None,
    stop: threading.Event | None = None,
    **settings: Any,
) -> "Solution":
    """Find a short tour of a file, a DataFrame, a list of dicts, (n, 2) points or an (n, n) matrix.

    The settings are the flags of the `solve` command, such as `time_limit=10`, `polish=False`,
    `exact=True`, `start=3`, `end=7`, `open=True`, `decode="beam"` or `output="tour.csv"`.
    `tour` may also be a list of ids or an earlier `Solution`, to start from. `on_progress` gets
    each better `Solution`, and setting `stop` ends the search.
    The result has `.tour`, `.length`, `.lower_bound` and `.stages`. Bad input raises InputError.
    """
    from pointer_tsp.solver.search.progress import Watcher
    from pointer_tsp.solver.solve import solve_source

    if not (on_progress is None or callable(on_progress)):
        raise InputError("on_progress takes a function")
    if not (stop is None or hasattr(stop, "is_set")):
        raise InputError("stop takes a threading.Event")
    earlier = None
    if not isinstance(settings.get("tour"), str | os.PathLike):
        earlier = settings.pop("tour", None)
    checked = SolveSettings.of(**settings)
    checked.warn_of_unused()
    given = {name for name, value in settings.items() if value is not None}
    warn_of_foreign(given & {"json", "log_level"}, "solve()")
    return solve_source(points_or_path, checked, Watcher(on_progress, stop), earlier)


def load(path: str | os.PathLike[str] = "shipped", **settings: Any) -> "Model":
    """The model that `--load_path` would name. The settings are flags, as `model="cascade"`."""
    from pointer_tsp.support.runtime import start_tensorflow

    config = _research_config(settings, "load()")
    if config.polish or config.exact:
        raise InputError("a Model makes tours by the network alone: for polish or exact, use solve")
    if config.load_path and path != "shipped":
        raise InputError("give the weights once: as the path, or as load_path")
    used = {*DECODE_SETTINGS, "polish", "load_path", "log_dir", "gpu_memory_fraction", "debug"}
    used.add("load_partly")
    idle = [name for name in config.given - used if OPTIONS[name].group != "Model"]
    warn_of_foreign(idle, "load()")
    start_tensorflow(config, own_threads=False)
    from pointer_tsp.model import Model

    return Model.load(config.load_path or path, config)


def compare(runs: Sequence[str | os.PathLike[str]], **settings: Any) -> "Comparison":
    """Print the table of `main.py compare`. The result's `as_dict()` has its figures."""
    from pointer_tsp.evaluation.compare import compare

    if isinstance(runs, str | os.PathLike):
        raise InputError("compare takes a list of runs")
    config = _research_config(settings, COMPARE)
    config.warn_of_unused(COMPARE)
    return compare([os.fspath(run) for run in runs], config)


def _research_config(settings: dict[str, Any], call: str) -> Config:
    """Warns of the settings that only `solve` has, and leaves them out."""
    foreign = SOLVE_OPTIONS.keys() - OPTIONS.keys()
    warn_of_foreign(settings.keys() & foreign, call)
    return Config(**{name: value for name, value in settings.items() if name not in foreign})
