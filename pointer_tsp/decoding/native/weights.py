"""A step-wise network's variables, laid out for the kernels."""

from typing import NamedTuple

import numpy as np

from pointer_tsp.checkpoints.variables import to_arrays
from pointer_tsp.decoding.native.lanes import zeros
from pointer_tsp.models.stepwise import Stepwise
from pointer_tsp.problem.arrays import Floats


class Weights(NamedTuple):
    """A bias is its matrix's last row. From `query` on, the first axis is the block."""

    unit_cities: int
    roles: Floats
    point: Floats
    embed_expand: Floats
    embed_contract: Floats
    surround_expand: Floats
    surround_contract: Floats
    query: Floats  # already scaled for the scores
    value: Floats
    expand: Floats  # in two halves of the hidden layer, like the next
    contract: Floats
    locality: Floats


def weights_of(network: Stepwise) -> Weights:
    arrays, layers = to_arrays(network), range(len(network.blocks))

    def matrix(name: str) -> Floats:
        names = f"{name}/kernel", f"{name}/bias"
        return np.vstack([arrays[name] for name in names if name in arrays])

    def of_blocks(name: str) -> Floats:
        return np.stack([matrix(f"blocks/{layer}/{name}") for layer in layers])

    parts = [
        arrays["roles"],
        arrays["point/kernel"][:, 0],
        *(matrix(f"{a}/{b}") for a in ("embed", "surround") for b in ("expand", "contract")),
        of_blocks("query") * network.roles.shape[1] ** -0.5,
        of_blocks("value"),
        np.stack(np.split(of_blocks("feed_forward/expand"), 2, axis=2), axis=1),
        np.stack(np.split(of_blocks("feed_forward/contract"), 2, axis=1), axis=1),
        np.stack([arrays[f"blocks/{layer}/locality"] for layer in layers]),
    ]
    return Weights(network.unit_cities or network.window, *map(_aligned, parts))


def _aligned(array: Floats) -> Floats:
    copy = zeros(*array.shape)
    copy[:] = array
    return copy
