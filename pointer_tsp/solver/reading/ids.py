"""Cities' ids, from a file's labels."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

_PLAIN_INTEGER = re.compile(r"(?:0|-?[1-9][0-9]{0,17})(?:\.0)?")  # pandas writes 7 as 7.0


class Labels(NamedTuple):
    ids: Sequence[int] | Sequence[str]
    aliases: tuple[Sequence[str], ...]  # the other columns by which a city can be asked for
    columns: dict[str, int]  # the positions of those that serve as "id" and as "name"


def identify(
    column: Callable[[int], list[str]], size: int, named: Sequence[int], others: Sequence[int]
) -> Labels:
    """Ids from the first column that tells all cities apart, or else the first that names any.

    The `others` have no heading that says that they name the cities.
    """
    filled = {}
    for k in named:
        labels = column(k)
        if any(labels):
            filled[k] = labels
    spare = {}
    for k in others:
        if k not in filled:
            labels = column(k)
            if are_distinct(labels) and not re.search(r"\d:\d\d", labels[0]):  # no clock times
                spare[k] = labels
    distinct = [k for k, labels in filled.items() if are_distinct(labels)]
    worded = [k for k, labels in spare.items() if any(map(str.isalpha, labels[0]))]
    ranked = list(dict.fromkeys([*(distinct or worded), *filled, *spare]))
    if not ranked:
        return Labels(range(size), (), {})
    first, *rest = ((filled | spare)[k] for k in ranked)
    roles = zip(("id", "name"), ranked[: max(1, len(filled))], strict=False)
    return Labels(from_labels(first), tuple(rest), dict(roles))


def are_distinct(labels: Sequence[str]) -> bool:
    return all(labels) and len(set(labels)) == len(labels)


def from_labels(labels: Sequence[str]) -> list[int] | list[str]:
    """Integers if every label is a plain one. A repeat gets a count: 'Mill', then 'Mill (2)'."""
    if all(map(_PLAIN_INTEGER.fullmatch, labels)):
        numbers = [int(label.removesuffix(".0")) for label in labels]
        if len(set(numbers)) == len(numbers):
            return numbers
    names = [label or "unnamed" for label in labels]
    taken = set(names)
    counts: dict[str, int] = {}
    for position, name in enumerate(names):
        counts[name] = counts.get(name, 0) + 1
        if counts[name] > 1:
            while f"{name} ({counts[name]})" in taken:
                counts[name] += 1
            names[position] = f"{name} ({counts[name]})"
    return names


def are_row_numbers(ids: Sequence[int] | Sequence[str]) -> bool:
    """Whether the input had no ids of its own."""
    return isinstance(ids, range) and ids.start == 0


def loosely(name: object) -> str:
    """A name, apart from its case, its spacing and the way in which its accents are encoded."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def counts_up(labels: Sequence[object]) -> bool:
    """From 0 or from 1, as the numbers of rows do."""
    texts = list(map(str, labels))
    return any(texts == [str(first + k) for k in range(len(texts))] for first in (0, 1))
