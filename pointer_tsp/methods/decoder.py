"""From cities to tours, by the decoder that the settings name. The network alone makes them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pointer_tsp.methods.protocols import GREEDY, DecoderConfig, Engine, Search
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import canonical, from_city_zero
from pointer_tsp.support.deadline import Deadline, OutOfTime
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.threads import usable_cores

BLOCK_CITIES = 200_000  # decoded or measured at once, which keeps memory flat
RECONSTRUCT_SECONDS = 1.0  # for each instance, unless --time_limit says otherwise


class Decoded(NamedTuple):
    """The tours that a `Model` made, and their lengths."""

    tours: Ints  # (count, n) from city 0, or (count, top_k or width, n). The value -1 pads
    lengths: Floats  # of each tour; infinite for one that is all padding


def check_support(config: DecoderConfig, engine: Engine) -> None:
    if config.decode == "reconstruct" and not engine.open_paths:
        raise InputError(
            f"--decode=reconstruct does not work with --model={config.model}, which learns only "
            "closed tours; use greedy, sample or beam"
        )


def seconds_each(config: DecoderConfig) -> float:
    if config.time_limit is not None:
        return config.time_limit
    return RECONSTRUCT_SECONDS if config.decode == "reconstruct" else np.inf


class Decoder:
    """Takes a batch of points in any unit. If not `closed`, paths run from first to last.

    It makes a first tour, which no time limit cuts short, and then searches from each view.
    """

    def __init__(self, engine: Engine, config: DecoderConfig, closed: bool = True) -> None:
        check_support(config, engine)
        self.engine = engine
        self.config = config
        self.closed = closed
        self.rng = np.random.default_rng(config.random_seed)
        self.greedy_search = GREEDY if config.both_ends else Search()
        self.first_search = self.greedy_search
        if config.decode == "sample":
            self.search = Search(config.width, config.temperature)
        elif config.decode == "beam":
            self.search = Search(config.width, beam=True)
        else:
            self.search = self.greedy_search
        self.searches = dict.fromkeys(range(config.augment), self.search)  # by view
        if config.decode != "beam":  # the first tour is then one of those of view 0
            self.first_search = replace(self.search, width=1)
            self.searches[0] = replace(self.search, width=self.search.width - 1)
            self.searches = {view: x for view, x in self.searches.items() if x.width}
        self.cut_short = 0  # instances on which `decode` had no time for every view
        # What reconstruction may plan for. Where local search follows, there is no time to spare.
        self.seconds = 0.0 if config.polish else seconds_each(config)

    @property
    def method(self) -> str:
        config = self.config
        name = {
            "greedy": "greedy",
            "sample": f"best of {config.width} samples" if config.width > 1 else "one sample",
            "beam": f"beam search of width {config.width}",
            "reconstruct": "reconstruction",
        }[config.decode]
        if not config.both_ends:
            name += ", one-ended"
        return name if config.augment == 1 else f"{name}, {config.augment} {self.engine.views}"

    def block(self, size: int, cities: int) -> int:
        """How many instances to decode at once, so as to hold about so many cities."""
        if self.config.decode == "reconstruct" or self.config.time_limit is not None:
            return self.engine.full_batch(size, self.search.width)
        return max(usable_cores(), cities // (size * self.search.width))

    def prepare(self, count: int, size: int) -> None:
        """Compile ahead, so that time limits are spent on search."""
        for search in {self.first_search, *self.searches.values()}:
            self.engine.compile(count, size, self.closed, search)
        if self.config.decode == "reconstruct":
            self.engine.compile_reconstruction(count, size, self.closed, self.seconds)

    def first(
        self,
        points: Floats,
        deadline: Deadline | None = None,
        advanced: Callable[[float], object] = lambda _: None,
    ) -> Ints:
        """(count, n): the greedy orders, or for sampling the first samples."""
        search = self.first_search
        rng = self.rng if search.temperature else None
        return self.engine.construct(points, self.closed, search, rng, deadline, advanced)[:, 0]

    def samples(self, points: Floats) -> Ints:
        """(count, width, n): all the sampled tours, of which `decode` takes the shortest."""
        first = self.first(points)[:, None]
        rest = [self.from_view(points, view, Deadline()) for view in self.searches]
        return np.concatenate([first, *rest], axis=1)

    def decode(
        self, points: Floats, advanced: Callable[[float], object] = lambda _: None, share: float = 1
    ) -> Ints:
        """(count, top_k, n): the shortest tours found, best first.

        The first tour is always finished; what follows it stops at this share of the time limit.
        """
        limit = share * seconds_each(self.config)
        rebuild = self.config.decode == "reconstruct"
        deadline = Deadline(limit * len(points))
        passes = 1 + sum(search.width for search in self.searches.values())

        def progress(width: int) -> Callable[[float], object]:
            return lambda problems: advanced(0 if rebuild else problems * width / passes)

        first = self.first(points, advanced=progress(1))
        left = limit * len(points)
        best = self.shortest(points, first[:, None])
        finished = 0
        with suppress(OutOfTime):
            for better in self.improvements(points, first, deadline, progress(self.search.width)):
                best = better
                finished += 1
                if rebuild:
                    left_before = left
                    left = deadline.left
                    advanced((left_before - left) / limit)
        if finished < len(self.searches):
            self.cut_short += len(points)
        return from_city_zero(best) if rebuild else best

    def improvements(
        self,
        points: Floats,
        first: Ints,
        deadline: Deadline,
        advanced: Callable[[float], object] = lambda _: None,
    ) -> Iterator[Ints]:
        """The best orders (count, top_k, n) after each view and sweep. May raise OutOfTime."""
        best = first[:, None]
        for view in self.searches:
            found = self.from_view(points, view, deadline, advanced)
            best = self.shortest(points, np.concatenate([best, found], axis=1))
            yield best
        if self.config.decode == "reconstruct" and points.shape[1] > 3:
            sweeps = self.engine.reconstruct(
                points, best[:, 0], self.closed, self.rng, deadline, self.seconds
            )
            for orders in sweeps:
                yield orders[:, None]

    def from_view(
        self,
        points: Floats,
        view: int,
        deadline: Deadline,
        advanced: Callable[[float], object] = lambda _: None,
    ) -> Ints:
        """(count, width, n) orders."""
        seen, restore = self.engine.view(points, self.closed, view, self.config.augment)
        search = self.searches[view]
        orders = self.engine.construct(seen, self.closed, search, self.rng, deadline, advanced)
        return restore(orders)

    def shortest(self, points: Floats, orders: Ints) -> Ints:
        """The best of `orders` (count, S, n); with --top_k, that many distinct ones, then -1s."""
        usable = orders[..., 0] >= 0
        problem = self.engine.problem
        # Paths all lack the same edge, so they can be measured as tours.
        if self.engine.constraints.lengths:
            lengths = self.engine.constraints.scored(problem, points[0], np.maximum(orders, 0))
        else:
            lengths = problem.scored(points[:, None], np.maximum(orders, 0))
        ranking = np.lexsort((lengths, ~usable))  # the NaN of an infeasible one sorts last
        ranked = np.take_along_axis(orders, ranking[..., None], axis=1)
        keep = self.config.top_k if self.search.beam else 1
        if keep == 1:
            return ranked[:, :1]
        result = np.full((len(orders), keep, orders.shape[2]), -1)
        for row, tours in enumerate(ranked):
            spelt = tours if problem.directed else canonical(tours)
            firsts = np.sort(np.unique(spelt, axis=0, return_index=True)[1])[:keep]
            result[row, : len(firsts)] = tours[firsts]
        return result
