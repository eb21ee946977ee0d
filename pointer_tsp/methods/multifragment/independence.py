"""Checking that a network's scores of one instance do not depend on the others in its batch."""

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.multifragment.memory import first_input, joined, separated
from pointer_tsp.methods.multifragment.network import MultiFragment, take_step
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.parts import imported

SIZES = (12, 40)  # of the instance that is watched, and of the one that is put beside it
ROUNDING = 1e-4  # the share of the largest output that a change may reach by rounding alone
CHANCE = 5  # and how many times the change between two equal calls, if the network draws noise


def check_independence(network: MultiFragment, settings: MultiFragmentConfig) -> None:
    """Score one instance alone and then beside another. Refuse the network if the two differ."""
    rng = np.random.default_rng(0)
    state_class = imported(settings.state_class)
    states = [state_class.of(settings.problem.drawn(rng, size)) for size in SIZES]
    watched, other = (state.observe() for state in states)

    alone = _first_outputs(network, settings, [watched])
    again = _first_outputs(network, settings, [watched])
    beside = _first_outputs(network, settings, [watched, other])
    allowed = ROUNDING * np.abs(alone).max() + CHANCE * np.abs(again - alone).max()
    if np.abs(beside - alone).max() > allowed:
        raise InputError(
            f"{type(network).__name__} mixes instances: its output for one changes with the others "
            "in the batch. A graph holds several side by side, so take no mean, sum or softmax "
            "over all its nodes or edges"
        )


def _first_outputs(
    network: MultiFragment, settings: MultiFragmentConfig, graphs: list[Observation]
) -> Floats:
    """The logits and the memory of the first of these graphs, as one vector."""
    given = joined(list(map(first_input, graphs)), settings.memory_widths)
    with tf.device("/CPU:0"):  # a GPU may round differently for each shape
        output = take_step(network, tf.nest.map_structure(tf.constant, given))
    first = separated(tf.nest.map_structure(np.asarray, output), graphs)[0]
    return np.concatenate([array.ravel() for array in tf.nest.flatten(first)])
