"""The engine for time windows, with the network in TensorFlow."""

from pointer_tsp.methods.multifragment.features.windows.engine import WindowsEngine
from pointer_tsp.methods.multifragment.tensorflow_backend import TensorFlowFragmentEngine


class TensorFlowWindowsEngine(WindowsEngine, TensorFlowFragmentEngine):
    pass
