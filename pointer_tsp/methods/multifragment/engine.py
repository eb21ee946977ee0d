"""The multi-fragment network as a `decoding.engine.Engine`, on either backend."""

import copy
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np

from pointer_tsp.methods.multifragment import MatrixConfig, MultiFragmentConfig, StepRule
from pointer_tsp.methods.multifragment.backend import Backend
from pointer_tsp.methods.multifragment.cpu.numba_backend import NumbaBackend
from pointer_tsp.methods.multifragment.features.matrix.state import whole_state
from pointer_tsp.methods.multifragment.search.beam import beam_search
from pointer_tsp.methods.multifragment.search.merging import BestTour
from pointer_tsp.methods.multifragment.search.reconstruction import Reconstruction
from pointer_tsp.methods.multifragment.state import FragmentState
from pointer_tsp.methods.protocols import GREEDY, Constraints, Moves, Search, Workload
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import as_nodes, from_city_zero, is_matrix, tour_lengths
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.threads import thread_map

PAUSE_SECONDS = 0.5  # of reconstruction, between two reports of its tours
OPTIONS = 4  # how many of an end's likeliest partners are reported with its move
TASK_CITIES = 200  # that a thread takes at once, if the backend wants no more


class FragmentEngine:
    """An open path is a tour in which an edge from the last city to the first is fixed.

    The matrix network takes costs (n, n) wherever the other takes points.
    """

    open_paths = True

    def __init__(self, backend: Backend, settings: MultiFragmentConfig) -> None:
        self.backend, self.share, self.constraints = backend, settings.fix_share, Constraints()
        self.matrices = isinstance(settings, MatrixConfig)

    def constrained(self, constraints: Constraints) -> "FragmentEngine":
        engine = copy.copy(self)
        engine.constraints = constraints
        return engine

    def full_batch(self, size: int, width: int) -> int:
        return self.backend.workers * max(1, self.backend.batch_cities // (size * width))

    def compile(self, count: int, size: int, closed: bool, search: Search) -> None:
        toy = np.eye(3, 3 if self.matrices else 2)[None]
        self.constrained(Constraints()).construct(toy, True, GREEDY)

    def compile_reconstruction(self, count: int, size: int, closed: bool, seconds: float) -> None:
        """It needs nothing more."""

    def construct(
        self,
        points: Floats,
        closed: bool,
        search: Search,
        rng: np.random.Generator | None = None,
        deadline: Deadline | None = None,
        advanced: Callable[[float], object] = lambda _: None,
    ) -> Ints:
        (count, size), width, backend = points.shape[:2], search.width, self.backend
        rule, stop = StepRule.of(self.share, search.temperature), Deadline(whole=deadline)
        tours = np.empty((count * width, size), np.int64)
        # Each task has its own random numbers, so the number of cores cannot change a result.
        rows = width if search.beam else max(1, max(backend.batch_cities, TASK_CITIES) // size)
        seed = int((rng or np.random.default_rng(0)).integers(2**62))

        def roll_out(row: int) -> None:
            owners = np.arange(row, min(row + rows, len(tours))) // width
            states = [self._first_state(points[owner], closed) for owner in owners]
            noise = np.random.default_rng([seed, row])
            backend.complete(states, rule, noise, stop, lambda k: advanced(k / size / width))
            tours[row : row + rows] = [state.order_of(state.partial.tour()) for state in states]

        def search_beams(row: int) -> None:
            state = self._first_state(points[row // width], closed)
            found = np.array([*map(state.order_of, beam_search(backend, state, rule, width, stop))])
            ranking = np.argsort(tour_lengths(state.points[None], found), kind="stable")
            tours[row : row + width] = found[np.resize(ranking, width)]
            advanced(1)

        tasks = range(0, len(tours), rows)
        work = search_beams if search.beam else roll_out
        thread_map(min(backend.workers, len(tasks)), work, tasks, on_error=stop.cancel)
        return _orders(tours, closed).reshape(count, width, size)

    def reconstruct(
        self,
        points: Floats,
        orders: Ints,
        closed: bool,
        rng: np.random.Generator,
        deadline: Deadline,
        seconds: float,
    ) -> Iterator[Ints]:
        state, points = self._first_state(points[0], closed), points.astype(np.float64)
        tours = [
            BestTour(order, self._lengths(cities), state.partial.links)
            for cities, order in zip(
                points, as_nodes(orders) if self.matrices else orders, strict=True
            )
        ]
        reconstruction = Reconstruction(self.backend, points, tours, rng)
        while True:
            deadline.check()
            reconstruction.run(deadline, deadline.part(PAUSE_SECONDS))
            yield _orders(np.stack([state.order_of(tour.order) for tour in tours]), closed)

    def heatmap(self, points: Floats) -> Floats:
        """The first step's probabilities. An edge that is no candidate has 0.

        For a matrix, row i and column j is the edge from i to j.
        """
        heat = np.zeros((len(points), len(points)))
        if len(points) > 1:
            edges, logits = self._scored(whole_state(points))
            heat[edges[:, 0], edges[:, 1]] = _probabilities(logits)
        return heat if self.matrices else heat + heat.T

    def steps(self, points: Floats, closed: bool = True) -> Iterator[tuple[Ints, Floats, Ints]]:
        """For each greedy step: the candidate edges (E, 2), their probabilities, those fixed."""
        state = self._first_state(points, closed)
        while state.edges_left:
            edges, logits = self._scored(state)
            chosen = edges[state.choose(logits, StepRule.of(self.share))]
            added = state.fix(2 * chosen + np.array([1, 0]) if self.matrices else chosen)
            yield edges, _probabilities(logits), chosen[added]

    def moves(self, points: Floats, closed: bool, search: Search = GREEDY) -> Moves:
        moves, options, chances = [], [], []
        for edges, probabilities, fixed in self.steps(points, closed):
            for end, partner in fixed:
                near = np.flatnonzero((edges == end).any(axis=1))
                near = near[np.argsort(-probabilities[near])[:OPTIONS]]
                spare = (0, OPTIONS - len(near))
                moves.append((end, partner))
                options.append(np.pad(edges[near].sum(axis=1) - end, spare))
                chances.append(np.pad(probabilities[near], spare))
        return Moves(
            self.construct(points[None], closed, GREEDY)[0, 0],
            np.array(moves, np.int64).reshape(-1, 2),
            np.array(options, np.int64).reshape(-1, OPTIONS),
            np.array(chances).reshape(-1, OPTIONS),
        )

    def next_city(self, points: Floats, visited: Ints) -> Floats:
        """The path is one fragment, and its last city's edges share the probability."""
        result = np.full(points.shape[:2], -np.inf)
        for row, cities, path in zip(result, points, visited, strict=True):
            so_far = whole_state(cities, np.column_stack([path[:-1], path[1:]]))
            edges, logits = self._scored(so_far)
            mine = (edges[:, : 1 if self.matrices else 2] == path[-1]).any(axis=1)
            scores = -np.logaddexp(0, -logits[mine].astype(np.float64))
            row[edges[mine].sum(axis=1) - path[-1]] = scores - np.logaddexp.reduce(scores)
        return result

    def _first_state(self, points: Floats, closed: bool) -> FragmentState:
        edges = [*([] if closed else [(len(points) - 1, 0)]), *self.constraints.fixed_edges]
        return whole_state(points, np.array(edges, np.int64).reshape(-1, 2))

    def _lengths(self, points: Floats) -> Callable[[Ints, Ints], Floats]:
        if is_matrix(points):
            return partial(_directed, points)
        return self.constraints.lengths or partial(_straight, points)

    def _scored(self, state: FragmentState) -> tuple[Ints, Floats]:
        graph = state.observe()
        return state.city_of(state.cities[graph.ends]), self.backend.logits([graph])[0]


def open_numba_engine(
    settings: MultiFragmentConfig, weights: Mapping[str, np.ndarray], workload: Workload
) -> FragmentEngine:
    return FragmentEngine(NumbaBackend(weights), settings)


def _orders(tours: Ints, closed: bool) -> Ints:
    """From city 0, and for a path away from the last city."""
    tours = from_city_zero(tours)
    if not closed:
        backwards = tours[:, -1] != tours.shape[1] - 1
        tours[backwards, 1:] = tours[backwards, :0:-1]
    return tours


def _straight(points: Floats, first: Ints, second: Ints) -> Floats:
    return np.hypot(*(points[first] - points[second]).T)


def _directed(costs: Floats, first: Ints, second: Ints) -> Floats:
    leaving = np.where(first % 2, first, second)
    return costs[leaving // 2, (first + second - leaving) // 2]


def _probabilities(logits: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -logits.astype(np.float64)))
