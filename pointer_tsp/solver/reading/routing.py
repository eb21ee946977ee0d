"""A routing server's table of roads: OSRM, Valhalla, GraphHopper, Google."""

from dataclasses import replace
from typing import Any

import numpy as np

from pointer_tsp.formats import checks
from pointer_tsp.formats.costs import from_costs
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.instance import Instance
from pointer_tsp.solver.reading import array
from pointer_tsp.solver.reading.columns import choose_cost
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.solver.reading.sheet import as_cell
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import about, quoted

Reply = dict[str, Any]
_TABLES = ("durations", "times", "distances", "weights")
_FIELDS = (
    "duration",
    "time",
    "distance",
    "distanceMeters",
    "duration_in_traffic",
    "staticDuration",
)
_TIMES = ("duration", "durations", "time", "times", "traffic")
_SIDES = ("sources", "destinations", "targets", "origin_addresses", "destination_addresses")
_ALL_TO_ALL = "ask for all stops to all stops"


def read_reply(reply: Reply | list[Any], options: ReadOptions) -> Instance | None:
    """None if this is no reply. One that reports an error is refused in the server's words."""
    try:
        tables = _tables(reply)
    except InputError:
        raise
    except (TypeError, KeyError, AttributeError, ValueError) as error:
        raise InputError(f"the routing server's reply lacks a part: {error}") from None
    if not tables:
        return None
    options.allow("a routing server's reply", "matrix")
    warnings: list[str] = []
    key = choose_cost(list(tables), options.cost, warnings)
    stops = _stops(reply) if isinstance(reply, dict) else []
    with about(key):
        raw = array.unchecked(tables[key], "matrix")
        costs = raw.data
        notes = []
        if len(stops) not in (0, raw.size):
            raise InputError(f"found {len(stops)} locations, but {raw.size} rows")
        own = costs.diagonal()
        usual = costs[np.isfinite(costs)].sum() / costs.size
        if not stops and len(set(own)) > 1 and (np.isfinite(own) & (own > 0.05 * usual)).any():
            raise InputError(f"the diagonal is not zero, so rows and columns differ: {_ALL_TO_ALL}")
        negative = (costs < 0) & (costs > -1)
        costs[negative] = np.finfo(float).tiny  # so that it is no zero to doubt
        zeros = options.zeros
        if not zeros and (isinstance(reply, list) or "rows" in reply):
            zeros = "cost"
        ignored = [other for other in tables if other != key]
        raw = raw.reporting(format="routing server's reply", columns={"cost": key}, ignored=ignored)
        if key.casefold().endswith(_TIMES):  # every server gives them in seconds
            raw = raw.reporting(cost_label="seconds")
        else:
            raw = raw.reporting(cost_label="distance" if "distance" in key else "")
        instance = from_costs(raw, zeros, array.locator(costs))
    costs[negative] = 0
    if negative.any():
        notes.append("A cost just below 0, as servers give for stops at one place, counts as 0.")
    if isinstance(reply, dict) and (estimates := reply.get("fallback_speed_cells")):
        notes.append(f"The server found no road for {len(estimates):,} legs, and estimated them.")
    names = [as_cell(stop.get("name") if isinstance(stop, dict) else stop) for stop in stops]
    aliases = (names,) if any(names) else ()
    instance = replace(instance, locations=_locations(stops), aliases=aliases)
    return instance.reporting(warnings=tuple(warnings), notes=(*notes, *instance.report.notes))


def _tables(reply: Reply | list[Any]) -> Reply:
    """Each cost's rows, with None where there is no road."""
    if isinstance(reply, list):  # Google's Routes API
        for element in reply:
            _refuse_error(element if element.keys() == {"error"} else {})
        indexed = any(element.keys() & {"originIndex", "destinationIndex"} for element in reply[:2])
        return _from_elements(_by_index(reply)) if indexed else {}
    inner = reply.get("sources_to_targets") or reply.get("solution") or reply
    if isinstance(inner, list):  # Valhalla's verbose form
        return _from_elements(inner)
    if isinstance(inner, dict) and (tables := {k: inner[k] for k in _TABLES if inner.get(k)}):
        return tables
    _refuse_error(reply)
    rows = reply.get("rows")
    if rows and isinstance(rows, list) and isinstance(rows[0], dict) and "elements" in rows[0]:
        return _from_elements([row["elements"] for row in rows])  # Google's Distance Matrix API
    return {}


def _refuse_error(reply: Reply) -> None:
    said = reply.get("error_message") or reply.get("error") or reply.get("message")
    state = reply.get("status") or reply.get("code") or ""
    failed = isinstance(state, str) and state.lower() not in ("", "ok", "success", "finished")
    has_data = any(part and isinstance(part, list) for k, part in reply.items() if k != "hints")
    if (said or failed) and not has_data:
        said = said.get("message", said) if isinstance(said, dict) else said
        raise InputError(f"this is a server's report of an error: {as_cell(said or state)[:300]!r}")


def _by_index(elements: list[Reply]) -> list[list[Reply]]:
    """Google sends elements in any order, and leaves out a field whose value is 0."""
    cells = {(e.get("originIndex", 0), e.get("destinationIndex", 0)): e for e in elements}
    size = 1 + max(map(max, cells))
    checks.check_size(size, matrix=True)
    if len(cells) < len(elements):
        raise InputError("the reply has a pair of stops twice, as if it were several replies")
    for i, j in ((i, j) for i in range(size) for j in range(size) if i != j):
        if (i, j) not in cells:
            raise InputError(f"the reply lacks the way from stop {i} to stop {j}: {_ALL_TO_ALL}")
    return [[cells.get((i, j), {}) for j in range(size)] for i in range(size)]


def _from_elements(rows: list[list[Reply]]) -> Reply:
    def cost(i: int, j: int, key: str) -> Any:
        element = rows[i][j]
        value = element.get(key)
        status = element.get("status") or {}
        if status == "ZERO_RESULTS" or element.get("condition") == "ROUTE_NOT_FOUND":
            return None
        if status != "OK" and (isinstance(status, str) or status.get("code")):
            said = quoted(status if isinstance(status, str) else status.get("message", status))
            raise InputError(f"the server failed on the way from stop {i} to stop {j}: {said}")
        if key not in element and i != j:
            if not any(map(element.get, (*_FIELDS, "condition"))):
                raise InputError(f"the way from stop {i} to stop {j} has no {key}")
            return 0 if key == "distanceMeters" else np.nan
        value = value["value"] if isinstance(value, dict) else value
        return float(value.removesuffix("s")) if isinstance(value, str) else value

    keys = [key for key in _FIELDS if any(key in element for row in rows for element in row)]
    if not keys:
        raise InputError("the reply has no duration and no distance")
    widths = list(enumerate(map(len, rows)))
    return {key: [[cost(i, j, key) for j in range(n)] for i, n in widths] for key in keys}


def _stops(reply: Reply) -> list[Any]:
    """The reply's list of its stops, if it has one."""
    sides = [reply[key] for key in _SIDES if isinstance(reply.get(key), list)]
    sides = [side[0] if len(side) == 1 and isinstance(side[0], list) else side for side in sides]
    places = []
    for side in sides:
        found = _locations(side)
        places.append(side if found is None else found.tolist())
    if any(other != places[0] for other in places):
        raise InputError(f"the sources are not the destinations: {_ALL_TO_ALL}")
    return sides[0] if sides else []


def _locations(stops: list[Any]) -> Floats | None:
    """The stops' latitudes and longitudes, if the reply has them all."""
    try:
        pairs = [s["location"][::-1] if "location" in s else (s["lat"], s["lon"]) for s in stops]
        places = np.array(pairs, float)
    except (TypeError, KeyError, ValueError, OverflowError):
        return None
    return places if places.shape[1:] == (2,) and (np.abs(places) <= (90, 360)).all() else None
