"""All randomness is a function of (seed, purpose, counter), so resuming needs no saved state."""

from enum import IntEnum

import numpy as np

AnyRandom = np.random.Generator | np.random.RandomState | None


class Stream(IntEnum):
    TRAIN = 1
    VALID = 2
    ORDER = 3
    WEIGHTS = 4
    ROUND = 5
    GENERATE = 6


def draw_seed(rng: AnyRandom, default: int) -> int:
    """A seed from the caller's generator, which is otherwise left alone; or the default."""
    return default if rng is None else int.from_bytes(rng.bytes(4))


def generator(seed: int, stream: Stream, counter: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, int(stream), counter])
