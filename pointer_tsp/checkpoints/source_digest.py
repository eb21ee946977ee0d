"""A digest of a network's source, which changes with its code and not with its comments."""

import ast
import dis
import inspect
import sys
import sysconfig
import textwrap
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType
from typing import Any

from pointer_tsp.checkpoints.cache import digest
from pointer_tsp.methods.protocols import ModelSpec
from pointer_tsp.methods.registry import MODELS
from pointer_tsp.support.sources import without_prose

LAYERS = "pointer_tsp.layers"
LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


def source_digest(spec: ModelSpec) -> str | None:
    """None if some source cannot be read, as that of a class that was typed at a prompt."""
    stock = MODELS[spec.variant_of].network if spec.variant_of else spec.network
    module = f"pointer_tsp.{stock.partition(':')[0]}" if isinstance(stock, str) else LAYERS
    try:
        own = [] if isinstance(spec.network, str) else _own_sources(spec.network)
    except (OSError, SyntaxError):
        return None
    return digest(*_stock_sources(module), *sorted(own))


@cache
def _stock_sources(module: str) -> list[str]:
    """One of our modules, with the TensorFlow code that it imports from its folder or layers.py."""
    spec = find_spec(module)
    assert spec and spec.origin
    text = Path(spec.origin).read_text("utf-8")
    if "import tensorflow" not in text:
        return []
    sources = [without_prose(text)]
    folder = module.rpartition(".")[0]
    for statement in ast.parse(text).body:
        if not isinstance(statement, ast.ImportFrom) or not statement.module:
            continue
        if statement.module == LAYERS or statement.module.rpartition(".")[0] == folder:
            sources += _stock_sources(statement.module)
    return sources


def _own_sources(network: Any) -> list[str]:
    """A registered network's methods, and the user's code and constants that those name.

    The rest of the user's file does not count, so adding another model to it changes nothing.
    """
    sources = []
    seen = set()
    waiting = [("network", network)]
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, int | float | str) and not name.startswith("__"):
            sources.append(f"{name} = {value!r}")
        elif isinstance(value, property):
            waiting.append((name, value.fget))
        elif inspect.isfunction(inner := getattr(value, "__wrapped__", None)):  # it is decorated
            waiting.append((name, inner))
        elif _is_the_users(value, network) and value not in seen:
            seen.add(value)
            if inspect.isclass(value):
                waiting += vars(value).items()
                waiting += [("base", base) for base in value.__bases__]
            else:
                sources.append(_source_of(value))
                waiting += _named_by(value)
    return sources


def _is_the_users(value: Any, network: Any) -> bool:
    """Whether it is a class or a function from the network's own package, or from no library."""
    if inspect.isfunction(value):
        if value.__code__.co_filename == "<string>":  # generated, as a dataclass's __init__ is
            return False
    elif not inspect.isclass(value):
        return False
    package = str(value.__module__).partition(".")[0]
    if package == "pointer_tsp" or package in sys.stdlib_module_names:
        return False
    file = Path(getattr(sys.modules.get(value.__module__), "__file__", None) or "")
    installed = any(map(file.is_relative_to, LIBRARIES))
    return not installed or package == network.__module__.partition(".")[0]


def _named_by(function: Any) -> list[tuple[str, Any]]:
    """Its global names and its enclosing function's, with their values; and any `module.name`."""
    named = list(inspect.getclosurevars(function).nonlocals.items())
    attributes = []
    for instruction in _instructions(function.__code__):
        name = instruction.argval
        if instruction.opname == "LOAD_GLOBAL" and name in function.__globals__:
            named.append((name, function.__globals__[name]))
        elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            attributes.append(name)
    for module in [value for _, value in named if inspect.ismodule(value)]:
        members = vars(module)
        named += [(name, members[name]) for name in attributes if callable(members.get(name))]
    return list(dict(named).items())


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in filter(inspect.iscode, code.co_consts):  # such as a comprehension
        yield from _instructions(inner)


@cache
def _source_of(function: Any) -> str:
    """Read once, as the file may be edited while the function stays what it was."""
    return without_prose(textwrap.dedent(inspect.getsource(function)))
