"""The model that a configuration names. The code is in pointer_tsp/model.py."""

from pointer_tsp.model import Model, register_model

__all__ = ["Model", "register_model"]
