"""`kernel`, the decorator of all compiled code, and the folders where Numba caches that code.

Numba compiles a function again only when its own file changes. It misses a change in a function or
a constant from another file, and NUMBA_BOUNDSCHECK. So each module's kernels get a folder that is
named after all of these.
"""

import ast
import atexit
import hashlib
import logging
import os
import pickle
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import event

from pointer_tsp.support.threads import process_settings

STALE_SECONDS = 30 * 24 * 3600  # code compiled from another source is deleted at this age

log = logging.getLogger(__name__)
_notices: dict[Any, tuple[int, str]] = {}  # what to log when a kernel is compiled
_KEPT = logging.INFO, "Compiling for this machine. Only a first run waits for this."
_NOT_KEPT = (
    logging.WARNING,
    "No folder can keep the compiled code, so every run compiles it: set NUMBA_CACHE_DIR.",
)


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function on its first call: `@kernel`, or `@kernel(fastmath=True)`.

    The options are those of `numba.njit`. A kernel releases the GIL and is cached, unless told not.
    """
    if function is None:
        return partial(kernel, **options)
    options = {"nogil": True, "no_cfunc_wrapper": True} | options
    wants_cache = options.pop("cache", True)
    compiled: Any = numba.njit(**options)(function)
    # NUMBA_DISABLE_JIT leaves the function as it is, and one typed at a prompt has no file.
    if not wants_cache or compiled is function or not Path(function.__code__.co_filename).is_file():
        return compiled
    with process_settings:
        folder, kept = _cache_folder(function.__module__)
        if not (folder and _cache_in(folder, compiled)):
            compiled = numba.njit(**options)(function)
            kept = False
    _notices[compiled] = _KEPT if kept else _NOT_KEPT
    return compiled


# For loops that allocate nothing. `_nrt` is private, but no public option turns Numba's reference
# counts off, and with them labelling 100 cities takes 12 ms in place of 8.
inner_loop = kernel(_nrt=False)


def _cache_in(folder: Path, compiled: Any) -> bool:
    """Whether Numba took the folder. It reads the setting now, so a host program's is put back."""
    settings: Any = numba.config
    before = settings.CACHE_DIR
    settings.CACHE_DIR = str(folder)
    try:
        compiled.enable_caching()
    except RuntimeError:  # it found no folder
        return False
    finally:
        settings.CACHE_DIR = before
    return Path(compiled.stats.cache_path).is_relative_to(folder)


@cache
def _cache_folder(module: str) -> tuple[Path | None, bool]:
    """Where a module's compiled code goes, and whether that outlasts the process."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    root = Path(chosen or platformdirs.user_cache_dir(), "pointer_tsp")
    folder = root / f"{module}-{_digest_of_inputs(module)}"
    if chosen or root.is_absolute():  # or there is no home folder
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder) as probe:
                probe.write(b"the disk is not full")
            _delete_cut_off(folder)
            _delete_stale(folder, module)
            return folder.absolute(), True
    # Numba does not read a folder that it cannot write to, as in a read-only image: give it a copy.
    try:
        scratch = Path(tempfile.mkdtemp(prefix="pointer_tsp-"))
    except OSError:
        return None, False
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    with suppress(OSError):
        for path in folder.glob("*/*.nb[ic]"):
            (scratch / path.parent.name).mkdir(exist_ok=True)
            shutil.copyfile(path, scratch / path.relative_to(folder))
    _delete_cut_off(scratch)
    return scratch, False


def _delete_cut_off(folder: Path) -> None:
    """A power cut can leave half a file, on which Numba would fail in every later run."""
    for path in folder.glob("*/*.nb[ic]"):
        with suppress(FileNotFoundError):
            if not path.read_bytes().endswith(pickle.STOP):
                path.unlink()


def _delete_stale(folder: Path, module: str) -> None:
    for other in folder.parent.glob(f"{module}-*"):
        with suppress(OSError):
            if other != folder and time.time() - other.stat().st_mtime > STALE_SECONDS:
                shutil.rmtree(other)


def _digest_of_inputs(module: str) -> str:
    """Changes with the module's source, and with that of all it imports from its own package."""
    sources = {__name__: _read_module(__name__)[0]}
    waiting = [module]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name], imported = _read_module(name)
            waiting += imported
    versions = numba.__version__, llvmlite.__version__, np.__version__
    checks = os.environ.get("NUMBA_BOUNDSCHECK"), vars(numba.config)["BOUNDSCHECK"]
    return _digest(repr((sorted(sources.items()), versions, checks)).encode())


@cache
def _read_module(name: str) -> tuple[str, list[str]]:
    """A digest of a loaded module's source, and the modules of its package that it imports."""
    module = sys.modules[name]
    try:
        source = Path(module.__file__ or "").read_bytes()
    except (AttributeError, OSError):  # it may differ in every run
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
    return _digest(source), [other for other in names if other.partition(".")[0] == package]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class _ExplainTheWait(event.Listener):
    """Numba announces each function that it compiles, and none that it finds in its cache."""

    def on_start(self, event: Any) -> None:
        if notice := _notices.get(event.data["dispatcher"]):
            _say_once(*notice)

    def on_end(self, event: Any) -> None:
        pass


@cache
def _say_once(level: int, message: str) -> None:
    log.log(level, message)


event.register("numba:compile", _ExplainTheWait())
