"""Reading a table with one row for each pair of stops: origin, destination and costs."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from pointer_tsp.formats import checks
from pointer_tsp.formats.costs import from_costs
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.read_report import ReadReport, Skipped
from pointer_tsp.solver.reading import headings, ids, numerals
from pointer_tsp.solver.reading.columns import (
    are_numbers,
    choose_cost,
    find_column,
    heading_of,
    ignored_columns,
)
from pointer_tsp.solver.reading.constraint_headings import Heading
from pointer_tsp.solver.reading.headings import PAIR, named
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.solver.reading.sheet import SPACE, Cells, Header, Sheet, column, trimmed
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed, quoted

_ROWS_AT_ONCE = 100_000


def refuse_unnamed(sample: Sequence[Cells]) -> None:
    """If the first two columns name the same few stops again and again, but no heading says so."""
    origins = column(sample, 0)
    targets = column(sample, 1)
    named_stops = all(origins + targets) and not any(map(are_numbers, (origins, targets)))
    if named_stops and len(set(origins)) < len(origins) and set(origins) & set(targets):
        raise InputError(
            "the first two columns look like pairs of stops: give --input_kind pairs, "
            "or choose coordinates with --columns"
        )


def read_pairs(sheet: Sheet, options: ReadOptions) -> Instance:
    if "id" in options.chosen:
        raise InputError("--columns: a table of pairs has an origin and a destination, and no id")
    header = sheet.header(options.placing)
    sample = sheet.sample(header)
    width = len(header.cells) or max(map(len, sample))
    ends = [candidates[0] for candidates in headings.named_ends(header.cells)] or [0, 1]
    if options.placing:
        ends = [find_column(options.placing[role], header.cells, width) for role in PAIR]
    if ends[0] == ends[1]:
        raise InputError("--columns gives one column for both origin and destination")
    warnings: list[str] = []
    others = [k for k in range(width) if k not in ends and any(column(sample, k))]
    unread = ignored_columns(header.cells, width, options)
    candidates = [k for k in others if k not in unread]
    cost = _cost_column(header.cells, sample, candidates, options.cost, warnings)
    if options.constraints:
        _refuse_windows([heading_of(header.cells, k) for k in candidates if k != cost])

    skipped: list[Skipped] = []
    stops: dict[str, int] = {}
    parts = []
    notation = numerals.Notation()
    decided = False
    rows = _rows(sheet, header, width, (*ends, cost), skipped)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        labels = (unicodedata.normalize("NFC", label) for row in batch for label in row[1:3])
        pairs = np.array([stops.setdefault(label, len(stops)) for label in labels], np.int32)
        checks.check_size(len(stops), matrix=True)
        cells = [row[3] for row in batch]
        if not decided:
            notation = numerals.notation_of(cells, sheet.separator)
            decided = any("," in cell or "." in cell for cell in cells)
        values = numerals.parse_distances(cells, notation)
        if not (valid := checks.are_distances(values)).all():
            number, *_, cell = batch[int(valid.argmin())]
            raise InputError(f"row {number}: found {quoted(cell)}; {checks.WANTED_DISTANCE}")
        parts.append((np.array([row[0] for row in batch], np.int32), pairs.reshape(-1, 2), values))
    checks.check_size(len(stops))
    numbers, pairs, values = map(np.concatenate, zip(*parts, strict=True))
    _refuse_two_spellings(list(stops), pairs)
    matrix, notes = _matrix(numbers, pairs, values, list(stops), skipped)
    roles = {"origin": ends[0], "destination": ends[1], "cost": cost}
    used = {role: heading_of(header.cells, k) for role, k in roles.items()}
    ignored = [heading_of(header.cells, k) for k in others if k != cost]
    report = ReadReport(
        "table", "pairs", used, ignored, sorted(skipped), header.row, None, tuple(warnings), notes
    )
    raw = Instance(Metric.MATRIX, matrix, ids.from_labels(list(stops)), account=report)
    raw = raw.reporting(cost_label=used["cost"])
    return notation.given_to(from_costs(raw, options.zeros, lambda *_: ""))


def _refuse_windows(others: list[str]) -> None:
    if windows := [heading for heading in others if Heading(heading).speaks_of_a_window]:
        raise InputError(
            f"{listed(windows)} may be time windows, which pairs cannot have: list the stops in "
            "a table of their own and give this one as --matrix, or give --ignore"
        )


def _refuse_two_spellings(stops: list[str], ends: Ints) -> None:
    """A name such as MILL beside Mill is a slip if it is only ever left, or only reached."""
    both_ways = set(np.intersect1d(ends[:, 0], ends[:, 1]).tolist())
    first: dict[str, int] = {}
    for stop, name in enumerate(stops):
        other = first.setdefault(ids.loosely(name).rstrip("."), stop)
        if other != stop and not {other, stop} <= both_ways:
            raise InputError(
                f"{quoted(stops[other])} and {quoted(name)} may be one stop: spell them alike"
            )


def _cost_column(
    header: Cells, sample: Sequence[Cells], others: list[int], cost: str, warnings: list[str]
) -> int:
    names = {heading_of(header, k): k for k in others}
    if len(names) < len(others):  # a heading is repeated
        names = {f"{heading_of(header, k)} ({k + 1})": k for k in others}
    if cost in (exactly := {str(k + 1): k for k in others} | names):
        return exactly[cost]
    labels = [*headings.coordinates_in(header), *named(header, "id"), *named(header, "name")]
    costs = [
        name
        for name, k in names.items()
        if k not in labels and (name != f"column {k + 1}" or not header)
        if len(others) == 1 or are_numbers(column(sample, k))
    ]
    if not costs:
        raise InputError("found pairs of stops, but no column of numbers with their cost")
    return names[choose_cost(costs, cost, warnings)]


def _rows(
    sheet: Sheet, header: Header, width: int, used: tuple[int, ...], skipped: list[Skipped]
) -> Iterator[tuple[int, str, str, str]]:
    """Each row's number, origin, destination and cost."""
    origin, target, cost = used

    def fits(cells: Cells) -> bool:
        aligned = max(used) < len(trimmed(cells)) <= width and cells[0] != "#"
        return aligned and numerals.is_number(cells[cost])

    for number, cells in sheet.body(header, skipped, fits):
        if len(cells) != width and (
            len(trimmed(cells)) > width or len(cells) <= max(used) or sheet.separator == SPACE
        ):
            raise InputError(f"row {number} has {len(cells)} cells, but the table has {width}")
        if cells[origin] and cells[target]:
            yield number, cells[origin], cells[target], cells[cost]
        elif any(map(headings.names_a_total, cells)):
            skipped.append(sheet.skip(number, cells, "a row of totals"))
        else:
            raise InputError(f"row {number} lacks an origin or a destination")


def _matrix(
    numbers: Ints, ends: Ints, values: Floats, stops: list[str], skipped: list[Skipped]
) -> tuple[Floats, tuple[str, ...]]:
    size = len(stops)
    (origins, targets) = ends.T
    first = np.full((size, size), len(values), np.int32)  # the first row that gives each pair
    np.minimum.at(first, (origins, targets), np.arange(len(values), dtype=np.int32))
    earlier = first[origins, targets]
    loops = origins == targets
    if (clashes := (values != values[earlier]) & ~loops).any():
        k = int(clashes.argmax())
        raise InputError(
            f"rows {numbers[earlier[k]]} and {numbers[k]} give different costs from "
            f"{quoted(stops[origins[k]])} to {quoted(stops[targets[k]])}"
        )
    repeats = (earlier != np.arange(len(values))) & ~loops
    for rows, reason in ((loops, "from a stop to itself"), (repeats, "a pair given before")):
        skipped += (Skipped(number, reason) for number in numbers[rows].tolist())

    matrix = np.append(values, np.inf)[first]
    given = first < len(values)
    np.fill_diagonal(matrix, 0)
    np.fill_diagonal(given, False)
    notes: tuple[str, ...] = ()
    if given.any() and not (given & given.T).any():
        matrix = np.where(given, matrix, matrix.T)
        notes = ("No pair is given in both directions, so each cost holds for the way back too.",)
    return np.ascontiguousarray(matrix), notes
