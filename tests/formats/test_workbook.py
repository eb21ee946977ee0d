import io

import openpyxl
import pytest

from pointer_tsp.support.errors import InputError

STOPS = [["Round 7"], [], [None, "name", "x", "y"], [None, "A", 1.234, 2], [None, "B", "3", 4]]
ROADS = [[None, "A", "B", "C"], ["A", 0, 1, None], ["B", 3, 0, 4], ["C", 5, 6, 0]]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_the_only_sheet_with_numbers_is_read_with_its_own_row_numbers(read):
    instance = read(workbook(Notes=[["Ask at the gate"]], Stops=STOPS))
    assert (instance.ids, instance.data.tolist()) == (["A", "B"], [[1.234, 2], [3, 4]])
    account = instance.account
    assert (account.format, account.sheet, account.header_row) == ("workbook", "Stops", 3)
    assert "sheet Notes" in account.ignored


def test_the_flag_chooses_among_sheets(read):
    content = workbook(Stops=STOPS, Roads=ROADS)
    assert read(content, sheet="roads").data[0].tolist() == [0, 1, float("inf")]
    for sheet, message in (("", "'Stops' and 'Roads' hold numbers"), ("Rods", "no 'Rods'")):
        with pytest.raises(InputError, match=message):
            read(content, sheet=sheet)


def test_a_formula_without_a_value_is_not_taken_for_a_missing_road(read):
    with pytest.raises(InputError, match="cell B4 has a formula"):
        read(workbook(Roads=[*ROADS[:3], ["C", "=2+3", 6, 0]]))


def test_a_fault_names_its_sheet_and_row(read):
    with pytest.raises(InputError, match="sheet 'Stops': row 6, column 'y'"):
        read(workbook(Stops=[*STOPS, [None, "C", 5]]))
