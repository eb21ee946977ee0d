"""An Excel workbook's sheet as cells. Imported only for a workbook, as openpyxl is slow to load."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from pointer_tsp.problem.instance import Instance
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.solver.reading.sheet import HEAD_ROWS, Sheet, as_cell
from pointer_tsp.solver.reading.tabular import read_sheet
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import about, listed, quoted
from pointer_tsp.support.threads import process_settings

MAX_CELLS = 30_000_000


class _Cells(WorkSheetParser):
    """openpyxl's parser. Its public readers hide the hidden rows, or visit every empty cell."""

    def __init__(self, sheet: Any, most_rows: int | None = None) -> None:
        book = sheet.parent
        self.formulas: list[tuple[str, object]] = []
        self.rows: dict[int, dict[int, str]] = {}  # both count from 1, and hold what is filled
        with sheet._get_source() as source:
            formats = book._date_formats, book._timedelta_formats
            super().__init__(source, sheet._shared_strings, True, book.epoch, *formats)
            self.width = 0
            for number, cells in islice(self.parse(), most_rows):
                if row := {c["column"]: _text(sheet, c) for c in cells if c["value"] is not None}:
                    self.rows[number] = row
                    self.width = max(self.width, *row)
                if self.width * len(self.rows) > MAX_CELLS:
                    raise InputError(f"the sheet has over {MAX_CELLS:,} cells, which is the limit")
        for merged in self.merged_cells.mergeCell if self.merged_cells else ():
            top = self.rows.get(merged.min_row, {}).get(merged.min_col, "")
            for number in self.rows.keys() & range(merged.min_row, merged.max_row + 1):
                self.rows[number][merged.min_col] = top

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        if element.find(FORMULA_TAG) is not None and element.get("t") != "str":
            self.formulas.append((element.get("r"), cell["value"]))
        return cell

    def sheet(self, hidden: Sequence[int] = ()) -> Sheet:
        rows: list[list[str]] = [[]] * max(self.rows, default=0)
        for number, row in self.rows.items():
            rows[number - 1] = [row.get(k + 1, "") for k in range(self.width)]
        if self.width == 1:  # lines of text that were pasted into one column
            return Sheet(["".join(row) for row in rows], hidden=hidden)
        return Sheet.of(rows, hidden)

    @property
    def hidden(self) -> list[int]:
        """The numbers of the filled rows that are hidden or filtered out."""
        states = {n: self.row_dimensions.get(str(n), {}).get("hidden", "0") for n in self.rows}
        return sorted(number for number, state in states.items() if state in ("1", "true"))


def read_workbook(file: IO[bytes], options: ReadOptions) -> Instance:
    """Formulas give the values that were saved with them."""
    with _opened(file) as book:
        title = _choose(book, options)
        cells = _Cells(book[title])
        others = [name for name in book.sheetnames if name != title]
        with about(f"sheet {quoted(title)}"):
            _refuse_uncomputed(book, cells)
    with about(f"sheet {quoted(title)}"):
        hidden = cells.hidden
        if hidden and not options.hidden_rows:
            raise InputError(
                f"{len(hidden):,} rows are hidden or filtered out ({listed(hidden, str)}): "
                "give --hidden_rows skip to leave them out, or --hidden_rows use"
            )
        sheet = cells.sheet(hidden if options.hidden_rows == "skip" else ())
        instance = read_sheet(sheet, options)
    ignored = [*instance.report.ignored, *(f"sheet {other}" for other in others)]
    return instance.reporting(format="workbook", sheet=title, ignored=ignored)


def visible_sheets(file: IO[bytes]) -> tuple[dict[str, Sheet], set[str]]:
    """By their titles; and the titles of those that have hidden rows."""
    with _opened(file) as book:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        found = {sheet.title: _Cells(sheet) for sheet in visible}
        for cells in found.values():
            _refuse_uncomputed(book, cells)
    sheets = {title: cells.sheet() for title, cells in found.items()}
    return sheets, {title for title, cells in found.items() if cells.hidden}


def _refuse_uncomputed(book: Any, cells: _Cells) -> None:
    """A program that writes formulas does not work them out. It saves nothing, or 0 for each."""
    unsaved = re.search(rb'fullCalcOnLoad="(1|true)"', book._archive.read("xl/workbook.xml"))
    zeros = unsaved and not any(value for _, value in cells.formulas)
    if lacking := [place for place, value in cells.formulas if value is None or zeros]:
        raise InputError(
            f"cell {lacking[0]} has a formula that was never computed: "
            "open the workbook in a spreadsheet, and save it again"
        )


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[Any]:
    with process_settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles that it cannot keep
        try:
            with closing(openpyxl.load_workbook(file, read_only=True)) as book:
                yield book
        except (InputError, MemoryError):
            raise
        except Exception as error:  # openpyxl has no error of its own for a damaged file
            raise InputError(f"the workbook is damaged: {quoted(error)}") from None


def _choose(book: Any, options: ReadOptions) -> str:
    """The sheet that `--sheet` names, or the only visible one with numbers."""
    titles = [sheet.title for sheet in book.worksheets]
    if wanted := options.sheet:
        found = [title for title in titles if title.casefold() == wanted.casefold()]
        found = found or [title for k, title in enumerate(titles, 1) if str(k) == wanted]
        if not found:
            raise InputError(f"--sheet: there is no {quoted(wanted)}; found {listed(titles)}")
        return found[0]
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    heads = {sheet.title: _Cells(sheet, 10 * HEAD_ROWS).sheet() for sheet in visible}
    found = [title for title, head in heads.items() if head.first_data < len(head.head)]
    if len(found) > 1:
        of_roads = options.matrix and options.kind == "matrix"
        flag = "--matrix FILE.xlsx#SHEET" if of_roads else "--sheet"
        raise InputError(f"the sheets {listed(found)} hold numbers: choose one with {flag}")
    return (found or [title for title, head in heads.items() if head.head] or titles)[0]


def _text(sheet: Any, cell: dict[str, Any]) -> str:
    """A postcode is a number whose format puts zeros before it."""
    padded = type(cell["value"]) is int and cell["style_id"]
    digits = ReadOnlyCell(sheet, **cell).number_format if padded else ""
    return as_cell(cell["value"]).zfill(0 if digits.strip("0") else len(digits))
