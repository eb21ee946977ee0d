"""The conventions of the files that `solve` writes, which reading them back needs too."""

import re

from pointer_tsp.problem.instance import Instance, Table
from pointer_tsp.solver.reading.ids import are_row_numbers
from pointer_tsp.solver.reading.numerals import is_number
from pointer_tsp.solver.reading.sheet import column

FORMAT_VERSION = 1  # of a result in JSON
ID_HEADING = "tour_id"
_FORMULA = re.compile(r"(?!-$|\+\d[\d()./-]* [\d ()./-]*$)[-=+@]")  # but a dash, or a phone number


def id_heading(instance: Instance) -> str:
    """The heading of the output's column of ids: the input's own, if one holds just the ids."""
    ids = list(map(str, instance.ids))
    table = instance.table or Table((), ())
    own = (name for k, name in enumerate(table.header) if name and column(table.rows, k) == ids)
    return next(own, ID_HEADING)


def counts_from_one(instance: Instance) -> bool:
    """Whether a `.tour` file does so. It holds the input's ids only if they are whole numbers."""
    whole = all(isinstance(id_, int) and id_ >= 0 for id_ in instance.ids)
    return are_row_numbers(instance.ids) or not whole


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not is_number(cell) else cell
