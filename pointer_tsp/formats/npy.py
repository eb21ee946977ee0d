"""NumPy's .npy and .npz files. Headers are checked before data is read; nothing is unpickled."""

import math
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy_format

from pointer_tsp.formats.source import about
from pointer_tsp.support.errors import InputError

NPY_MAGIC = npy_format.MAGIC_PREFIX
NPZ_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
PICKLE_MAGIC = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")

Shape = tuple[int, ...]


def refuse_pickle(path: Path, start: bytes) -> None:
    if start.startswith(PICKLE_MAGIC) or path.suffix.lower() in (".pkl", ".pickle"):
        raise _pickled(f"pickle.load(open({str(path)!r}, 'rb'))")


def read_npy(
    file: IO[bytes],
    size: int,
    path: Path,
    check_shape: Callable[[Shape], object] | None = None,
    key: str | None = None,
) -> np.ndarray:
    """Read the array of numbers in `file`, of `size` bytes: `path` itself, or its member `key`."""
    shape, dtype = _read_header(file)
    if dtype.hasobject:
        member = f"[{key!r}]" if key else ""
        raise _pickled(f"numpy.load({str(path)!r}, allow_pickle=True){member}.tolist()")
    if dtype.kind not in "fiu":
        raise InputError(f"found an array of {dtype}; wanted real numbers")
    if check_shape:
        check_shape(shape)
    found, wanted = size - file.tell(), math.prod(shape) * dtype.itemsize
    if found < wanted:
        raise InputError(
            f"the file is cut off: found {found:,} bytes of data; shape {shape} wants {wanted:,}"
        )
    file.seek(0)
    try:
        array = npy_format.read_array(file, allow_pickle=False)
    except (ValueError, OverflowError, MemoryError) as error:
        raise InputError(f"cannot read an array of shape {shape}: {error}") from None
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def read_npz(
    file: IO[bytes], path: Path, keys: Collection[str]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """The arrays among `keys` that the archive holds, and the names of all that it holds."""
    arrays = {}
    try:
        with zipfile.ZipFile(file) as archive:
            members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
            for key, info in members.items():
                if key in keys:
                    with about(key), archive.open(info) as member:
                        arrays[key] = read_npy(member, info.file_size, path, key=key)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError):
        raise InputError("the archive is cut off or damaged") from None
    return arrays, list(members)


def _read_header(file: IO[bytes]) -> tuple[Shape, np.dtype]:
    try:
        if npy_format.read_magic(file) == (1, 0):
            shape, _, dtype = npy_format.read_array_header_1_0(file)
        else:
            shape, _, dtype = npy_format.read_array_header_2_0(file)
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise InputError("the .npy header is cut off or damaged") from None
    return shape, dtype


def _pickled(load: str) -> InputError:
    script = f"import numpy, pickle; numpy.save('converted.npy', numpy.array({load}, float))"
    return InputError(
        "this is a pickle, and loading one can run code. If you trust it, convert it: "
        f'python -c "{script}"'
    )
