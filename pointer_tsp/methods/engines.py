"""Choosing and opening what runs a network. TensorFlow is imported only if it is chosen."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np

from pointer_tsp.methods.protocols import Engine, Settings, Workload
from pointer_tsp.support import runtime
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import plural
from pointer_tsp.support.parts import imported
from pointer_tsp.support.threads import usable_cores

LONG_STEPS = 3_000  # in a whole job; below that, compiling with XLA costs more than it saves


def choose_engine(config: Settings, on_cpu: bool = False, network: Any = None) -> str:
    """Left open, Numba serves where it implements the network and no GPU would.

    The network is that of `--model`, or a live one, which its owner may have changed.
    """
    numba = config.spec.engines.get("numba")
    reason = numba.reason_against(network or config.spec.network) if numba else "it has no copy"
    if config.engine == "numba" and reason:
        raise InputError(
            f"--engine=numba cannot run --model={config.model}: {reason}. Use tensorflow"
        )
    if config.engine != "auto":
        return config.engine
    if reason or config.debug or (not on_cpu and runtime.has_gpu(config)):
        return "tensorflow"
    return "numba"


def describe_engine(name: str, engine: Engine) -> str:
    """For the log: the device on which the engine really runs, and its name."""
    cores = usable_cores()
    device = runtime.device_name() if engine.on_gpu else f"CPU ({cores} {plural('core', cores)})"
    return f"{device}, engine {name}"


def open_engine(
    config: Settings, weights: Mapping[str, np.ndarray], source: object, workload: Workload
) -> Engine:
    """The engine for stored weights. `config` must already have their architecture."""
    name = choose_engine(config, workload.on_cpu)
    if name == "numba":
        return _opened(config, name, weights, workload)

    runtime.start_tensorflow(config, own_threads=False)
    import tensorflow as tf

    from pointer_tsp.methods.gpu import out_of_memory
    from pointer_tsp.methods.networks import build_network
    from pointer_tsp.methods.variables import restore

    device = tf.device("/CPU:0") if workload.on_cpu else nullcontext()
    with device, out_of_memory("for the weights: free some, or raise --gpu_memory_fraction"):
        network = build_network(config)
        restore(network, weights, source)
    return _opened(config, name, network, workload)


class LiveEngines:
    """Engines for a network that is in memory, as it is at each call."""

    def __init__(self) -> None:
        self._traced: dict[object, Engine] = {}  # kept, so that a second call compiles nothing
        self._modules: list[Any] = []  # the network and its layers, when the engines were traced

    def __call__(self, config: Settings, network: Any, workload: Workload) -> Engine:
        from pointer_tsp.methods.variables import to_arrays

        name = choose_engine(config, workload.on_cpu, network)
        if name == "numba":
            return _opened(config, name, to_arrays(network), workload)
        modules = [network, *network.submodules]
        if list(map(id, modules)) != list(map(id, self._modules)):  # a layer was replaced
            self._traced = {}
            self._modules = modules
        key = repr(config.part(config.spec.settings)), workload
        if key not in self._traced:
            self._traced[key] = _opened(config, name, network, workload)
        return self._traced[key]


def _opened(config: Settings, name: str, network: Any, workload: Workload) -> Engine:
    spec = config.spec
    return imported(spec.engines[name].open)(network, config.part(spec.settings), workload)
