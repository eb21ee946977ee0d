"""An Excel workbook's sheet, as the table that it would be saved as."""

import csv
import io
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import IO, Any

from pointer_tsp.formats.sheet import HEAD_ROWS, Sheet
from pointer_tsp.formats.source import about, as_cell, listed, quoted
from pointer_tsp.formats.tabular import read_sheet
from pointer_tsp.problem.instance import Instance
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.threads import process_settings

MAX_CELLS = 30_000_000
_MAX_ROWS = 1_048_576  # Excel's own limit


def read_workbook(
    file: IO[bytes], name: str, chosen: dict[str, str], kind: str, cost: str, title: str
) -> Instance:
    """Formulas give the values that were saved with them."""
    with _opened(file, formulas=False) as book:
        title, others = _choose(book, title)
        rows = _cells(book[title])
    if any("" in row for row in rows):
        with _opened(file, formulas=True) as book:
            _refuse_unsaved_formulas(book[title], rows)
    with about(f"sheet {quoted(title)}"):
        instance = read_sheet(_as_sheet(rows), name, chosen, kind, cost)
    assert instance.account
    ignored = [*instance.account.ignored, *(f"sheet {other}" for other in others)]
    account = replace(instance.account, format="workbook", sheet=title, ignored=ignored)
    return replace(instance, account=account)


@contextmanager
def _opened(file: IO[bytes], formulas: bool) -> Iterator[Any]:
    import openpyxl  # takes a fifth of a second, which other files need not pay

    with process_settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles that it cannot keep
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=not formulas)
            with closing(book):
                yield book
        except (InputError, MemoryError):
            raise
        except Exception as error:  # openpyxl has no error of its own for a damaged file
            raise InputError(f"the workbook is damaged: {quoted(error)}") from None


def _choose(book: Any, wanted: str) -> tuple[str, list[str]]:
    """The sheet that `--sheet` names, or the only visible one with numbers; and the others."""
    titles = [sheet.title for sheet in book.worksheets]
    if wanted:
        found = [title for title in titles if title.casefold() == wanted.casefold()]
        found = found or [title for k, title in enumerate(titles, 1) if str(k) == wanted]
        if not found:
            raise InputError(f"--sheet: there is no {quoted(wanted)}; found {listed(titles)}")
    else:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        heads = {sheet.title: _as_sheet(_cells(sheet, 10 * HEAD_ROWS)) for sheet in visible}
        found = [title for title, head in heads.items() if head.first_data < len(head.head)]
        if len(found) > 1:
            raise InputError(f"the sheets {listed(found)} hold numbers: choose one with --sheet")
        found = found or [title for title, head in heads.items() if head.head] or titles
    return found[0], [title for title in titles if title != found[0]]


def _cells(sheet: Any, most_rows: int = _MAX_ROWS) -> list[list[str]]:
    """The rows, all of one width."""
    sheet.reset_dimensions()  # some programs state a wrong size
    rows: list[list[str]] = []
    width = 0
    for values in sheet.iter_rows(values_only=True):
        if len(rows) == most_rows:
            break
        rows.append([as_cell(value) for value in values])
        width = max(width, len(values))
        if width * len(rows) > MAX_CELLS:
            raise InputError(f"the sheet has over {MAX_CELLS:,} cells, which is the limit")
    return [row + [""] * (width - len(row)) for row in rows]


def _refuse_unsaved_formulas(sheet: Any, rows: list[list[str]]) -> None:
    """A program that writes formulas does not work them out, and they then read as empty."""
    sheet.reset_dimensions()
    formulas = [
        (cell.coordinate, text)
        for cells, texts in zip(sheet.iter_rows(), rows, strict=False)
        for cell, text in zip(cells, texts, strict=False)
        if cell.data_type == "f"
    ]
    if formulas and not any(text for _, text in formulas):
        raise InputError(
            f"cell {formulas[0][0]} has a formula, but no value: "
            "open the workbook in a spreadsheet, and save it again"
        )


def _as_sheet(rows: list[list[str]]) -> Sheet:
    if not any(any(row[1:]) for row in rows):  # lines of text that were pasted into one column
        return Sheet("\n".join(" ".join(row[:1]).replace("\n", " ") for row in rows))
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return Sheet(text.getvalue(), "\t")
