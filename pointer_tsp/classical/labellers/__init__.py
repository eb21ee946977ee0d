"""The classical side of each kind of problem. The file with a problem's name gives `LABELLER`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module

from pointer_tsp.classical.circuit import Circuit
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem
from pointer_tsp.support.errors import InputError


@dataclass(frozen=True)
class Labeller:
    label: Callable[[Floats, int], Ints]  # a near-optimal tour from city 0, for an effort from 1
    # (points, mate, ends): a short cycle of the open ends of a partial tour, from their old order.
    complete: Callable[[Floats, Ints, Ints], Ints]
    baselines: Mapping[str, Callable[[Floats], Ints]]  # shown beside a network
    circuit: Callable[[Floats], Circuit] | None = None  # for --polish and --exact
    method: str = "edge assembly and Lin-Kernighan"


def labeller_of(problem: Problem) -> Labeller:
    return import_module(f"{__name__}.{problem.name}").LABELLER


def circuit_of(problem: Problem) -> Callable[[Floats], Circuit]:
    if circuit := labeller_of(problem).circuit:
        return circuit
    raise InputError(f"--polish and --exact do not work on {problem.plural}")
