"""A pandas DataFrame, read by its labels as a CSV is. Nothing here imports pandas."""

from dataclasses import replace
from typing import Any

import numpy as np

from pointer_tsp.formats import checks
from pointer_tsp.formats.costs import from_costs
from pointer_tsp.problem.instance import Instance
from pointer_tsp.solver.reading import array, headings, ids
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.solver.reading.sheet import Sheet, as_cell
from pointer_tsp.solver.reading.tabular import read_sheet


def is_frame(source: Any) -> bool:
    return hasattr(source, "iloc") and hasattr(source, "columns")


def rows_of_frame(frame: Any) -> list[list[str]]:
    """Its header and its rows, as text. An index that is more than a count is the first column."""
    if frame.index.dtype.kind not in "iu" or frame.index.name is not None:
        frame = frame.reset_index(allow_duplicates=True)
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return [list(map(as_cell, row)) for row in (frame.columns, *rows)]


def read_frame(frame: Any, options: ReadOptions) -> Instance:
    index = list(frame.index)
    header = list(frame.columns)
    unlabelled = header == list(range(len(header)))
    are_numbers = all(kind.kind in "fiu" for kind in frame.dtypes)
    square = len(set(index)) == len(index) == len(header) > 2 * unlabelled
    if square and set(index) == set(header) and options.kind in ("auto", "matrix"):
        options.allow("a DataFrame that is a matrix", "matrix")
        kind = float if are_numbers else object
        costs = frame[index].astype(kind).to_numpy(kind, na_value=np.inf)
        raw = array.unchecked(costs, "matrix")
        raw = replace(raw, ids=ids.from_labels(list(map(as_cell, index))))
        return from_costs(raw.reporting(format="DataFrame"), options.zeros, array.locator(raw.data))
    if unlabelled and not (options.chosen or options.ignore) and are_numbers:
        instance = array.from_array(frame.to_numpy(float), options)
    else:
        if not headings.names_pairs(list(map(as_cell, [*frame.index.names, *header]))):
            checks.check_size(len(frame))
        rows = rows_of_frame(frame)
        if unlabelled:
            rows[0] = []
        instance = read_sheet(Sheet.of(rows), options).reporting(format="DataFrame")
    if ids.are_row_numbers(instance.ids):
        table = instance.table
        kept = [number - 2 for number in table.numbers] if table else range(len(index))
        instance = replace(instance, ids=ids.from_labels([as_cell(index[row]) for row in kept]))
    return instance
