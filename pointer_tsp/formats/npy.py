"""NumPy's .npy and .npz files. Nothing is unpickled."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import about

NPY_MAGIC = np.lib.format.MAGIC_PREFIX
NPZ_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
PICKLE_MAGIC = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_DAMAGE = (ValueError, TypeError, SyntaxError, TokenError, EOFError, OverflowError, RuntimeError)


def refuse_pickle(path: Path, start: bytes) -> None:
    if start.startswith(PICKLE_MAGIC) or path.suffix.lower() in (".pkl", ".pickle"):
        raise _pickled(f"pickle.load(open({str(path)!r}, 'rb'))")


def read_npy(file: IO[bytes], path: Path) -> np.ndarray:
    """A file on disk is mapped, so its shape can be refused before any data is read."""
    with _explained(path):
        on_disk = isinstance(file, io.BufferedReader)
        return _numbers(np.load(path, "c") if on_disk else np.load(file))


def read_npz(
    file: IO[bytes], path: Path, keys: Collection[str]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """The arrays among `keys` that the archive holds, and the names of all that it holds."""
    with _explained(path):
        archive = np.load(file)
    arrays = {}
    for key in [key for key in keys if key in archive]:
        with about(key), _explained(path, f"[{key!r}]"):
            arrays[key] = _numbers(archive[key])
    return arrays, archive.files


def _numbers(loaded: object) -> np.ndarray:
    array = np.asarray(loaded)
    if array.dtype.kind not in "fiu":
        raise InputError(f"found an array of {array.dtype}; wanted real numbers")
    return np.asarray(array, array.dtype.newbyteorder("="))


@contextmanager
def _explained(path: Path, member: str = "") -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*_DAMAGE, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        if re.search("object arrays|python objects", str(error), re.IGNORECASE):
            load = f"numpy.load({str(path)!r}, allow_pickle=True){member}.tolist()"
            raise _pickled(load) from None
        raise InputError("the file is cut off or damaged") from None


def _pickled(load: str) -> InputError:
    script = f"import numpy, pickle; numpy.save('converted.npy', numpy.array({load}, float))"
    return InputError(
        "this is a pickle, and loading one can run code. If you trust it, convert it: "
        f'python -c "{script}"'
    )
