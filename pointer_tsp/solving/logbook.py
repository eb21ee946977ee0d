"""The account of a search: its best tour, who shortened it and when, and what was left out."""

import time

from pointer_tsp.classical.record import Record
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.solution import Solution, Stage
from pointer_tsp.problem.tours import check_tours
from pointer_tsp.solving.route import Route


class Logbook:
    record: Record  # from the first order on

    def __init__(self, route: Route) -> None:
        self.route = route
        self.stages: list[Stage] = []
        self.notes: list[str] = []
        self.activity = "starting"
        self._began = self._stage_began = time.monotonic()

    def begin(self, activity: str) -> None:
        self.activity, self._stage_began = activity, time.monotonic()

    def add(self, method: str, order: Ints) -> None:
        """Keep an order if it is the shortest so far, and end its method's stage."""
        tour = self.route.tour_of(order)
        if self.stages:
            self.record.offer(tour)
        else:
            self.record = Record(self.route.circuit, tour)
        self.end(method)

    def end(self, method: str) -> None:
        """End a stage. A method that goes on from itself stays one stage."""
        length = self.route.instance.length(
            self.route.order_of(self.record.tour), self.route.closed
        )
        now = time.monotonic()
        seconds, self._stage_began = now - self._stage_began, now
        if self.stages and self.stages[-1].method == method:
            self.stages[-1] = Stage(method, length, self.stages[-1].seconds + seconds)
        else:
            self.stages.append(Stage(method, length, seconds))

    def describe(self) -> str:
        return f"{self.activity}: {self.record.length:,.8g}" if self.stages else self.activity

    def solution(self) -> Solution:
        route, record, length = self.route, self.record, self.stages[-1].length
        order = route.order_of(record.tour)
        check_tours(order[None])
        bound = None
        if record.proven:
            bound = length
        elif record.bound > -float("inf"):
            bound = int(record.bound) if route.instance.integral else record.bound
        return Solution(
            route.instance,
            order,
            route.closed,
            tuple(self.stages),
            time.monotonic() - self._began,
            bound,
            record.proven,
            tuple(self.notes),
        )
