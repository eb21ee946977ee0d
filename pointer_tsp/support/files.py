"""Writing a file so that a reader sees the old one or the new one, never half of either."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import about


@contextmanager
def atomic_write(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` if the block ends without an error.

    If `durable`, the content is on the disk by then, and so outlasts a power cut. A file that
    is replaced keeps its permissions.
    """
    path = path.resolve()  # write through a link, not over it
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with scratch.open("wb") as file:
            with suppress(FileNotFoundError):
                _take_permissions(path, scratch)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _take_permissions(old: Path, new: Path) -> None:
    status = old.stat()
    for owner in (-1, status.st_uid) if hasattr(os, "chown") else ():
        with suppress(OSError):  # only root can give a file away
            os.chown(new, owner, status.st_gid)
    shutil.copymode(old, new)


def check_writable(path: Path | str, inputs: Sequence[Path]) -> None:
    """Refuse a folder, a place that cannot be written to, and any of the `inputs` by any name."""
    with about(path):
        target = Path(os.path.realpath(path))
        if target.is_symlink():
            raise InputError("this link leads back to itself")
        if target.exists():
            if not target.is_file():
                raise InputError(f"this is {'a folder' if target.is_dir() else 'not a plain file'}")
            if any(Path(source).exists() and target.samefile(source) for source in inputs):
                raise InputError("this is an input, and an output never replaces one")
            if not os.access(target, os.W_OK):
                raise InputError("the file is read-only")
        folder = next(parent for parent in target.parents if parent.exists())
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"cannot write in {folder}")


def check_extension(path: Path, known: Collection[str]) -> None:
    if path.suffix.lower() not in known:
        raise InputError(f"{path}: the extension sets the format; use one of {', '.join(known)}")
