"""Opening a user's file, and saying which file an error is about."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pointer_tsp.support.errors import InputError

STANDARD_INPUT = "-"


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Begin each input error with `subject`, so that a parser need not know what it reads."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
    except OSError as error:
        raise InputError(f"{subject}: {error.strerror or error}") from None


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """Open a file or standard input, so that one can seek in it even if it is a pipe."""
    if str(path) == STANDARD_INPUT:
        yield io.BytesIO(sys.stdin.buffer.read())
        return
    if path.is_char_device():
        raise InputError("this is a device, not a file")
    with path.open("rb") as file:
        yield file if file.seekable() else io.BytesIO(file.read())


def start_and_size(file: IO[bytes]) -> tuple[bytes, int]:
    """The first bytes, which tell a binary format, and the size. Leaves the file at its start."""
    start = file.read(8)
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return start, size


def decode(content: bytes) -> str:
    """The text of a UTF-8 file, with every kind of line ending as one line feed."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise InputError("this is not UTF-8 text: save it as UTF-8 (in a spreadsheet, CSV UTF-8)")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def quoted(value: object) -> str:
    """A piece of the user's input, short and on one line, for a message."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")
