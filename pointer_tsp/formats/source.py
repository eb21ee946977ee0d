"""Opening a user's file, and saying which file an error is about."""

import io
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from pointer_tsp.support.errors import InputError

STANDARD_INPUT = "-"
MAX_BYTES = 2**30  # of one instance's file, unpacked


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
        if sys.stdin is None:
            raise InputError("it is closed")
        yield _spooled(sys.stdin.buffer)
        return
    if path.is_char_device():
        raise InputError("this is a device, not a file")
    with path.open("rb") as file:
        yield file if file.seekable() else _spooled(file)


def _spooled(pipe: IO[bytes]) -> IO[bytes]:
    kept = io.BytesIO()
    while block := pipe.read(1 << 20):
        kept.write(block)
        check_bytes(kept.tell())
    kept.seek(0)
    return kept


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the file holds over {MAX_BYTES:,} bytes, which is the limit")


def start_and_size(file: IO[bytes], count: int = 8) -> tuple[bytes, int]:
    """The first bytes, which tell a binary format, and the size. Leaves the file at its start."""
    start = file.read(count)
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


def as_cell(value: object) -> str:
    """A value from JSON or a workbook as the text of a table's cell."""
    if value is None:
        return ""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
    # JSON can hold half of a character, which no output could.
    return text if text.isascii() else text.encode(errors="replace").decode()


def printable(name: object) -> str:
    """One line, without the control characters that XML forbids."""
    return "".join(c if c.isprintable() else " " for c in str(name))


def quoted(value: object) -> str:
    """A piece of the user's input, short and on one line, for a message."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(values: Sequence[Any], spell: Callable[[Any], str] = quoted, most: int = 8) -> str:
    """The first few values for a message, as in 'a', 'b' and 3 more."""
    words = [spell(value) for value in values[:most]]
    if len(values) > most:
        words.append(f"{len(values) - most:,} more")
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
