"""The settings of `solve`: each one's default, its help, and what is a valid value."""

import dataclasses
import logging
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pointer_tsp.config import OPTIONS, SOLVE, Config, warn_of_foreign
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.options import Files, Option, Settings, group, refuse_unknown

log = logging.getLogger(__name__)

_reading = group("Reading the file", SOLVE)
_routes = group("Routes and vehicles", SOLVE)
_search = group("The search", SOLVE)
_writing = group("The result", SOLVE)


def default_time_limit(size: int, exact: bool = False) -> float:
    """5 s for 1,000 cities and ten times that for 100,000; at least 3 s, or 60 s for a proof."""
    return max(60.0 if exact else 3.0, 5 * math.sqrt(size / 1000))


@dataclass(frozen=True)
class SolveSettings(Settings):
    """Each has the name of its flag. Make them with `of`, which checks them."""

    # fmt: off
    columns: str = _reading("", "Which columns to read, as x=East,y=North,id=Site.")
    ignore: Files = _reading("", "Columns to carry through unread, as Closed,ETA.")
    time_unit: str = _reading("", "What plain numbers count in windows and service times.",
                              choices=("seconds", "minutes", "hours", "hhmm"))
    input_kind: str = _reading("auto", "What an ambiguous table holds.",
                               choices=("auto", "points", "latlon", "matrix", "pairs", "strokes"))
    matrix: str = _reading("", "Take the costs of travel from this file: a matrix, pairs or a "
                           "routing server's reply. The coordinates then only draw.")
    cost: str = _reading("", "Which cost to shorten where the file has several, such as duration.")
    metric: str = _reading("", "How far apart the points of a table are. The default is euclidean.",
                           choices=("euclidean", "manhattan", "chebyshev"))
    sheet: str = _reading("", "Which sheet of a workbook to read.")
    encoding: str = _reading("", "The text's encoding, such as cp1252, if it is not UTF-8.")
    hidden_rows: str = _reading("", "What to do with a sheet's hidden or filtered rows.",
                                choices=("use", "skip"))
    zeros: str = _reading("", "What a 0 between two different stops means.",
                          choices=("cost", "no_road"))
    rounding: str = _reading("", "How to round distances, if not as the file's format says.",
                             choices=("none", "nearest", "dimacs"))

    start: str = _routes("", "The first city, by its id or name.")
    end: str = _routes("", "The last city of an open path.")
    open: bool = _routes(False, "Find an open path, with a free end.")
    revisit: bool = _routes(False, "Let a leg pass through other stops, by the shortest way.")
    constraints: bool = _routes(True, "Keep to the file's time windows, loads, pairs and prizes. "
                                "Turn it off for the plain tour.")
    vehicles: int | None = _routes(None, "The most vehicles that may leave the depot, which is "
                                   "--start or else the first stop.", least=1)
    capacity: float | None = _routes(None, "The load that one vehicle can carry.", least=1e-9,
                                     most=1e15)
    fleet: str = _routes("", "A table with a row for each vehicle: its depots, shift and capacity.")
    speed: float | None = _routes(None, "Units of distance an hour, for windows in clock times.",
                                  least=1e-9, most=1e15)

    time_limit: float | None = _search(None, "Seconds of search. The default grows with the size.")
    work_limit: float | None = _search(None, "In place of --time_limit: do the work that takes one "
                                       "core about so many seconds. A seed then gives the same "
                                       "tour on any number of cores.", least=1e-3, most=1e7)
    threads: int | None = _search(None, "How many threads search. The default is one for each "
                                  "core.", least=1, most=1024)
    network: bool = _search(True, "Let the network make the first tour. Turn it off to see what it "
                            "adds. Up to 100 cities, it runs only if this is given.")
    tour: str = _search("", "Check and score this tour or plan; with --polish, improve it.")
    tour_labels: str = _search("", "What the numbers in the list of --tour stand for.",
                               choices=("ids", "rows"))
    polish: bool = _search(True, "Run the classical search. With --tour it is off by default.")
    exact: bool = _search(False, "Prove with HiGHS that the tour is optimal.")

    output: Files = _writing("", "Write the result to this file, in the format that its extension "
                             "names. It may be repeated.")
    plot: Files = _writing("", "Draw the routes (.png, .svg), a map (.html) or the network's "
                           "choices (.gif). It may be repeated.")
    json: bool = _writing(False, "Print the result as one JSON object.")
    # fmt: on

    config: Config = field(default_factory=Config)  # the network's flags, the seed and the log's
    objects: Mapping[str, Any] = field(default_factory=dict)  # in place of files; see `source`
    network_asked_for: bool = False  # whether `network` was given, and is not just the default

    @classmethod
    def of(cls, **settings: Any) -> "SolveSettings":
        """From flags or keywords. None is the same as leaving one out."""
        refuse_unknown(settings, {*SOLVE_OPTIONS, *OPTIONS})
        given = {name: value for name, value in settings.items() if value is not None}
        objects = {
            name: given[name]
            for name in given.keys() & _TABLES
            if not isinstance(given[name], str | os.PathLike)
        }
        given |= {name: f"the {type(value).__name__}" for name, value in objects.items()}
        own = {
            name: SOLVE_OPTIONS[name].checked(name, SOLVE_TYPES[name], value)
            for name, value in given.items()
            if name in SOLVE_OPTIONS
        }
        if own.get("tour"):
            own.setdefault("polish", False)
        shared = {name for name in given if name in OPTIONS and SOLVE in OPTIONS[name].commands}
        warn_of_foreign(given.keys() - own.keys() - shared, SOLVE)
        config = Config(**{name: given[name] for name in shared})
        asked = own.get("network", False)
        return cls(**own, objects=objects, config=config, network_asked_for=asked)

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"--encoding: {self.encoding!r} is unknown") from None
        if self.time_limit == 0:
            raise InputError("--time_limit: found 0; wanted a positive number of seconds")
        if self.work_limit and (self.time_limit or self.exact):
            raise InputError("--work_limit does not go with --time_limit or --exact")
        if not self.constraints and (self.vehicles or self.capacity or self.speed):
            raise InputError("--noconstraints does not go with --vehicles, --capacity or --speed")
        if self.fleet and (self.vehicles or self.capacity or not self.constraints):
            raise InputError("--fleet does not go with --vehicles, --capacity or --noconstraints")
        if self.tour_labels and not self.tour:
            raise InputError("--tour_labels applies only to the file of --tour")
        if not self.constraints and self.time_unit:
            raise InputError("--noconstraints does not go with --time_unit")

    def warn_of_unused(self) -> None:
        """Say, of each given flag of the network that will not be used, why not."""
        self.config.warn_of_unused(SOLVE)
        if self.animations or (self.network and not self.tour):
            return
        reason = "with --tour" if self.tour else "with --nonetwork"
        for name in sorted(self.config.given):
            if name in _OF_THE_NETWORK or OPTIONS[name].group == "Model":
                log.warning("--%s has no effect %s", name, reason)

    def source(self, name: str) -> Any:
        """The path of `matrix` or `fleet`; or what Python gave for it, such as a DataFrame."""
        return self.objects.get(name, getattr(self, name))

    def seconds(self, size: int) -> float:
        """The limit on time or on work, for so many cities."""
        return self.work_limit or self.time_limit or default_time_limit(size, self.exact)

    @property
    def debug(self) -> bool:
        return self.config.debug

    @property
    def keeps_first_tour(self) -> bool:
        return not (self.polish or self.exact)

    @property
    def greedy_suffices(self) -> bool:
        """Before a search, the network then gives only its first tour, and none if that is slow."""
        return "decode" not in self.config.given and self.config.augment == 1

    @property
    def animations(self) -> list[str]:
        return [path for path in self.files("plot") if path.lower().endswith(".gif")]


_FIELDS = [item for item in dataclasses.fields(SolveSettings) if "option" in item.metadata]
SOLVE_OPTIONS: dict[str, Option] = {item.name: item.metadata["option"] for item in _FIELDS}
SOLVE_TYPES: dict[str, Any] = {item.name: item.type for item in _FIELDS}
_TABLES = {"matrix", "fleet"}
_OF_THE_NETWORK = (
    *("load_path", "engine", "gpu_memory_fraction"),
    *("decode", "width", "temperature", "augment", "both_ends"),
)
