"""A user's file as bytes, and as text."""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from pointer_tsp.problem.instance import Dialect
from pointer_tsp.support.errors import InputError

STANDARD_INPUT = "-"
MAX_BYTES = 2**30  # of one instance's file, unpacked


def name_of(source: object) -> str:
    return "standard input" if str(source) == STANDARD_INPUT else str(source)


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """Open a file or standard input, so that one can seek in it even if it is a pipe."""
    piped = str(path) == STANDARD_INPUT
    if sys.stdin is None if piped else path.is_char_device():
        raise InputError("it is closed" if piped else "this is a device, not a file")
    with ExitStack() as stack:
        file: IO[bytes] = sys.stdin.buffer if piped else stack.enter_context(path.open("rb"))
        if piped or not file.seekable():
            pipe = file
            file = stack.enter_context(SpooledTemporaryFile(1 << 26))
            while block := pipe.read(1 << 20):
                file.write(block)
                check_bytes(file.tell())
            file.seek(0)
        yield file


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the file holds over {MAX_BYTES:,} bytes, which is the limit")


def start_and_size(file: IO[bytes], count: int = 8) -> tuple[bytes, int]:
    """The first bytes, which tell a binary format, and the size. Leaves the file at its start."""
    start = file.read(count)
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return start, size


def decode(content: bytes, encoding: str = "") -> tuple[str, Dialect]:
    """The text, with every kind of line ending as one line feed, and how to write the like."""
    try:
        text = content.decode(encoding or "utf-8")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"this is not {encoding or 'UTF-8'} text: give its encoding, as in --encoding cp1252 "
            "for Excel's CSV in western Europe or America, or --encoding utf-16"
        )
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    newline = "\r\n" if "\r\n" in text else "\n"
    dialect = Dialect(encoding=encoding or "utf-8", bom=bom, newline=newline)
    return text.removeprefix(bom).replace("\r\n", "\n").replace("\r", "\n"), dialect
