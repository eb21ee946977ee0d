"""The log of a search: its best tour, what shortened it and when, and what was left out."""

import math
import time
from collections.abc import Callable

from pointer_tsp.classical.incumbent import Incumbent
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.solution import Solution, Stage
from pointer_tsp.problem.tours import check_tours
from pointer_tsp.solving.route import Route

SEEDED = ", seeded by the network"  # ends the name of such a stage


class StageLog:
    incumbent: Incumbent  # from the first order on

    def __init__(
        self, route: Route, on_progress: Callable[[Solution], object] | None = None
    ) -> None:
        self.route, self.on_progress = route, on_progress
        self._told = math.inf  # the length of the last tour that `on_progress` got
        self.stages: list[Stage] = []
        self.notes: list[str] = []
        self.activity = "starting"
        self._began = self._stage_began = time.monotonic()

    def begin(self, activity: str) -> None:
        self.activity = activity
        self._stage_began = time.monotonic()

    def add(self, method: str, order: Ints) -> None:
        """Keep an order if it is the shortest so far, and end its method's stage."""
        tour = self.route.tour_of(order)
        if self.on_progress:
            self.tell(method, self.route.order_of(tour))
        if self.stages:
            self.incumbent.offer(tour)
        else:
            self.incumbent = Incumbent(self.route.circuit, tour)
            if self.on_progress:
                self.incumbent.listener = self._found
        self.end(method)

    def tell(self, method: str, order: Ints) -> None:
        """Give `on_progress` an order, if it is shorter than all before."""
        route, now = self.route, time.monotonic()
        if self.on_progress and (length := route.instance.length(order, route.closed)) < self._told:
            self._told = length
            stages = (*self.stages, Stage(method, length, now - self._stage_began))
            self.on_progress(
                Solution(route.instance, order, route.closed, stages, now - self._began)
            )

    def _found(self, tour: Ints) -> None:
        self.tell(f"classical: {self.activity}", self.route.order_of(tour))

    def end(self, method: str) -> None:
        """End a stage. A method that goes on from itself stays one stage."""
        length = self.route.instance.length(
            self.route.order_of(self.incumbent.tour), self.route.closed
        )
        now = time.monotonic()
        seconds = now - self._stage_began
        self._stage_began = now
        if self.stages and self.stages[-1].method == method:
            self.stages[-1] = Stage(method, length, self.stages[-1].seconds + seconds)
        else:
            self.stages.append(Stage(method, length, seconds))

    @property
    def seeded(self) -> bool:
        return any(stage.method.endswith(SEEDED) for stage in self.stages)

    def describe(self) -> str:
        return f"{self.activity}: {self.incumbent.length:,.8g}" if self.stages else self.activity

    def solution(self) -> Solution:
        route = self.route
        incumbent = self.incumbent
        length = self.stages[-1].length
        order = route.order_of(incumbent.tour)
        check_tours(order[None])
        bound = None
        if incumbent.proven:
            bound = length
        elif incumbent.bound > -float("inf"):
            bound = (
                int(incumbent.bound) if route.instance.integral else incumbent.bound / route.scale
            )
        return Solution(
            route.instance,
            order,
            route.closed,
            tuple(self.stages),
            time.monotonic() - self._began,
            bound,
            incumbent.proven,
            tuple(self.notes),
        )
