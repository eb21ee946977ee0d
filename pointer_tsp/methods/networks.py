"""Building the network that a configuration names, so that a checkpoint can hold all of it."""

import inspect
import random
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.protocols import Settings
from pointer_tsp.methods.variables import named_variables
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.parts import imported

_seeding = threading.Lock()


def in_mode(training: bool, method: Callable[..., Any], *arguments: Any) -> Any:
    """Call a network's method, with `training` if it has such a parameter."""
    wanted = "training" in inspect.signature(method).parameters
    return method(*arguments, training=training) if wanted else method(*arguments)


def build_network(config: Settings, rng: np.random.Generator | None = None) -> Any:
    """The network of `--model`, with random weights."""
    spec = config.spec
    rng = rng or np.random.default_rng(config.random_seed)
    settings = config if spec.whole_config else config.part(spec.settings)
    if isinstance(spec.network, str):  # one of ours, which needs no checking
        return imported(spec.network)(settings, rng)

    made: list[tf.Variable] = []

    def noted(create: Callable[..., tf.Variable], **arguments: Any) -> tf.Variable:
        made.append(create(**arguments))
        return made[-1]

    with _seeding, tf.variable_creator_scope(noted):
        before = random.getstate()
        random.seed(str(rng.bit_generator.state))  # Keras draws its initialisers' seeds from here
        try:
            network = spec.network(settings, rng)
            constructed = len(made)
            with tf.GradientTape() as tape:
                network.warm_up()
        finally:
            random.setstate(before)
    unstored = _unstored(network, [*made[constructed:], *tape.watched_variables()])
    if not unstored and _unstored(network, made):
        # A layer that the constructor replaced leaves its variables behind, which does no harm.
        # A graph tells which ones are in use, and unlike a tape it lists the frozen ones too.
        graph = tf.function(network.warm_up, autograph=False).get_concrete_function()
        unstored = _unstored(network, [*graph.variables, *network.variables])
    if unstored:
        raise InputError(
            f"--model={config.model} has a variable of shape {unstored[0].shape} that cannot be "
            "stored. Hold it in a public attribute of the network, of a tf.Module or of a "
            "Keras layer, or in a list or dict there"
        )
    return network


def _unstored(network: Any, variables: list[Any]) -> list[Any]:
    """Those of these variables that a checkpoint of the network would not hold."""
    stored = [variable for _, variable in named_variables(network)]
    known = {id(part) for variable in stored for part in getattr(variable, "values", [])}
    known |= set(map(id, stored))
    return [
        variable
        for _, variable in named_variables(variables)  # which unwraps those of Keras
        if id(variable) not in known and "seed_generator" not in variable.name
    ]
