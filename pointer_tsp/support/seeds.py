"""All randomness is a function of (seed, purpose, counter), so resuming needs no saved state."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    TRAIN = 1
    VALID = 2
    ORDER = 3
    WEIGHTS = 4
    ROUND = 5
    GENERATE = 6
    INSTANCE = 7


def generator(seed: int, stream: Stream, counter: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, int(stream), counter])
