"""From cities to tours, by the decoder that the settings name. The network alone makes them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from pointer_tsp.methods.protocols import GREEDY, DecoderConfig, Engine, Search
from pointer_tsp.methods.registry import MODELS
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import (
    canonical,
    from_city_zero,
    is_matrix,
    tour_lengths,
)
from pointer_tsp.support.deadline import Deadline, OutOfTime
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.threads import usable_cores

RECONSTRUCT_SECONDS = 1.0  # for each instance, unless --time_limit says otherwise


class Decoded(NamedTuple):
    tours: Ints  # (count, n), from city 0; (count, top_k, n) with top_k, where -1 pads
    lengths: Floats  # (count,), or (count, top_k) with infinity for the padding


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


def method_name(config: DecoderConfig) -> str:
    name = {
        "greedy": "greedy",
        "sample": f"best of {config.width} samples",
        "beam": f"beam search of width {config.width}",
        "reconstruct": "reconstruction",
    }[config.decode]
    name += "" if config.both_ends else ", one-ended"
    if config.augment > 1 and config.model in MODELS and MODELS[config.model].matrices:
        return f"{name}, {config.augment} views"
    views = "rotations" if _rotates(config) else "starts"
    return name if config.augment == 1 else f"{name}, {config.augment} {views} and reflections"


def _rotates(config: DecoderConfig) -> bool:
    return config.model in MODELS and not MODELS[config.model].has_start


class Decoder:
    """Takes points (count, n, 2) in any unit. If not `closed`, paths run from first to last."""

    def __init__(self, engine: Engine, config: DecoderConfig, closed: bool = True) -> None:
        check_support(config, engine)
        self.engine, self.config, self.closed = engine, config, closed
        self.rng = np.random.default_rng(config.random_seed)
        self.greedy_search = GREEDY if config.both_ends else Search()
        self.search = {
            "sample": Search(config.width, config.temperature),
            "beam": Search(config.width, beam=True),
        }.get(config.decode, self.greedy_search)
        # View 0, searched greedily, is the greedy tour, which is always made first.
        self.views = range(self.search is self.greedy_search, config.augment)
        self.cut_short = 0  # instances on which `decode` had no time for every view
        # What reconstruction may plan for. Where local search follows, there is no time to spare.
        self.seconds = 0.0 if config.polish else seconds_each(config)

    def block(self, size: int, cities: int) -> int:
        """How many instances to decode at once, so as to hold about so many cities."""
        if self.config.decode == "reconstruct" or self.config.time_limit is not None:
            return self.engine.full_batch(size, self.search.width)
        return max(usable_cores(), cities // (size * self.search.width))

    def prepare(self, count: int, size: int) -> None:
        """Compile ahead, so that time limits are spent on search."""
        self.engine.compile(count, size, self.closed, self.greedy_search)
        if self.views:
            self.engine.compile(count, size, self.closed, self.search)
        if self.config.decode == "reconstruct":
            self.engine.compile_reconstruction(count, size, self.closed, self.seconds)

    def greedy(
        self,
        points: Floats,
        deadline: Deadline | None = None,
        advanced: Callable[[float], object] = lambda _: None,
    ) -> Ints:
        search = self.greedy_search
        return self.engine.construct(points, self.closed, search, None, deadline, advanced)[:, 0]

    def decode(
        self, points: Floats, advanced: Callable[[float], object] = lambda _: None, share: float = 1
    ) -> Ints:
        """(count, top_k, n): the shortest tours found, best first. None is longer than greedy.

        The greedy tour is always finished; what follows it stops at this share of the time limit.
        """
        limit, rebuild = share * seconds_each(self.config), self.config.decode == "reconstruct"
        deadline = Deadline(limit * len(points))
        passes = 1 + len(self.views) * self.search.width

        def progress(width: int) -> Callable[[float], object]:
            return lambda problems: advanced(0 if rebuild else problems * width / passes)

        greedy, left = self.greedy(points, advanced=progress(1)), limit * len(points)
        best = self.shortest(points, greedy[:, None])
        finished = 0
        with suppress(OutOfTime):
            for better in self.improvements(points, greedy, deadline, progress(self.search.width)):
                best, finished = better, finished + 1
                if rebuild:
                    advanced((left - (left := deadline.left)) / limit)
        self.cut_short += len(points) * (finished < len(self.views))
        return from_city_zero(best) if rebuild else best

    def improvements(
        self,
        points: Floats,
        greedy: Ints,
        deadline: Deadline,
        advanced: Callable[[float], object] = lambda _: None,
    ) -> Iterator[Ints]:
        """The best orders (count, top_k, n) after each view and sweep. May raise OutOfTime."""
        best = greedy[:, None]
        for view in self.views:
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
        """(count, width, n) orders. Odd views are mirrored, and each has its own start or angle."""
        size, backwards = points.shape[1], bool(view & 2)
        if is_matrix(points):
            return self._from_matrix_view(points, view, deadline, advanced)
        if _rotates(self.config):
            cos, sin = (f(2 * np.pi * view / self.config.augment) for f in (np.cos, np.sin))
            cities, backwards, points = np.arange(size), False, points @ [[cos, sin], [-sin, cos]]
        elif self.closed:
            cities = np.roll(np.arange(size), -(view * size // self.config.augment))
        else:
            cities = np.arange(size)[:: -1 if backwards else 1]
        seen = points[:, cities] * [-1.0 if view & 1 else 1.0, 1.0]
        found = self.engine.construct(seen, self.closed, self.search, self.rng, deadline, advanced)
        orders = cities[found]
        return from_city_zero(orders) if self.closed else orders[..., :: -1 if backwards else 1]

    def _from_matrix_view(
        self, costs: Floats, view: int, deadline: Deadline, advanced: Callable[[float], object]
    ) -> Ints:
        """Odd views travel backwards. All but the first two see slightly wrong costs."""
        if view > 1:
            costs = costs * np.random.default_rng(view).lognormal(0, 0.02, costs.shape[1:])
        seen = costs.swapaxes(1, 2)[:, ::-1, ::-1] if view & 1 else costs
        found = self.engine.construct(seen, self.closed, self.search, self.rng, deadline, advanced)
        return from_city_zero(costs.shape[1] - 1 - found[..., ::-1]) if view & 1 else found

    def shortest(self, points: Floats, orders: Ints) -> Ints:
        """The best of `orders` (count, S, n); with --top_k, that many distinct ones, then -1s."""
        usable = orders[..., 0] >= 0
        lengths = tour_lengths(points[:, None], orders)  # paths all lack the same edge
        ranking = np.argsort(np.where(usable, lengths, np.inf), axis=1, kind="stable")
        ranked = np.take_along_axis(orders, ranking[..., None], axis=1)
        keep = self.config.top_k if self.search.beam else 1
        if keep == 1:
            return ranked[:, :1]
        result = np.full((len(orders), keep, orders.shape[2]), -1)
        for row, tours in enumerate(ranked):
            spelt = tours if is_matrix(points) else canonical(tours)
            firsts = np.sort(np.unique(spelt, axis=0, return_index=True)[1])[:keep]
            result[row, : len(firsts)] = tours[firsts]
        return result
