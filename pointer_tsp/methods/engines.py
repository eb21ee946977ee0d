"""Choosing and opening what runs a network. TensorFlow is imported only if it is chosen."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from typing import Any

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.config import Config
from pointer_tsp.methods.protocols import Engine, Workload
from pointer_tsp.methods.registry import imported
from pointer_tsp.support import runtime
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.threads import usable_cores

LONG_STEPS = 3_000  # in a whole job; below that, compiling with XLA costs more than it saves


def choose_engine(config: Config, on_cpu: bool = False) -> str:
    """`config` must name the model. Left open, Numba serves where it can and no GPU would."""
    engines = config.spec.engines
    if config.engine != "auto":
        if config.engine not in engines:
            raise InputError(
                f"--engine={config.engine} cannot run --model={config.model}; use "
                f"{' or '.join(engines)}"
            )
        return config.engine
    if "numba" in engines and not config.debug and (on_cpu or not runtime.has_gpu(config)):
        return "numba"
    return "tensorflow"


def describe_engine(config: Config, on_cpu: bool = False) -> str:
    """For the log, once the engine is open."""
    name, cores = choose_engine(config, on_cpu), usable_cores()
    cpu = f"CPU ({cores} core{'s' * (cores > 1)})"
    return f"{cpu if on_cpu or name == 'numba' else runtime.device_name()}, engine {name}"


def open_engine(config: Config, checkpoint: Checkpoint, workload: Workload) -> Engine:
    """The engine for stored weights. `config` must already have their architecture."""
    name, weights = choose_engine(config, workload.on_cpu), checkpoint.part("model")
    build = config.spec.engines[name]
    if name == "numba":
        return imported(build)(config.part(config.spec.settings), weights, workload)

    runtime.start_tensorflow(config, own_threads=False)
    import tensorflow as tf

    from pointer_tsp.methods.networks import build_network
    from pointer_tsp.methods.variables import restore

    with tf.device("/CPU:0") if workload.on_cpu else nullcontext():
        network = build_network(config)
        restore(network, weights, checkpoint.source)
    return imported(build)(network, workload)


def live_engine(config: Config, network: Any, workload: Workload) -> Callable[[], Engine]:
    """A function that gives the engine for a network's weights as they are when it is called."""
    from pointer_tsp.methods.variables import to_arrays

    name = choose_engine(config, workload.on_cpu)
    build = imported(config.spec.engines[name])
    if name == "numba":
        return lambda: build(config.part(config.spec.settings), to_arrays(network), workload)
    return cache(lambda: build(network, workload))
