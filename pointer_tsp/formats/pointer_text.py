"""The Pointer Networks text format: `x1 y1 ... xn yn output 1 ... 1`, one instance on a line."""

from collections.abc import Iterator

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import about, quoted


def parse(text: str) -> Iterator[tuple[Floats, Ints | None]]:
    """Yield each instance's points (n, 2) and, if it has one, its tour, counted from 0."""
    labelled = None
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        coordinates, marker, label = line.lower().partition("output")
        with about(f"line {number}"):
            points = _points(coordinates.split())
            if labelled is None:
                labelled = bool(marker)
            if labelled != bool(marker):
                raise InputError("some lines have an 'output' tour and some do not; is it cut off?")
            tour = _tour(label.split(), len(points)) if labelled else None
        yield points, tour


def format_line(points: Floats, tour: Ints | None) -> str:
    words = [repr(value) for value in points.ravel().tolist()]
    if tour is not None:
        words += ["output", *(str(city + 1) for city in [*tour.tolist(), int(tour[0])])]
    return " ".join(words) + "\n"


def _points(words: list[str]) -> Floats:
    try:
        values = np.array(words, dtype=np.float64)
    except ValueError:
        raise InputError(
            f"found {quoted(' '.join(words))}; wanted numbers x1 y1 x2 y2 ... between spaces"
        ) from None
    if not words or len(words) % 2:
        raise InputError(f"found {len(words)} coordinates; wanted an x and a y for each city")
    return values.reshape(-1, 2)


def _tour(words: list[str], size: int) -> Ints:
    if len(words) == size + 1 and words[0] == words[-1]:
        words = words[:-1]
    if len(words) != size or set(words) != {str(city) for city in range(1, size + 1)}:
        raise InputError(f"the tour does not visit each of the cities 1 to {size} once")
    return np.array(words, dtype=np.int64) - 1
