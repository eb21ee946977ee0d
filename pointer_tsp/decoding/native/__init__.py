"""Greedy decoding and sampling with the step-wise networks once more, in Numba, for the CPU.

XLA needs fixed shapes, and compiles anew in every process. These kernels take one state at a time,
skip what is absent, finished or zero, and are cached on disk.

The TensorFlow code is the definition. Each module here follows its namesake there, which has the
explanations, and `tests/decoding/test_native.py` holds the two together. Start at `engine.py`.
"""

from numba import njit

# The caller provides all arrays, so no references are counted. Dividing by zero gives NaN.
kernel = njit(  # type: ignore[call-overload]
    cache=True, error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True
)
