"""Refusing a file that is past a limit, by counting through it without parsing or keeping it."""

import re
from contextlib import suppress
from typing import IO

from pointer_tsp.formats import checks, tsplib
from pointer_tsp.formats.tsplib_syntax import is_tsplib
from pointer_tsp.problem.instance import MAX_CITIES, MAX_MATRIX_CITIES
from pointer_tsp.solver.reading import headings, json_input, xml_maps
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.solver.reading.sheet import Sheet
from pointer_tsp.support.errors import InputError

_BLOCK = 1 << 20  # bytes; a file of one block is quick to parse whatever it holds
_MAX_PAIRS = MAX_MATRIX_CITIES * (MAX_MATRIX_CITIES + 1)


def refuse_oversize(file: IO[bytes], size: int, options: ReadOptions) -> None:
    """The file's top tells what it has one of for each city. Leaves the file at its start."""
    if size <= _BLOCK:
        return
    top = file.read(_BLOCK).decode(options.encoding or "utf-8", "ignore").removeprefix("\ufeff")
    strokes = options.kind == "strokes"
    things = "points"
    limit = MAX_CITIES
    spare = 0
    if xml_maps.START.match(top):
        tags = (re.search(rf"<(\w+:)?{tag}\b", top) for tag in ("wpt", "rtept", "trkpt", "Point"))
        mark = next((tag[0] for tag in tags if tag), "")
    elif json_input.START.match(top):
        keys = list(dict.fromkeys(re.findall(r'"([^"]{1,50})"\s*:', top[:20_000])))
        places = headings.coordinates_in(keys)
        strokes = strokes or bool(headings.named_stroke(keys))
        if '"Point"' in top:
            mark = '"Point"'
        elif not places:
            mark = "["
        elif headings.names_pairs(keys):
            mark = ""
        else:
            mark = f'"{keys[places[0]]}"'
        spare = top.count("[", 0, top.find("]")) - 1 if mark == "[" else 0
        if (row := re.search(r"\[\s*\[([^\[\]{]*)", top)) and row[1].count(",") > 3:
            checks.check_size(row[1].count(",") + 1, matrix=True)
    elif is_tsplib(top):
        mark = "" if tsplib.check_dimension(top) else "\n"
        things = "lines"
        spare = 100
    else:
        sheet = Sheet(re.split("\r\n?|\n", top)[:-1][:500] or [top])
        things = "rows of cities"
        mark = "\r" if "\n" not in top else "\n\n" if "\n\n" in top[-2000:] else "\n"
        with suppress(InputError):  # the top does not show the layout; reading on will say why
            header = sheet.header(options.placing)
            strokes = strokes or bool(headings.named_stroke(header.cells))
            spare = sheet.head[header.start].number - 1
            if options.kind == "pairs" or headings.names_pairs(header.cells):
                things = "rows"
                limit = _MAX_PAIRS
        width = max((len(row.cells) for row in sheet.head), default=0)
        if width > MAX_MATRIX_CITIES:
            things = "rows in a matrix"
            limit = MAX_MATRIX_CITIES
            if not spare and not top[0].isdigit():
                spare = 1  # numbers as names along its top
    if strokes:
        things = "strokes"
        limit //= 2
    file.seek(0)
    count = -spare
    sought = mark.encode()
    block = b""
    while mark and (more := file.read(_BLOCK)):
        block = block[len(block) + 1 - len(sought) :] + more  # a mark may lie across the border
        count += block.count(sought)
        if count > limit:
            raise InputError(f"found over {limit:,} {things}, which is the limit")
    file.seek(0)
