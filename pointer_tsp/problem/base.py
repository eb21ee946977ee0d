"""What a kind of problem is. Each one is a file in `kinds/`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints

Distribution = Callable[[np.random.Generator, int], Floats]  # draws an instance of so many cities


class View(NamedTuple):
    """The same instances as a network has not yet seen them."""

    points: Floats
    restore: Callable[[Ints], Ints] = lambda orders: orders  # from the view's orders to the real


class Problem(ABC):
    """An instance is an array with a row for each city, and its problem says what the rows mean.

    Throughout the package such an array is called `points`. Leading axes make a batch.
    """

    name: str  # of its file here, in classical/labellers/ and in methods/multifragment/features/
    plural: str  # what a set of them holds, for messages
    row: str  # how many numbers a city has, for messages
    arrays: tuple[str, ...]  # what an .npz holds of it
    distributions: dict[str, Distribution]
    directed = False  # whether a tour and its reverse differ
    fewest_cities, most_cities = 1, 20_000  # in an instance of a set; `solve` takes more
    violation = ""  # what a tour is that `feasible` rejects, such as "late", if it rejects any
    views = "views"  # what `view` gives, for reports
    test_file: str  # the default test set, which `test_set` makes
    test_summary: str

    @abstractmethod
    def width(self, size: int) -> int:
        """The length of a row, in an instance of so many cities."""

    @abstractmethod
    def lengths(self, points: Floats, tours: Ints) -> Floats:
        """The float64 length of each tour, with the edge back to its start."""

    def feasible(self, points: Floats, tours: Ints) -> np.ndarray:
        """Whether each tour keeps the problem's constraints."""
        return np.ones(tours.shape[:-1], bool)

    def scored(self, points: Floats, tours: Ints) -> Floats:
        """The lengths, but NaN for a tour that is not feasible: it is never averaged in."""
        return np.where(self.feasible(points, tours), self.lengths(points, tours), np.nan)

    @abstractmethod
    def positions(self, points: Floats) -> Floats:
        """(n, 2): where to draw the cities of one instance."""

    def view(self, points: Floats, number: int, count: int) -> View:
        """One of `count` views of a batch, for --augment. View 0 is the batch itself."""
        return View(points)

    @abstractmethod
    def test_set(self) -> Floats:
        """Never train or tune on it."""

    def joined(self, arrays: list[np.ndarray]) -> np.ndarray:
        """Instances from the `arrays` of an .npz."""
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=-1)

    def split(self, points: Floats) -> Mapping[str, Floats]:
        """The inverse of `joined`. Unless a problem knows better, its arrays are equally wide."""
        return dict(zip(self.arrays, np.split(points, len(self.arrays), axis=-1), strict=True))

    def check(self, points: Floats, rows: Ints) -> None:  # noqa: B027
        """Refuse what finite numbers can still get wrong. `rows` numbers the instances."""

    def fits(self, shape: tuple[int, ...]) -> bool:
        """Whether an array of this shape could be an instance, or a batch."""
        size = shape[-2] if len(shape) > 1 else 0
        return size >= self.fewest_cities and shape[-1] == self.width(size) and min(shape) > 0
