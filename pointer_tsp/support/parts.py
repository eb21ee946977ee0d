"""Finding parts of this package by name, so that a slow import waits until it is needed."""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules, resolve_name
from types import ModuleType
from typing import Any

Part = str | Callable[..., Any]  # a callable, or "module:name" of one inside this package


def imported(part: Part) -> Any:
    return resolve_name(f"pointer_tsp.{part}") if isinstance(part, str) else part


def name_of(kind: type) -> str:
    """A class, as a `Part` would name it."""
    return f"{kind.__module__.removeprefix('pointer_tsp.')}:{kind.__qualname__}"


def modules_in(package: str) -> list[ModuleType]:
    """All that the folder holds, so that adding a file there is all it takes to add a part."""
    found = iter_modules(import_module(package).__path__, f"{package}.")
    return [import_module(module.name) for module in found]
