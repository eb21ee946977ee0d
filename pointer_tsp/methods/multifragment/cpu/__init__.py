"""The stock network once more, in Numba: an engine for CPUs that needs no TensorFlow.

The TensorFlow code is the definition and has the explanations. Tests hold the two together. Being
a copy, it serves that one class, unchanged: `reason_against` says when it must not be used.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from pointer_tsp.support.parts import imported, name_of
from pointer_tsp.support.sources import without_prose

NETWORK = "methods.multifragment.network:MultiFragment"
_CLASSES = {
    NETWORK,
    "methods.multifragment.network:GraphLayer",
    "layers:FeedForward",
    "layers:Linear",
}
_SOURCES = ("methods/multifragment/network.py", "layers.py")
# The `source_digest` of what was copied. After an edit there, TensorFlow runs the network until
# the same change is made here, the tests of both agree, and this is brought up to date.
COPIED_FROM = "56c7c8371ef77320"


@cache
def source_digest() -> str:
    """It changes with the code, and not with its comments or its layout."""
    sources = (files("pointer_tsp").joinpath(name).read_text("utf-8") for name in _SOURCES)
    return hashlib.sha256("".join(map(without_prose, sources)).encode()).hexdigest()[:16]


def reason_against(network: Any) -> str:
    """Why this engine does not implement a network, its class or the name of that; or ""."""
    builds_one = inspect.isclass(network) or inspect.isroutine(network)
    if isinstance(network, str):
        parts = {network}
    elif builds_one:
        parts = {name_of(network)}
    else:
        parts = {name_of(type(part)) for part in _callables(network)}
    if foreign := parts - _CLASSES:
        name = min(foreign).partition(":")[2]
        return f"it is a copy of the stock network, and does not know {name}"
    if source_digest() != COPIED_FROM:
        return f"it is a copy of the stock network, and {' or '.join(_SOURCES)} was edited since"
    if f"pointer_tsp.{NETWORK.partition(':')[0]}" in sys.modules and _patched():
        return "it is a copy of the stock network, whose classes this program has changed"
    return ""


def _callables(value: Any) -> Iterator[Any]:
    """A module, and all the modules and functions that it holds."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _callables(item)
    elif callable(value):
        yield value
        held = getattr(value, "__dict__", {}) if name_of(type(value)) in _CLASSES else {}
        yield from _callables([item for name, item in held.items() if name[0] != "_"])


def _patched() -> bool:
    """Whether a method of the stock classes was replaced by one from outside the package."""
    members = [member for name in _CLASSES for member in vars(imported(name)).values()]
    return any(not x.__module__.startswith("pointer_tsp.") for x in filter(callable, members))
