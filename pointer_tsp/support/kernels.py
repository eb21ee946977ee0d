"""`kernel`, the decorator of all compiled code, and the cache that keeps that code between runs.

Numba's own cache misses a change in a function that a kernel calls from another file, fails where
no folder is writable, and crashes on a damaged file. This one has a file for each compiled
function, named after everything that went into it, and leaves Numba's settings as they are.
"""

import ast
import hashlib
import logging
import os
import pickle
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from pointer_tsp.support.files import atomic_write

STALE_SECONDS = 30 * 24 * 3600  # code compiled from another source is deleted at this age
_CHECKSUM_BYTES = 32

log = logging.getLogger(__name__)


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function on its first call: `@kernel`, or `@kernel(fastmath=True)`.

    The options are those of `numba.njit`. A kernel releases the GIL and is cached, unless told not.
    """
    if function is None:
        return partial(kernel, **options)
    options = {"nogil": True, "no_cfunc_wrapper": True} | options
    cached = options.pop("cache", True)
    compiled: Any = numba.njit(**options)(function)
    if cached and compiled is not function:  # NUMBA_DISABLE_JIT leaves the function as it is
        compiled._cache = _KernelCache(function, options)
    return compiled


# For loops that allocate nothing: without Numba's reference counts they run much faster.
inner_loop = kernel(_nrt=False)


def cache_folders(writing: bool = False) -> Iterator[Path]:
    """Where compiled code is looked for. It is written to the first that allows it."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "pointer_tsp")
    else:
        yield Path(__file__).parents[1] / "__pycache__" / "kernels"
        with suppress(RuntimeError):  # there is no home folder
            yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pointer_tsp")
    if hasattr(os, "getuid"):
        with suppress(OSError):
            folder = Path(tempfile.gettempdir(), f"pointer_tsp-{os.getuid()}")
            # Code from the cache is run, so nobody else may be able to put any there.
            if writing:
                folder.mkdir(mode=0o700, exist_ok=True)
            status = folder.lstat()
            if status.st_uid == os.getuid() and not status.st_mode & 0o077:
                yield folder


class _KernelCache(NullCache):
    """What a Numba dispatcher asks for compiled code, and hands new code to."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        self._source = _source_digest(function.__module__)  # now, as the files may change later
        self._function, self._options = function, options

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        target_context.refresh()
        name = self._file_name(sig, target_context.codegen())
        for folder in cache_folders():
            with suppress(OSError):
                content = (folder / name).read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if hashlib.sha256(payload).digest() == checksum:
                    return CompileResult._rebuild(target_context, *pickle.loads(payload))
        _say_once(logging.INFO, "Compiling for this machine. Only a first run waits for this.")
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # it holds addresses that only this process has
            return
        name, payload = self._file_name(sig, cres.codegen), dumps(cres._reduce())
        for folder in cache_folders(writing=True):
            with suppress(OSError):
                with atomic_write(folder / name, durable=False) as file:
                    file.write(hashlib.sha256(payload).digest() + payload)
                self._delete_stale(folder)
                return
        _say_once(
            logging.WARNING,
            "No folder can keep the compiled code, so every run compiles it: set NUMBA_CACHE_DIR.",
        )

    def _file_name(self, signature: Any, codegen: Any) -> str:
        function = self._function
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        options = {k: sorted(v) if isinstance(v, set) else v for k, v in self._options.items()}
        variant = _digest(
            (function.__qualname__, function.__code__.co_firstlineno, closure and dumps(closure)),
            (str(signature), sorted(options.items())),
            (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__),
            (codegen.magic_tuple(), os.environ.get("NUMBA_BOUNDSCHECK")),
        )
        return f"{self._name}-{self._source}-{variant}.bin"

    def _delete_stale(self, folder: Path) -> None:
        for path in folder.glob(f"{self._name}-*.bin"):
            with suppress(OSError):
                old = time.time() - path.stat().st_mtime > STALE_SECONDS
                if old and self._source not in path.name:
                    path.unlink()


@cache
def _source_digest(module: str) -> str:
    """Changes with the module's source, and with that of all it imports from its own package."""
    digests, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in digests:
            digests[name], imported = _read_module(name)
            waiting += imported
    return _digest(sorted(digests.items()))


@cache
def _read_module(name: str) -> tuple[str, list[str]]:
    """A digest of a loaded module's source, and the modules of its package that it imports."""
    module = sys.modules[name]
    try:
        source = Path(module.__file__ or "").read_bytes()
    except (AttributeError, OSError):  # typed at a prompt: it may differ in every run
        return os.urandom(16).hex(), []
    names = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            base = resolve_name(
                "." * statement.level + (statement.module or ""), module.__package__
            )
            parts = [f"{base}.{alias.name}" for alias in statement.names]
            names += [part if part in sys.modules else base for part in parts]
    package = name.partition(".")[0]
    own = [other for other in names if other.partition(".")[0] == package and other != __name__]
    return _digest(source), own


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def _say_once(level: int, message: str) -> None:
    log.log(level, message)
