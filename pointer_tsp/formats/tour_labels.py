"""Matching the labels in a tour file to an instance's cities."""

from itertools import product

import numpy as np

from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import quoted

Numbering = dict[str, int]  # the row that each label stands for


def matched_tour(readings: list[list[str]], ids: Numbering, size: int, meaning: str = "") -> Ints:
    """The row numbers of the one list in `readings` that names each city once.

    The labels are the instance's `ids`, or failing that its rows counted from 1 or from 0. Their
    `meaning` may be given as "ids" or "rows".
    """
    readings = list(map(_without_the_way_back, readings))
    by_row = [{str(row + first): row for row in range(size)} for first in (1, 0)]
    numberings = {"ids": [ids], "rows": by_row, "": [ids, *by_row]}[meaning]
    for numbering in numberings:
        whole = {tuple(each): _found(each, numbering) for each in readings if len(each) == size}
        tours = [labels for labels, found in whole.items() if found == size]
        orders = {tuple(numbering[label] for label in labels) for labels in tours}
        if len(orders) > 1:
            raise InputError("several columns could be the tour: head the right one tour_id")
        faulty = [list(labels) for labels, found in whole.items() if size / 2 < found < size]
        if faulty and orders == {tuple(range(size))}:  # that column only counts the stops
            readings = faulty
        elif orders:
            order = np.array(orders.pop(), np.int64)
            if numbering is not ids and not meaning and ids not in by_row:
                _refuse_doubtful_rows(list(tours[0]), order, ids)
            return order
    options = product(readings, numberings)
    labels, numbering = max(options, key=lambda option: (_found(*option), len(option[0]) == size))
    counting = "" if numbering is ids else f", with rows counted from {next(iter(numbering))}"
    raise InputError(_fault(labels, numbering, size) + counting)


def _without_the_way_back(labels: list[str]) -> list[str]:
    return labels[:-1] if len(labels) > 1 and labels[0] == labels[-1] else labels


def _refuse_doubtful_rows(labels: list[str], order: Ints, ids: Numbering) -> None:
    """Of cities with ids of their own, labels are rows only if they can be nothing else."""
    if any(label in ids for label in labels):
        doubt = "some of its numbers are ids too"
    elif (np.diff(order) == 1).all():
        doubt = "its numbers may just count its stops"
    else:
        return
    raise InputError(
        f"{_fault(labels, ids, len(order))}. It may hold row numbers, but {doubt}: give "
        "--tour_labels rows, or mend it and give --tour_labels ids"
    )


def _found(labels: list[str], rows: Numbering) -> int:
    """How many different cities the labels name."""
    return len({rows[label] for label in labels if label in rows})


def _fault(labels: list[str], rows: Numbering, size: int) -> str:
    """Say why `labels` is not a tour."""
    seen: set[int] = set()
    for stop, label in enumerate(labels, start=1):
        if label not in rows:
            return f"stop {stop}: the instance has no city {quoted(label)}"
        if rows[label] in seen:
            return f"stop {stop}: city {quoted(label)} is visited twice"
        seen.add(rows[label])
    missing = {row: label for label, row in rows.items()}[min(set(range(size)) - seen)]
    return f"the tour has {len(seen)} of {size} cities: {quoted(missing)} is missing"
