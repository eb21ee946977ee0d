"""Which edges a step tries to fix. problems/points/rollout.py does the same in TensorFlow."""

import math

import numpy as np

from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.kernels import kernel


@kernel
def weighed(logits: Floats, stakes: Floats, caution: float) -> Floats:
    """The logits, lowered for the likely edges with high `stakes`, and raised for those with low.

    One wrong edge between two clusters costs more than many inside them, so it had better wait.
    A likely edge has odds above 1. Their excess is divided by its weight: its stake against the
    geometric mean of the likely edges', to the power of `caution`. So it stays likely, and never
    falls behind an edge that the network rejects.
    """
    likely = np.flatnonzero(logits > 0)
    usual = 0.0
    for edge in likely:
        usual += math.log(stakes[edge]) / len(likely)
    result = logits.copy()
    for edge in likely:
        weight = math.exp(caution * (math.log(stakes[edge]) - usual))
        inverse_odds = math.exp(-np.float64(logits[edge]))  # the odds themselves could overflow
        result[edge] += math.log(inverse_odds + (1 - inverse_odds) / weight)
    return result


@kernel
def surest_edges(
    logits: Floats, edges_left: int, share: float, certain: float, temperature: float, seed: int
) -> Ints:
    """The edges' numbers, surest first. `StepRule` explains `share`, `certain` and `temperature`.

    The loops write every edge, and count only those to keep. That is quicker than a branch.
    """
    priorities = np.empty(len(logits))
    likely = 0
    for edge in range(len(logits)):
        priorities[edge] = logits[edge]
        if temperature:
            priorities[edge] += temperature * _gumbel(seed + edge)
        likely += priorities[edge] > 0

    # Sorting takes most of the time, so leave out the unlikely edges if the others are enough.
    quota = max(1, int(share * edges_left + 0.5))
    edges = np.empty(len(logits), np.int64)
    keys = np.empty(len(logits))
    count = 0
    for edge in range(len(logits)):
        edges[count] = edge
        keys[count] = -priorities[edge]
        count += (likely < quota) | (priorities[edge] > 0) | (logits[edge] > certain)
    ranking = np.argsort(keys[:count], kind="mergesort")

    count = 0
    for rank in range(len(ranking)):
        edge = edges[ranking[rank]]
        ranking[count] = edge
        count += (rank < quota) | (logits[edge] > certain)
    return ranking[:count]


@kernel(inline="always")
def _gumbel(number: int) -> float:
    """Noise that depends on the number alone, by the SplitMix64 hash. Threads share no state."""
    bits = np.uint64(number) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    uniform = (np.int64(bits >> np.uint64(12)) + 0.5) / 2.0**52
    return -math.log(-math.log(uniform))


def seed_from(rng: np.random.Generator | None, temperature: float) -> int:
    """For `surest_edges`. A greedy step takes no random number."""
    return int(rng.integers(2**62)) if temperature and rng else 0
