"""How an input was read: what became of each of its columns and rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Skipped(NamedTuple):
    row: int  # from 1, as a spreadsheet shows it; in a map's file, the number of the feature
    reason: str
    text: str = ""  # its beginning


@dataclass(frozen=True)
class ReadReport:
    """Every row of an input is its header, or was used, or is among the `skipped`."""

    format: str  # such as "table", "TSPLIB" or "GPX"
    kind: str  # "points", "latlon", "matrix", "pairs" or "strokes", as for --input_kind
    columns: Mapping[str, str] = field(default_factory=dict)  # a role, such as "x", to a heading
    ignored: Sequence[str] = ()  # the columns that have no effect on the tour
    skipped: Sequence[Skipped] = ()
    header_row: int | None = None
    sheet: str | None = None  # of a workbook
    warnings: tuple[str, ...] = ()  # what was guessed, and how to choose instead
    notes: tuple[str, ...] = ()  # what was filled in
    cost_label: str = ""  # what the input says of its costs, which may name their unit
