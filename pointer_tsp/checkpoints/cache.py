"""Labelled instances on disk, under a name made from everything that defines them."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from pointer_tsp.formats.sets import read_set, write_set
from pointer_tsp.problem.groups import Group
from pointer_tsp.support.errors import InputError

log = logging.getLogger(__name__)


def digest(*parts: object) -> str:
    """A name that changes if any part does. Arrays count by their content."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(np.ascontiguousarray(part).data)
            part = (part.shape, part.dtype.str)
        state.update(f"{part!r};".encode())
    return state.hexdigest()[:24]


def cached(path: Path, make: Callable[[], list[Group]], write: bool = True) -> list[Group]:
    """Read the set at `path`, or make it and try to store it. A damaged file is made again."""
    if path.exists():
        with suppress(InputError):
            return read_set(path)
    groups = make()
    if write:
        try:
            write_set(path, groups)
        except (OSError, InputError) as error:
            log.warning("Not cached: %s", error)
    return groups
