"""The multi-fragment network as an `Engine`, on either backend."""

import copy
from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array

from pointer_tsp.methods.multifragment.backend import (
    Backend,
    Step,
    greedy_steps,
    log_probabilities_of,
)
from pointer_tsp.methods.multifragment.repeats import Places
from pointer_tsp.methods.multifragment.search.beam import beam_search
from pointer_tsp.methods.multifragment.search.heatmap import heatmap
from pointer_tsp.methods.multifragment.search.reconstruction import Reconstruction
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig, StepRule
from pointer_tsp.methods.multifragment.state import State
from pointer_tsp.methods.protocols import GREEDY, Constraints, Moves, Search
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import View
from pointer_tsp.problem.globe import stereographic
from pointer_tsp.problem.tours import from_city_zero
from pointer_tsp.support.deadline import Deadline
from pointer_tsp.support.parts import imported
from pointer_tsp.support.threads import thread_map

PAUSE_SECONDS = 0.5  # of reconstruction, between two reports of its tours
OPTIONS = 4  # how many of an end's likeliest partners are reported with its move
TASK_CITIES = 200  # that a thread takes at once, if the backend wants no more


class FragmentEngine:
    """An open path is a tour in which an edge from the last city to the first is fixed."""

    open_paths = True

    def __init__(self, backend: Backend, settings: MultiFragmentConfig) -> None:
        self.backend = backend
        self.share = settings.fix_share
        self.caution = settings.caution
        self.careful_below = settings.careful_below
        self.problem = settings.problem
        self.views = settings.problem.views
        self.state_class: type[State] = imported(settings.state_class)
        self.reconstruction_class: type[Reconstruction] = imported(settings.reconstruction)
        self.on_gpu = backend.on_gpu
        self.constraints = Constraints()

    def constrained(self, constraints: Constraints) -> "FragmentEngine":
        engine = copy.copy(self)
        engine.constraints = constraints
        return engine

    def full_batch(self, size: int, width: int) -> int:
        return self.backend.workers * max(1, self.backend.batch_cities // (size * width))

    def compile(self, count: int, size: int, closed: bool, search: Search) -> None:
        """On a toy instance, to which the real one's fixed edges must not be applied."""
        toy = self.problem.toy()[None]
        self.constrained(Constraints()).construct(toy, True, GREEDY)

    def view(self, points: Floats, closed: bool, number: int, count: int) -> View:
        return self.problem.view(points, number, count)

    def compile_reconstruction(self, count: int, size: int, closed: bool, seconds: float) -> None:
        self.reconstruction(np.random.default_rng(0)).compile()

    def construct(
        self,
        points: Floats,
        closed: bool,
        search: Search,
        rng: np.random.Generator | None = None,
        deadline: Deadline | None = None,
        advanced: Callable[[float], object] = lambda _: None,
    ) -> Ints:
        count, size = points.shape[:2]
        width = search.width
        backend = self.backend
        rule = StepRule.of(self.share, self.caution, search.temperature)
        rule = rule.for_size(size, self.careful_below)
        stop = Deadline(whole=deadline)
        tours = np.empty((count * width, self.problem.steps(size)), np.int64)
        # A task fills so many rows of `tours`: one instance's beams, or a batch of rollouts.
        rows = width if search.beam else max(1, max(backend.batch_cities, TASK_CITIES) // size)
        # Each task has its own random numbers, so the number of cores cannot change a result.
        seed = int((rng or np.random.default_rng(0)).integers(2**62))

        def roll_out(row: int) -> None:
            owners = np.arange(row, min(row + rows, len(tours))) // width
            places = [self._places(points[owner], closed) for owner in owners]
            states = [self.state_class.of(each.points, each.fixed_edges) for each in places]
            noise = np.random.default_rng([seed, row])
            backend.complete(states, rule, noise, stop, lambda k: advanced(k / size / width))
            tours[row : row + rows] = [
                each.order_of_cities(state.padded_tour())
                for each, state in zip(places, states, strict=True)
            ]

        def search_beams(row: int) -> None:
            places = self._places(points[row // width], closed)
            state = self.state_class.of(places.points, places.fixed_edges)
            beams = beam_search(backend, state, rule, width, stop)
            found = np.array(list(map(places.order_of_cities, beams)))
            lengths = self.constraints.scored(self.problem, points[row // width], found)
            ranking = np.argsort(lengths, kind="stable")
            tours[row : row + width] = found[np.resize(ranking, width)]
            advanced(1)

        tasks = range(0, len(tours), rows)
        work = search_beams if search.beam else roll_out
        thread_map(min(backend.workers, len(tasks)), work, tasks, on_error=stop.cancel)
        return _orders(tours, closed).reshape(count, width, -1)

    def reconstruct(
        self,
        points: Floats,
        orders: Ints,
        closed: bool,
        rng: np.random.Generator,
        deadline: Deadline,
        seconds: float,
    ) -> Iterator[Ints]:
        reconstruction = self.reconstruction(rng)
        all_places = [self._places(instance, closed, lossless=True) for instance in points]
        for places, order in zip(all_places, orders, strict=True):
            lengths = None
            if self.constraints.lengths:
                lengths = places.measured_by(self.constraints.lengths)
            reconstruction.add(
                places.points, places.order_of_places(order), places.fixed_edges, lengths
            )
        while True:
            deadline.check()
            reconstruction.run(deadline, deadline.part(PAUSE_SECONDS))
            found = map(Places.order_of_cities, all_places, reconstruction.tours())
            yield _orders(np.stack(list(found)), closed)

    def heatmap(self, points: Floats, fixed_edges: Ints) -> csr_array:
        return heatmap(self.backend, self.state_class, points, fixed_edges, self.caution)

    def first_logits(self, points: Floats, fixed_edges: Ints) -> tuple[Ints, Floats]:
        """The edges (E, 2) that the first step offers, from city to city, and their logits."""
        state = self.state_class.of(points, fixed_edges)
        graph = state.observe()
        (logits,) = self.backend.logits([graph])
        return state.between_cities(state.ends[graph.ends]), logits

    def steps(self, points: Floats, closed: bool = True) -> Iterator[Step]:
        """The steps that make the greedy tour of one instance."""
        places = self._places(points, closed)
        state = self.state_class.of(places.points, places.fixed_edges)
        rule = StepRule.of(self.share, self.caution).for_size(len(points), self.careful_below)
        for candidates, probabilities, fixed in greedy_steps(self.backend, state, rule):
            yield Step(places.cities(candidates), probabilities, places.cities(fixed))

    def moves(self, points: Floats, closed: bool, search: Search = GREEDY) -> Moves:
        moves = []
        options = []
        chances = []
        for edges, probabilities, fixed in self.steps(points, closed):
            for end, partner in fixed:
                near = np.flatnonzero((edges == end).any(axis=1))
                near = near[np.argsort(-probabilities[near])[:OPTIONS]]
                spare = (0, OPTIONS - len(near))
                moves.append((end, partner))
                options.append(np.pad(_other_ends(edges[near], end), spare))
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
            edges, logits = self.first_logits(cities, np.column_stack([path[:-1], path[1:]]))
            last = path[-1]
            leaving = edges[:, 0] == last
            if not self.problem.directed:
                leaving |= edges[:, 1] == last
            scores = log_probabilities_of(logits[leaving])
            row[_other_ends(edges[leaving], last)] = scores - np.logaddexp.reduce(scores)
        return result

    def reconstruction(self, rng: np.random.Generator) -> Reconstruction:
        return self.reconstruction_class(self.backend, self.state_class, rng)

    def _places(self, points: Floats, closed: bool, lossless: bool = False) -> Places:
        """One instance as the network decodes it. If `lossless`, no best tour is ruled out."""
        if self.constraints.on_globe:
            points = stereographic(points)
        edges = list(self.constraints.fixed_edges)
        if not closed:
            edges.insert(0, (len(points) - 1, 0))
        fixed_edges = np.array(edges, np.int64).reshape(-1, 2)
        places = self.state_class.places(points, fixed_edges)
        if lossless and not places.loses_nothing:
            return Places(points, fixed_edges, merge=False)
        return places


def _other_ends(edges: Ints, city: int) -> Ints:
    """Where these edges (k, 2) lead. Each has `city` as one of its ends."""
    return edges.sum(axis=1) - city


def _orders(tours: Ints, closed: bool) -> Ints:
    """The tours, begun at city 0. A path is turned so that it ends at the last city."""
    tours = from_city_zero(tours)
    if not closed:
        backwards = tours[:, -1] != tours.shape[1] - 1
        tours[backwards, 1:] = tours[backwards, :0:-1]
    return tours
