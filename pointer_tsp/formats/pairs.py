"""Reading a table with one row for each pair of stops: origin, destination and costs."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from pointer_tsp.formats import checks, columns, headings, ids, numerals
from pointer_tsp.formats.columns import heading_of
from pointer_tsp.formats.costs import choose_cost
from pointer_tsp.formats.headings import GLOBE, PAIR, PLANE
from pointer_tsp.formats.sheet import SPACE, Cells, Sheet, trimmed
from pointer_tsp.formats.source import quoted
from pointer_tsp.formats.table import Header, column, find_header
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.read_report import ReadReport, Skipped
from pointer_tsp.support.errors import InputError

_ROWS_AT_ONCE = 100_000


def names_pairs(header: Cells) -> bool:
    """Whether a header names two stops and more, and does not place one city in each row."""
    places = (headings.named_pair(header, roles) for roles in (PLANE, GLOBE))
    if any(found and len(found[0]) == 1 for found in places):
        return False
    ends = headings.named_ends(header)
    return bool(ends) and len(header) > len({*ends[0], *ends[1], *_coordinates(header)})


def looks_like_pairs(sample: Sequence[Cells]) -> bool:
    """Whether the first two columns name the same few stops, again and again."""
    origins, targets = column(sample, 0), column(sample, 1)
    if any(map(columns.are_numbers, (origins, targets))) or not all(origins + targets):
        return False
    return len(set(origins)) < len(origins) and not set(origins).isdisjoint(targets)


def read_pairs(sheet: Sheet, name: str, chosen: dict[str, str], cost: str) -> Instance:
    if "id" in chosen:
        raise InputError("--columns: a table of pairs has an origin and a destination, and no id")
    header = find_header(sheet, chosen)
    sample = [row.cells for row in sheet.head[header.start :] if row.cells != header.cells]
    checks.check_size(len(sample))
    width = len(header.cells) or max(map(len, sample))
    warnings: list[str] = []
    origin, target = _ends(header.cells, width, chosen, warnings)
    others = [k for k in range(width) if k not in (origin, target)]
    cost_column = _cost_column(header.cells, sample, others, cost, warnings)

    skipped: list[Skipped] = []
    stops: dict[str, int] = {}
    rows = _rows(sheet, header, width, (origin, target, cost_column), skipped)
    numbers, ends, values = _collect(rows, stops, sheet.separator)
    matrix, notes = _matrix(numbers, ends, values, list(stops), skipped)
    used = {"origin": origin, "destination": target, "cost": cost_column}
    account = ReadReport(
        "table",
        "pairs",
        {role: heading_of(header.cells, k) for role, k in used.items()},
        [
            heading_of(header.cells, k)
            for k in others
            if k != cost_column and any(column(sample, k))
        ],
        sorted(skipped),
        header.row,
        warnings=tuple(warnings),
        notes=notes,
    )
    return Instance(Metric.MATRIX, matrix, ids.from_labels(list(stops)), name, account=account)


def _coordinates(header: Cells) -> list[int]:
    pairs = (headings.named_pair(header, roles) for roles in (PLANE, GLOBE))
    return [k for found in pairs for candidates in found for k in candidates]


def _ends(header: Cells, width: int, chosen: dict[str, str], warnings: list[str]) -> list[int]:
    if chosen:
        ends = [columns.find_column(chosen[role], header, width) for role in PAIR]
        if ends[0] == ends[1]:
            raise InputError("--columns gives one column for both origin and destination")
        return ends
    found = headings.named_ends(header)
    ends = [candidates[0] for candidates in found] or [0, 1]
    if header and (not found or len(found[0] + found[1]) > 2):
        first, second = (quoted(heading_of(header, k)) for k in ends)
        warnings.append(
            f"{first} and {second} were guessed to be origin and destination; "
            "choose with --columns origin=NAME,destination=NAME"
        )
    return ends


def _cost_column(
    header: Cells, sample: Sequence[Cells], others: list[int], cost: str, warnings: list[str]
) -> int:
    names = {heading_of(header, k): k for k in others}
    if len(names) < len(others):  # a heading is repeated
        names = {f"{heading_of(header, k)} ({k + 1})": k for k in others}
    names_by_number = {str(k + 1): k for k in others}
    if cost in names_by_number | names:
        return (names_by_number | names)[cost]
    labels = [*_coordinates(header), *columns.label_columns(header)]
    costs = [
        name
        for name, k in names.items()
        if k not in labels and (name != f"column {k + 1}" or not header)
        if len(others) == 1 or columns.are_numbers([cell for cell in column(sample, k) if cell])
    ]
    if not costs:
        raise InputError("found pairs of stops, but no column of numbers with their cost")
    return names[choose_cost(costs, cost, warnings)]


def _rows(
    sheet: Sheet, header: Header, width: int, used: tuple[int, int, int], skipped: list[Skipped]
) -> Iterator[tuple[int, str, str, str]]:
    """Each row's number, origin, destination and cost."""
    origin, target, cost = used

    def fits(cells: Cells) -> bool:
        aligned = max(used) < len(cells) <= width and cells[0] != "#"
        return aligned and numerals.is_number(cells[cost])

    for number, cells in sheet.body(header.row, header.start, skipped, fits):
        if len(cells) != width and (
            len(trimmed(cells)) > width or len(cells) <= max(used) or sheet.separator == SPACE
        ):
            raise InputError(f"row {number} has {len(cells)} cells, but the table has {width}")
        if not (cells[origin] and cells[target]):
            if not any(map(headings.names_a_total, cells)):
                raise InputError(f"row {number} lacks an origin or a destination")
            skipped.append(sheet.skip(number, cells, "a row of totals"))
        elif trimmed(cells) == header.cells:
            skipped.append(sheet.skip(number, cells, "the header again"))
        else:
            yield number, cells[origin], cells[target], cells[cost]


def _collect(
    rows: Iterator[tuple[int, str, str, str]], stops: dict[str, int], separator: str
) -> tuple[Ints, Ints, Floats]:
    """The rows as arrays: their numbers, their two stops and their costs. Fills in `stops`."""
    parts, mark = [], ""
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        ends = [stops.setdefault(label, len(stops)) for row in batch for label in row[1:3]]
        checks.check_size(len(stops), matrix=True)
        cells = [row[3] for row in batch]
        if not mark and any("," in cell or "." in cell for cell in cells):
            mark = numerals.decimal_mark(cells, separator)
        values = numerals.parse_distances(cells, mark or ".")
        if not (valid := checks.are_distances(values)).all():
            number, *_, cell = batch[int(valid.argmin())]
            raise InputError(f"row {number}: found {quoted(cell)}; {checks.WANTED_DISTANCE}")
        numbers = np.array([row[0] for row in batch], np.int32)
        parts.append((numbers, np.array(ends, np.int32).reshape(-1, 2), values))
    numbers, pairs, values = map(np.concatenate, zip(*parts, strict=True))
    return numbers, pairs, values


def _matrix(
    numbers: Ints, ends: Ints, values: Floats, stops: list[str], skipped: list[Skipped]
) -> tuple[Floats, tuple[str, ...]]:
    size, (origins, targets) = len(stops), ends.T
    first = np.full((size, size), len(values), np.int32)  # the first row that gives each pair
    np.minimum.at(first, (origins, targets), np.arange(len(values), dtype=np.int32))
    earlier, loops = first[origins, targets], origins == targets
    if (clashes := (values != values[earlier]) & ~loops).any():
        k = int(clashes.argmax())
        raise InputError(
            f"rows {numbers[earlier[k]]} and {numbers[k]} give different costs from "
            f"{quoted(stops[origins[k]])} to {quoted(stops[targets[k]])}"
        )
    repeats = (earlier != np.arange(len(values))) & ~loops
    for rows, reason in ((loops, "from a stop to itself"), (repeats, "a pair given before")):
        skipped += (Skipped(number, reason) for number in numbers[rows].tolist())

    matrix, given = np.append(values, np.inf)[first], first < len(values)
    np.fill_diagonal(matrix, 0)
    np.fill_diagonal(given, False)
    notes: tuple[str, ...] = ()
    if given.any() and not (given & given.T).any():
        matrix = np.where(given, matrix, matrix.T)
        notes = ("No pair is given in both directions, so each cost holds for the way back too.",)
    return np.ascontiguousarray(matrix), notes + checks.missing_roads_note(matrix)
