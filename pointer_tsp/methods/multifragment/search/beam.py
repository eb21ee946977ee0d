"""Beam search over partial tours.

A step fixes many edges, and nearly all of its doubt lies in the last of them. So a beam branches
there: it takes the greedy step, or that step with a rival in place of its least sure edge. Until
the beam is full no edge counts as certain, or a sure network would leave it nowhere to branch.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pointer_tsp.methods.multifragment.backend import Backend, log_probabilities_of
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import StepRule
from pointer_tsp.methods.multifragment.state import State
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.deadline import Deadline

RIVALS = 3  # branches of each beam, beside its greedy step


class _Branch(NamedTuple):
    log_probability: float  # of all its edges
    state: State


def beam_search(
    backend: Backend, state: State, rule: StepRule, width: int, deadline: Deadline
) -> list[Ints]:
    """Distinct orders, at least `width` if the branches allow. Width 1 gives the greedy tour."""
    branches = [_Branch(0.0, state)]
    tours = {}
    while branches:
        deadline.check()
        beams: dict[bytes, tuple[float, State]] = {}
        kept = set()
        for score, after in sorted(branches, key=lambda branch: -branch.log_probability):
            key = after.key()
            kept.add(key)
            if after.edges_left:
                beams.setdefault(key, (score, after))
            else:
                tour = after.padded_tour()
                tours[tour.tobytes()] = tour
            if len(kept) == width:
                break
        scored = backend.score([beam for _, beam in beams.values()]) if beams else []
        step = rule if len(beams) == width else rule._replace(certain=np.inf)
        branches = [
            branch
            for beam, (graph, logits) in zip(beams.values(), scored, strict=True)
            for branch in _branches(*beam, graph, logits, step)
        ]
    return list(tours.values())


def _branches(
    score: float, state: State, graph: Observation, logits: Floats, rule: StepRule
) -> Iterator[_Branch]:
    """The greedy step, and that step with each of a few rivals in place of its last edge."""
    edges = state.ends[graph.ends]
    log_probabilities = log_probabilities_of(logits)
    chosen = state.choose(graph, logits, rule)
    greedy = state.copy()
    chosen = chosen[greedy.advance(edges[chosen])]
    yield _Branch(score + log_probabilities[chosen].sum(), greedy)

    settled = chosen[:-1]
    last = chosen[-1]
    rivals = np.flatnonzero(np.isin(edges, edges[last]).any(axis=1) & (logits <= logits[last]))
    rivals = rivals[np.argsort(-logits[rivals], kind="stable")]
    found = 0
    for rival in rivals[rivals != last]:
        step = np.append(settled, rival)
        branch = state.copy()
        if branch.fix(edges[step]).all():
            yield _Branch(score + log_probabilities[step].sum(), branch)
            found += 1
        if found == RIVALS:
            break
