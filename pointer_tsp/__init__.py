"""A pointer network for the travelling salesman problem.

The public API is listed in __init__.pyi, and described in docs/api.md. Importing this package is
quick: NumPy, Numba and TensorFlow load when something first needs them.
"""

import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)

# These modules are attributes too, as in `pointer_tsp.main.run()`, but `import *` leaves them out.
_MODULES = {"config", "data_loader", "layers", "main", "model", "trainer", "utils"}
__all__ = [name for name in _names if name not in _MODULES]
