"""What a kind of problem is. The built-in ones are in `pointer_tsp/problems/`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import are_permutations
from pointer_tsp.support.errors import RunError

TEST_SEED = 1234  # of every generated test set. Never train or tune on it
TOY_SIZE = 12  # cities

Distribution = Callable[[np.random.Generator, int], Floats]  # draws an instance of so many cities


class View(NamedTuple):
    """The same instances as a network has not yet seen them."""

    points: Floats
    restore: Callable[[Ints], Ints] = lambda orders: orders  # from the view's orders to the real


class Problem:
    """An instance is an array with a row for each city, and its problem says what the rows mean.

    Throughout the package such an array is called `points`. Leading axes make a batch. A solution
    is a `tour`: it lists cities from city 0, and returns there at its end.

    A problem of your own needs `name`, `columns`, `draw` and `cost`, and `allows` if it has
    constraints. The built-in ones override the methods for whole batches instead, which is faster.
    """

    name: str
    columns: tuple[str, ...]  # what the numbers in a city's row are
    # Whether a tour lists every city exactly once. If not, it is padded with 0: it waits at city 0.
    visits_each_once = False
    directed = False  # whether a tour and its reverse differ
    fewest_cities = 3
    most_cities = 20_000  # in an instance of a set; `solve` takes more
    cost_name = "cost"  # for reports
    violation = "infeasible"  # what a tour is that breaks a constraint, or "" if there are none
    views = "views"  # what `view` gives, for reports
    labeller: Any = None  # a `Labeller`, or a `Part` that names one
    test_count = 256  # instances in the default test set
    test_size = 50  # and cities in each

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        """A random instance of about so many cities, from `rng` and from nothing else."""
        raise NotImplementedError(f"{type(self).__name__} needs `draw`, or `distributions`")

    def cost(self, points: Floats, tour: Ints) -> float:
        """The cost of one tour. Lower is better."""
        raise NotImplementedError(f"{type(self).__name__} needs `cost`, or `lengths`")

    def allows(self, points: Floats, tour: Ints) -> bool:
        """Whether one tour keeps the problem's constraints."""
        return True

    @property
    def distributions(self) -> dict[str, Distribution]:
        """What `--distribution` can name. The first is the default."""
        return {self.name: self.draw}

    @property
    def built_in(self) -> bool:
        """What is made from a user's code is never cached, as that code may change."""
        return type(self).__module__.startswith("pointer_tsp.")

    @property
    def plural(self) -> str:
        """What to call several instances, in messages."""
        return f"instances of {self.name}"

    @property
    def row(self) -> str:
        """How many numbers a city has, for messages."""
        return str(len(self.columns))

    @property
    def arrays(self) -> tuple[str, ...]:
        """The names of the arrays that hold the instances in an .npz."""
        return (self.name,)

    @property
    def test_file(self) -> str:
        """Where the default test set is kept."""
        return f"test.{self.name}.npz"

    def width(self, size: int) -> int:
        """The length of a row, in an instance of so many cities."""
        return len(self.columns)

    def steps(self, size: int) -> int:
        """The length of a padded tour, in an instance of so many cities."""
        return size if self.visits_each_once else 2 * size

    def padded(self, size: int, tour: Ints | Sequence[int]) -> Ints:
        """A tour that a state or a labeller made, as a row of a batch."""
        tour = np.asarray(tour, np.int64)
        if len(tour) > self.steps(size):
            raise RunError(f"a tour has {len(tour)} steps, and `steps` allows {self.steps(size)}")
        return np.concatenate([tour, np.zeros(self.steps(size) - len(tour), np.int64)])

    def trimmed(self, tours: Ints) -> Ints:
        """Without the padding at the end that all of these tours have."""
        if self.visits_each_once:
            return tours
        used = np.flatnonzero((tours > 0).reshape(-1, tours.shape[-1]).any(axis=0))
        return tours[..., : used.max(initial=0) + 1]

    def are_tours(self, size: int, tours: Ints) -> np.ndarray:
        """Whether each has the form of a tour of so many cities. It may still be infeasible."""
        if self.visits_each_once:
            return are_permutations(tours)
        return np.asarray(((tours >= 0) & (tours < size)).all(axis=-1) & (tours[..., 0] == 0))

    @property
    def tour_form(self) -> str:
        """What `are_tours` asks of a tour, for messages."""
        if self.visits_each_once:
            return "visit every city exactly once"
        return "begin at city 0 and name only the instance's cities"

    def check_tours(self, size: int, tours: Ints) -> None:
        valid = self.are_tours(size, tours)
        if not valid.all():
            raise RunError(f"tour {np.argmin(valid)} does not {self.tour_form}")

    def lengths(self, points: Floats, tours: Ints) -> Floats:
        """The float64 cost of each tour. For the TSP that is its length."""
        return self._for_each(self.cost, points, tours, np.float64)

    def feasible(self, points: Floats, tours: Ints) -> np.ndarray:
        """Whether each tour keeps the problem's constraints."""
        if not self.violation:
            return np.ones(tours.shape[:-1], bool)
        return self._for_each(self.allows, points, tours, bool)

    def _for_each(
        self, judge: Callable[[Floats, Ints], Any], points: Floats, tours: Ints, result: type
    ) -> np.ndarray:
        def judge_one(instance: Floats, tour: Ints) -> Any:
            return judge(instance.astype(np.float64), self.trimmed(tour))

        return np.vectorize(judge_one, [result], signature="(n,w),(k)->()")(points, tours)

    def scored(self, points: Floats, tours: Ints) -> Floats:
        """The lengths, but NaN for a tour that is not feasible: it is never averaged in."""
        return np.where(self.feasible(points, tours), self.lengths(points, tours), np.nan)

    def positions(self, points: Floats) -> Floats:
        """(n, 2): where the cities of one instance lie."""
        return points[:, :2]

    def view(self, points: Floats, number: int, count: int) -> View:
        """One of `count` views of a batch, for --augment. View 0 is the batch itself."""
        return View(points)

    def drawn(self, rng: np.random.Generator, size: int) -> Floats:
        """An instance from the default distribution."""
        return next(iter(self.distributions.values()))(rng, size)

    def toy(self) -> Floats:
        """A small instance, to compile on or to try code with."""
        return self.drawn(np.random.default_rng(0), TOY_SIZE)

    def test_set(self) -> Floats:
        """The default test instances. Never train or tune on them."""
        rng = np.random.default_rng(TEST_SEED)
        return np.stack([self.drawn(rng, self.test_size) for _ in range(self.test_count)])

    def joined(self, arrays: list[np.ndarray]) -> np.ndarray:
        """Instances from the `arrays` of an .npz. Raises ValueError if their shapes disagree."""
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=-1)

    def split(self, points: Floats) -> Mapping[str, Floats]:
        """The inverse of `joined`. Unless a problem knows better, its arrays are equally wide."""
        return dict(zip(self.arrays, np.split(points, len(self.arrays), axis=-1), strict=True))

    def check(self, points: Floats, rows: Ints) -> None:
        """Refuse what finite numbers can still get wrong. `rows` numbers the instances."""

    def fits(self, shape: tuple[int, ...]) -> bool:
        """Whether an array of this shape could be an instance, or a batch."""
        size = shape[-2] if len(shape) > 1 else 0
        return size >= self.fewest_cities and shape[-1] == self.width(size) and min(shape) > 0
