"""What a search knows so far: its shortest tour, the incumbent, and its highest lower bound."""

import math
import threading
from collections.abc import Callable

import numpy as np

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.instance import MAX_EXACT

TOLERANCE = 1e-9  # with fractional costs, a tour within this share of the bound is optimal
MAX_BLUR = 1e-3  # unless that share is more than this one of the circuit's spread


class Incumbent:
    """Safe to share between threads. `tour` is replaced whole, and never changed in place."""

    def __init__(self, circuit: Circuit, tour: Ints) -> None:
        self.circuit = circuit
        self.tour: Ints = np.array(tour, dtype=np.int64)
        self.length = circuit.length(self.tour)
        one_spot = self.length == 0 and circuit.plane is not None
        self.bound = 0.0 if one_spot else -math.inf
        self.settled = False  # optimal as far as HiGHS can tell, which is not to the last unit
        self.listener: Callable[[Ints], None] | None = None  # is told of each shorter tour
        self._lock = threading.Lock()

    def offer(self, tour: Ints) -> None:
        """Keep this tour unless it is longer. Accepting ties lets a search cross plateaus."""
        length = self.circuit.length(tour)
        with self._lock:
            if length <= self.length:
                shorter = length < self.length
                self.tour = tour.astype(np.int64)
                self.length = length
                if shorter and self.listener:
                    self.listener(self.tour)

    def raise_bound(self, bound: float) -> None:
        self.bound = max(self.bound, self._rounded(bound))

    def is_proven_by(self, bound: float) -> bool:
        if self.circuit.integral and abs(self.length) >= MAX_EXACT:  # the length itself is rounded
            return False
        slack = 0.0 if self.circuit.integral or self.blurred else TOLERANCE * abs(self.length)
        return self._rounded(bound) >= self.length - slack

    @property
    def proven(self) -> bool:
        return self.is_proven_by(self.bound)

    @property
    def blurred(self) -> bool:
        """Whether a few huge costs, or a huge part of all, let the tolerance hide a choice."""
        return TOLERANCE * abs(self.length) > MAX_BLUR * self.circuit.spread > 0

    @property
    def final(self) -> bool:
        """Whether more search is of no use."""
        return self.settled or self.proven

    def _rounded(self, bound: float) -> float:
        return float(np.ceil(bound)) if self.circuit.integral else float(bound)
