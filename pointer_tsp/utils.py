"""Two aids for looking at a model: its variables, and pictures in a grid."""

import logging
from typing import Any

from pointer_tsp.drawing.tiles import tile_images

__all__ = ["show_all_variables", "tile_images"]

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
