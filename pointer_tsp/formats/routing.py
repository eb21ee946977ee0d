"""A routing server's reply with the roads between all stops, as from OSRM's `table` service."""

from dataclasses import replace
from typing import Any

import numpy as np

from pointer_tsp.formats import array
from pointer_tsp.formats.costs import choose_cost
from pointer_tsp.formats.source import about, as_cell
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.instance import Instance
from pointer_tsp.support.errors import InputError

COSTS = ("durations", "times", "distances", "weights")


def costs_in(reply: dict[str, Any]) -> list[str]:
    return [key for key in COSTS if isinstance(reply.get(key), list)]


def read_reply(reply: dict[str, Any], name: str, kind: str, cost: str) -> Instance:
    if kind not in ("auto", "matrix"):
        raise InputError(f"--input_kind {kind} does not apply to a routing server's reply")
    warnings: list[str] = []
    key = choose_cost(costs_in(reply), cost, warnings)
    with about(key):
        instance = array.from_array(reply[key], "matrix", name)
    sources, targets = (_locations(reply.get(side)) for side in ("sources", "destinations"))
    if sources is not None and targets is not None and not np.array_equal(sources, targets):
        raise InputError("the sources are not the destinations: ask for all stops to all stops")
    locations = targets if sources is None else sources
    if locations is not None and len(locations) != instance.size:
        raise InputError(f"found {len(locations)} locations, but {key} for {instance.size} stops")
    stops = reply.get("sources") or reply.get("destinations") if locations is not None else ()
    names = [as_cell(stop.get("name")) for stop in stops or ()]
    assert instance.account
    account = replace(
        instance.account,
        format="routing server's reply",
        columns={"cost": key},
        ignored=[other for other in costs_in(reply) if other != key],
        warnings=tuple(warnings),
    )
    aliases = (names,) if any(names) else ()
    return replace(instance, account=account, locations=locations, aliases=aliases)


def _locations(stops: Any) -> Floats | None:
    """The stops' latitudes and longitudes, if the reply has them all."""
    try:
        places = np.array([stop["location"] for stop in stops], np.float64)
    except (TypeError, KeyError, ValueError, OverflowError):
        return None
    if places.shape[1:] != (2,) or not (np.abs(places) <= (360, 90)).all():
        return None
    return np.ascontiguousarray(places[:, ::-1])
