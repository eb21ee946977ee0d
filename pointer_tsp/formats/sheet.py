"""Splitting the text of a table into rows of cells, at whichever separator it uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from pointer_tsp.formats.numerals import is_number
from pointer_tsp.support.errors import InputError

HEAD_ROWS = 60  # the layout is judged from this many rows
_HEAD_CELLS = 40  # and from this many cells of each

_SPACE, _GAP = " ", "  "  # any white space; two spaces or more, as between aligned columns
_SEPARATORS = ("\t", ";", "|", ",", _SPACE, _GAP)
_PANDAS_HEADER = ("", "0", "1")  # of an array of points saved with to_csv
_COMMENT = re.compile(r"\s*#(?: |#|[^\d,;\t]*$)")
_DECORATION = r"[|:+][\s|:+]*[-=]{3}[\s|:+=-]*$|[-=]{3}[\s|:+=-]*$|```|(?:EOF|END)\s*$"
_SKIPPED = re.compile(rf"{_COMMENT.pattern}|\s*(?:{_DECORATION})")

Cells = tuple[str, ...]


class Row(NamedTuple):
    number: int  # from 1, as a spreadsheet shows it
    cells: Cells  # without the empty ones at the end


class Sheet:
    """A table's text. Rows are split on demand, since a large matrix would fill the memory."""

    def __init__(self, text: str) -> None:
        self._lines = _without_comments(text.split("\n"))
        self.line_count = sum(1 for line in self._lines if line.strip(" \t,;"))

    @cached_property
    def separator(self) -> str:
        """The separator that gives the most rows of numbers of one length."""
        lines = list(islice(filter(str.strip, self._lines), HEAD_ROWS))
        samples = {separator: _sample(lines, separator) for separator in _SEPARATORS}
        best = max(_SEPARATORS, key=lambda separator: _regular_rows(samples[separator]))
        if not _regular_rows(samples[best]):
            return next((s for s in _SEPARATORS if any(s in line for line in lines)), ",")
        if best == "," and _regular_rows(samples[","]) == _regular_rows(samples[_SPACE]):
            return max((",", _SPACE), key=lambda s: _numeric_text(samples[s]))  # as in 1,5 2,5
        return best

    @cached_property
    def head(self) -> list[Row]:
        return [Row(*row) for row in islice(self.rows(), HEAD_ROWS)]

    @cached_property
    def first_data(self) -> int:
        """The position in `head` of the first row below any title and header."""
        for position, (_, cells) in enumerate(self.head):
            counts_the_rows = cells == (str(self.line_count - position - 1),)
            if cells != _PANDAS_HEADER and not counts_the_rows and self._is_data(cells):
                return position
        return len(self.head)

    def rows(self, start: int = 0) -> Iterator[tuple[int, Cells]]:
        """The rows that are not empty, from position `start`; as plain tuples, for speed."""
        return islice(split_rows(self._lines, self.separator), start, None)

    def _is_data(self, cells: Cells) -> bool:
        """Any number makes a row data, except between spaces, where a title's words are cells."""
        numbers = _count_numbers(cells)
        if self.separator != _SPACE or not numbers:
            return numbers > 0
        words = min(len(cells), _HEAD_CELLS) - numbers
        return numbers > 1 or words <= 1


def _count_numbers(cells: Cells) -> int:
    return sum(map(is_number, cells[:_HEAD_CELLS]))


def _without_comments(lines: list[str]) -> list[str]:
    """Blank comments and rules, but keep a header in a comment, as numpy.savetxt writes it."""
    kept = ["" if _SKIPPED.match(line) else line for line in lines]
    above = next((k for k, line in enumerate(kept) if line.strip()), 0) - 1
    if above >= 0 and _COMMENT.match(lines[above]) and not re.search(r"\d", lines[above]):
        kept[above] = lines[above].lstrip("# ")
    return kept


def split_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, Cells]]:
    number = 0
    try:
        for number, record in enumerate(_records(lines, separator), start=1):
            cells = tuple(map(str.strip, record))
            if cells and not cells[-1]:
                cells = cells[: max((k + 1 for k, cell in enumerate(cells) if cell), default=0)]
            if cells:
                yield number, cells
    except csv.Error as error:
        raise InputError(f"row {number + 1}: {error}; check its quotation marks") from None


def _records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == _GAP:
        return (re.split(r"\s{2,}|\t", line.strip()) for line in lines)
    if separator == _SPACE:
        lines = (" ".join(line.split()) for line in lines)
    else:
        padded_quote = re.compile(f'" +(?=[{separator}]|$)')
        lines = (padded_quote.sub('"', line) if '" ' in line else line for line in lines)
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)


def _sample(lines: list[str], separator: str) -> list[Cells]:
    """The cells of each line, split on its own so that one stray quote spoils only one."""
    rows: list[Cells] = []
    for line in lines:
        with suppress(InputError):
            rows += (cells for _, cells in split_rows([line], separator))
    return rows


def _regular_rows(rows: list[Cells]) -> int:
    widths = Counter(len(cells) for cells in rows if _count_numbers(cells) > 1)
    return max(widths.values(), default=0)


def _numeric_text(rows: list[Cells]) -> int:
    return sum(len(cell) for cells in rows for cell in cells[:_HEAD_CELLS] if is_number(cell))
