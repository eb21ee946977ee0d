"""The multi-fragment network once more, in Numba: an engine for CPUs that needs no TensorFlow.

The TensorFlow code is the definition and has the explanations. Tests hold the two together.
"""
