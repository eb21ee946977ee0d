"""Refusing a file that is past a limit, by counting through it without parsing or keeping it."""

import re
from collections.abc import Iterator
from typing import IO

from pointer_tsp.formats import checks, pairs, table, tsplib
from pointer_tsp.formats.json_input import is_json
from pointer_tsp.formats.sheet import Sheet
from pointer_tsp.formats.tsplib_syntax import is_tsplib
from pointer_tsp.formats.xml_input import is_xml
from pointer_tsp.problem.instance import MAX_CITIES, MAX_MATRIX_CITIES
from pointer_tsp.support.errors import InputError

_BLOCK = 1 << 20  # bytes; a file of one block is quick to parse whatever it holds
_LINE_WITH_DIGITS = re.compile(rb"\n[^\d\n#]*\d")
_FIRST_ROW = re.compile(r'(?:^|"(?:durations|times|distances)"\s*:)\s*\[\s*\[([^\[\]]*)')


def refuse_oversize(file: IO[bytes], size: int, chosen: dict[str, str], kind: str) -> None:
    """Leaves the file at its start."""
    if size <= _BLOCK:
        return
    start = next(_blocks(file))
    if is_xml(start):
        _check_count(max(_count(file, b"<wpt "), _count(file, b"<Point>")), "points")
    elif is_json(text := start.decode("utf-8-sig", "ignore")):
        if (row := _FIRST_ROW.search(text)) and row[1].count(",") >= MAX_MATRIX_CITIES:
            checks.check_size(row[1].count(",") + 1, matrix=True)
        _check_count(_count(file, b'"Point"'), "points")
    elif not is_tsplib(text):
        _check_table(file, Sheet(text[: text.rfind("\n")].replace("\r", "")), chosen, kind)
    elif not tsplib.check_dimension(text):
        _check_count(_count(file, b"\n") - text.count("\n", 0, 2000), "lines")
    file.seek(0)


def _check_table(file: IO[bytes], top: Sheet, chosen: dict[str, str], kind: str) -> None:
    try:
        header, _, start = table.find_header(top, chosen)
    except InputError:  # the top does not show the layout; reading on will say why
        return
    width, lines = max(len(row.cells) for row in top.head), _count(file, b"\n")
    if width <= MAX_MATRIX_CITIES and lines < MAX_CITIES:
        return
    if kind == "pairs" or "origin" in chosen or pairs.names_pairs(header):
        _check_count(lines - start, "rows", MAX_MATRIX_CITIES * (MAX_MATRIX_CITIES + 1))
        return
    rows = sum(len(_LINE_WITH_DIGITS.findall(b"\n" + block)) for block in _blocks(file))
    rows -= sum(bool(re.search(r"\d", "".join(row.cells))) for row in top.head[:start])
    _check_count(rows, "rows of cities")
    if kind in ("auto", "matrix") and not chosen:
        numbered = not header and not top.head[start].cells[0][:1].isdigit()  # along its top
        checks.check_size(max(1, min(width, rows - numbered)), matrix=True)


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    """The file in blocks of whole lines, unless those are very long."""
    file.seek(0)
    while block := file.read(_BLOCK) + file.readline(_BLOCK):
        yield block if b"\n" in block else block.replace(b"\r", b"\n")


def _count(file: IO[bytes], mark: bytes) -> int:
    return sum(block.count(mark) for block in _blocks(file))


def _check_count(count: int, things: str, limit: int = MAX_CITIES) -> None:
    if count > limit:
        raise InputError(f"found {count:,} {things}; the limit is {limit:,}")
