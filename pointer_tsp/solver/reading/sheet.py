"""Splitting the text of a table into rows of cells, at whichever separator it uses.

No row is lost here. One that is empty, or looks like a comment or a rule, is only marked so; the
reader of the table then takes it if it fits, and accounts for it if not.
"""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from pointer_tsp.formats import checks
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.read_report import Skipped
from pointer_tsp.solver.reading import wkt
from pointer_tsp.solver.reading.headings import heads, named_ends, names_coordinates
from pointer_tsp.solver.reading.numerals import TWO_NUMBERS, is_number
from pointer_tsp.support.errors import InputError

HEAD_ROWS = 60  # the layout is judged from this many rows
_HEAD_CELLS = 40  # and from this many cells of each

SPACE = " "  # any white space
_GAP = "  "  # two spaces or more, as between aligned columns
_SEPARATORS = ("\t", ";", "|", ",", SPACE, _GAP)
_PANDAS_HEADER = ("", "0", "1")  # of an array of points saved with to_csv
_MARKUP = re.compile(
    r"\s*(?:(?P<comment>#(?: |#|[^\d,;\t]*$))"
    r"|(?P<rule>(?:[|:+][\s|:+]*)?[-=]{3}[\s|:+=-]*$|```)"
    r"|(?P<end>(?:EOF|END)\s*$))"
)
_EMPTY = "empty"
_HIDDEN = "hidden"
_REASONS = {"comment": "a comment", "rule": "a rule", "end": "a mark of the end"}

Cells = tuple[str, ...]
Numbers = Sequence[int]  # of rows


class Row(NamedTuple):
    number: int  # from 1, as a spreadsheet shows it
    cells: Cells  # without the empty ones at the end


class Header(NamedTuple):
    cells: Cells  # none if the table has no header
    row: int | None
    start: int  # the position among the sheet's plain rows of the first one below it


class Sheet:
    """A table's text. Rows are split on demand, since a large matrix would fill the memory.

    With `hashes`, a line that begins like a comment but holds numbers counts as a plain row.
    """

    def __init__(
        self, lines: list[str], separator: str = "", hidden: Numbers = (), hashes: bool = False
    ) -> None:
        self._lines = lines
        self._separator = separator
        self._hidden = hidden
        while self._lines and _is_blank(self._lines[-1]):
            self._lines.pop()
        self._marks: dict[int, str] = {}
        for position, line in enumerate(self._lines):
            match = _MARKUP.match(line)
            if match and not (hashes and _count_numbers(_words(line)) > 1):
                self._marks[position] = _REASONS[str(match.lastgroup)]
        self._marks |= {number - 1: _HIDDEN for number in hidden}
        self._uncomment_header()
        self.line_count = len(self._lines) - len(self._marks) - sum(map(_is_blank, self._lines))

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], hidden: Numbers = ()) -> "Sheet":
        """Of rows that are split already, some of whose numbers may be `hidden`."""
        return cls([joined(row, "\t") for row in rows], "\t", hidden)

    def split_at(self, separator: str) -> "Sheet":
        return Sheet(self._lines, separator, self._hidden)

    def with_hashes(self) -> "Sheet | None":
        """The same text read with `hashes`, if that makes a difference."""
        if not any(_count_numbers(_words(self._lines[position])) > 1 for position in self._marks):
            return None
        return Sheet(self._lines, self._separator, self._hidden, hashes=True)

    @cached_property
    def separator(self) -> str:
        """The one under which a header names the columns, or most rows of numbers are alike."""
        if self._separator:
            return self._separator
        lines = [re.sub(wkt.SRID, "", line) for _, line in islice(self._plain_lines(), HEAD_ROWS)]
        samples = {separator: _sample(lines, separator) for separator in _SEPARATORS}
        merit = {s: (_has_header(rows), _regular_rows(rows)) for s, rows in samples.items()}
        best = max(_SEPARATORS, key=merit.__getitem__)
        if not any(merit[best]):
            return next((s for s in _SEPARATORS if any(s in line for line in lines)), ",")
        if best == "," and merit[","] == merit[SPACE] and not merit[","][0]:
            return max((",", SPACE), key=lambda s: _numeric_text(samples[s]))  # as in 1,5 2,5
        return best

    @cached_property
    def head(self) -> list[Row]:
        return [Row(*row) for row in islice(self.rows(), HEAD_ROWS)]

    @cached_property
    def first_data(self) -> int:
        """The position in `head` of the first row below any title and header."""
        for position, (_, cells) in enumerate(self.head):
            below = [row.cells[0] for row in self.head[position + 1 : position + 2]]
            from_pandas = cells == _PANDAS_HEADER and below == ["0"]
            count = str(self.line_count - position - 1)
            square = [len(row.cells) > 2 for row in self.head[position + 1 : position + 2]]
            counts_the_rows = cells == (count,) or (cells == (count, count) and any(square))
            if not from_pandas and not counts_the_rows and self._is_data(cells):
                return position
        return len(self.head)

    def header(self, chosen: Mapping[str, str]) -> Header:
        """The row that names the columns, or else the row of words just above the numbers."""
        head = [row.cells for row in self.head]
        start = self.first_data
        wordy = [k for k, cells in enumerate(head) if not any(map(is_number, cells))]
        named = [
            k
            for k, cells in enumerate(head)
            if k <= start or k in wordy
            if names_coordinates(cells, chosen.values()) or named_ends(cells)
        ]
        borne_out = [k for k in named if heads(head[k], head[k + 1 : k + 4])]
        # A title, too, may speak of x and y, and may hold numbers.
        found = [k for k in named if k < start][-1:] or [k for k in named if k in wordy]
        found = found or borne_out
        if found and (found[0] >= start - 1 or found[0] in borne_out or len(head[start - 1]) == 1):
            return Header(head[found[0]], self.head[found[0]].number, found[0] + 1)
        if start == len(head):
            raise InputError(
                "found no cities: no row holds numbers. Wanted coordinates or distances; "
                "addresses need a latitude and a longitude first, or --matrix"
            )
        above = head[start - 1] if start else ()
        width = len(head[start])
        if len(above) == width if self.separator == SPACE or width == 1 else len(above) > 1:
            return Header(above, self.head[start - 1].number, start)
        return Header((), None, start)

    def sample(self, header: Header) -> list[Cells]:
        """The first rows below the header."""
        rows = [row.cells for row in self.head[header.start :] if row.cells != header.cells]
        checks.check_size(len(rows))
        return rows

    def rows(self, start: int = 0) -> Iterator[tuple[int, Cells]]:
        """The plain rows, from position `start`; as plain tuples, for speed."""
        records = _records(self._lines, self.separator, self._marks)
        plain = ((number, trimmed(cells)) for number, cells, mark in records if not mark)
        return islice(plain, start, None)

    def beginnings(self, start: int, count: int) -> Iterator[Cells]:
        """The first `count` cells of the plain rows. The rest of a long row is not split."""
        records = _records(self._lines, self.separator, self._marks, count)
        return islice((cells[:count] for _, cells, mark in records if not mark), start, None)

    def last_numbers(self, count: int, columns: Sequence[int], width: int) -> Floats | None:
        """Those columns of the last `count` rows, by NumPy's parser, which is far faster.

        None unless each is one line of `width` cells, with plain numbers in those columns.
        """
        lines = self._lines[-count:]
        first = len(self._lines) - count
        separator = None if self.separator == SPACE else self.separator
        if self.separator == _GAP or max(self._marks, default=-1) >= first:
            return None
        unquoted = (re.sub('"[^"]*"', "_", line) if '"' in line else line for line in lines)
        if any(len(line.split(separator)) != width for line in unquoted):
            return None
        try:
            return np.loadtxt(
                lines, float, None, separator, usecols=columns, quotechar='"', ndmin=2
            )
        except ValueError:
            return None

    def body(
        self, header: Header, skipped: list[Skipped], fits: Callable[[Cells], bool] | None = None
    ) -> Iterator[tuple[int, Cells]]:
        """The rows below the header, untrimmed, and any marked one that `fits` the table.

        Every other row but the header is added to `skipped`.
        """
        start = header.start
        first = header.cells[:1]
        top = header.row or 0
        for number, cells, mark in _records(self._lines, self.separator, self._marks):
            if not mark and start > 0:
                start -= 1
                if number != header.row:
                    reason = "a count" if "".join(cells).isdecimal() else "a title"
                    skipped.append(self.skip(number, cells, reason))
            elif cells[:1] == first and not mark and trimmed(cells) == header.cells:
                skipped.append(self.skip(number, cells, "the header again"))
            elif not mark or (fits and mark in _REASONS.values() and number > top and fits(cells)):
                yield number, cells
            else:
                skipped.append(self.skip(number, cells, mark))

    def skip(self, number: int, cells: Cells, reason: str) -> Skipped:
        return Skipped(number, reason, self.separator.join(trimmed(cells)[:20])[:80])

    def _plain_lines(self) -> Iterator[tuple[int, str]]:
        numbered = enumerate(self._lines)
        return ((k, line) for k, line in numbered if k not in self._marks and not _is_blank(line))

    def _uncomment_header(self) -> None:
        """A comment just above the numbers is their header, as numpy.savetxt writes it."""
        top = list(islice(self._plain_lines(), HEAD_ROWS))
        first = next((k for k, line in top if _count_numbers(_words(line))), 0)
        if self._marks.get(first - 1) != _REASONS["comment"]:
            return
        words = _words(self._lines[first - 1])
        titles = [line for k, line in top if k < first]
        if _count_numbers(words) or any(names_coordinates(_words(t)) for t in titles):
            return
        if any(words[1:]) and (not titles or names_coordinates(words)):
            self._lines[first - 1] = self._lines[first - 1].lstrip("# ")
            del self._marks[first - 1]

    def _is_data(self, cells: Cells) -> bool:
        """Any number makes a row data, except between spaces, where a title's words are cells."""
        numbers = _count_numbers(cells)
        if self.separator != SPACE or not numbers:
            return numbers > 0
        words = min(len(cells), _HEAD_CELLS) - numbers
        return numbers > 1 or words <= 1


def split_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, Cells]]:
    """The rows that are not empty."""
    records = _records(lines, separator, {})
    return ((number, trimmed(cells)) for number, cells, mark in records if not mark)


def joined(cells: Iterable[str], separator: str) -> str:
    """One row of a CSV, without its line ending."""
    special = re.compile(f'[{separator}"\r\n]').search
    return separator.join('"' + c.replace('"', '""') + '"' if special(c) else c for c in cells)


def column(rows: Iterable[Sequence[str]], position: int) -> list[str]:
    return [cells[position] if position < len(cells) else "" for cells in rows]


def cell_at(cells: Sequence[str], position: int) -> str:
    """Empty past the end of the row."""
    return cells[position] if position < len(cells) else ""


def trimmed(cells: Cells) -> Cells:
    """Without the empty cells at the end."""
    if cells and cells[-1]:
        return cells
    return cells[: max((k + 1 for k, cell in enumerate(cells) if cell), default=0)]


def _records(
    lines: Iterable[str], separator: str, marks: dict[int, str], most: int = -1
) -> Iterator[tuple[int, Cells, str]]:
    """Every row's number, cells and mark. A quoted cell can run over several lines.

    A line is split at no more than `most` separators, if it has no quotes.
    """
    feed = enumerate(lines)
    for number, (position, line) in enumerate(feed, start=1):
        mark = marks.get(position, "")
        if separator == _GAP:
            cells = re.split(r"\s{2,}|\t", line.strip())
        elif '"' not in line:
            cells = line.split(None if separator == SPACE else separator, most)
        else:
            try:
                further = () if mark else (line for _, line in feed)
                cells = _unquoted(chain([line], further), separator)
            except csv.Error as error:
                if not mark:
                    raise InputError(f"row {number}: {error}; check its quotation marks") from None
                cells = [line]
        stripped = tuple(map(str.strip, cells))
        is_empty = not any(stripped) or (most >= 0 and not line.strip(separator + " \t"))
        yield number, stripped, _EMPTY if is_empty else mark


def _unquoted(lines: Iterable[str], separator: str) -> list[str]:
    """The cells of one row. Takes only as many lines as that row has."""
    if separator == SPACE:
        lines = (" ".join(line.split()) for line in lines)
    else:
        padded_quote = f'" +(?=[{separator}]|$)'
        lines = (re.sub(padded_quote, '"', line) if '" ' in line else line for line in lines)
    ended = (line + "\n" for line in lines)
    return next(csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True))


def _is_blank(line: str) -> bool:
    return not line.strip(" \t,;")


def _words(line: str) -> Cells:
    """The first cells of a line under any separator."""
    return tuple(re.split(r'[\s,;|"()]+', line[:2000].strip()))


def _count_numbers(cells: Cells) -> int:
    return sum(2 * wkt.is_geometry(c) or is_number(c) or _is_place(c) for c in cells[:_HEAD_CELLS])


def _is_place(cell: str) -> bool:
    return len(cell) > 8 and ("." in cell or "," in cell) and bool(TWO_NUMBERS.fullmatch(cell))


def _sample(lines: list[str], separator: str) -> list[Cells]:
    """The cells of each line, split on its own so that one stray quote spoils only one."""
    rows: list[Cells] = []
    for line in lines:
        with suppress(InputError):
            rows += (cells for _, cells in split_rows([line], separator))
    return rows


def _has_header(rows: list[Cells]) -> bool:
    rows = [cells[:_HEAD_CELLS] for cells in rows]
    worded = (k for k, cells in enumerate(rows) if sum(not c[:1].isdigit() for c in cells) > 1)
    return any(heads(rows[k], rows[k + 1 : k + 4]) for k in worded)


def _regular_rows(rows: list[Cells]) -> int:
    widths = Counter(len(cells) for cells in rows if _count_numbers(cells) > 1)
    return max(widths.values(), default=0)


def _numeric_text(rows: list[Cells]) -> int:
    cells = (cell for cells in rows for cell in cells[:_HEAD_CELLS])
    return sum(len(cell) for cell in cells if _count_numbers((cell,)))


def as_cell(value: object) -> str:
    """A value from JSON, a DataFrame or a workbook as the text of a table's cell."""
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    text = "" if value is None else str(value)
    # JSON can hold half of a character, which no output could.
    return text if text.isascii() else text.encode(errors="replace").decode()
