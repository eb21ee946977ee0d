"""Two aids for looking at a model: its variables, and pictures in a grid."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

log = logging.getLogger(__name__)


def show_all_variables(model: Any) -> int:
    """Log each variable's name, shape and size, and return the number of parameters."""
    from pointer_tsp.methods.variables import named_variables

    total = 0
    for name, variable in named_variables(model):
        size = variable.shape.num_elements()
        log.info("  %-44s %-12s %8d", name, tuple(variable.shape), size)
        total += size
    log.info("Total: %s parameters", f"{total:,}")
    return total


def tile_images(images: Sequence[np.ndarray], rows: int, columns: int) -> np.ndarray:
    """Lay images of one shape (height, width, 3) out row by row; spare cells are white."""
    cells = [*images, *[np.full_like(images[0], 255)] * (rows * columns - len(images))]
    return np.vstack([np.hstack(cells[row * columns : (row + 1) * columns]) for row in range(rows)])
