"""Copying a module's variables to and from arrays, named by the attributes that lead to them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.support.errors import InputError


def named_variables(value: Any, path: str = "") -> Iterator[tuple[str, tf.Variable]]:
    """Yield pairs such as ("blocks/0/query/kernel", variable). Private attributes are skipped."""
    if isinstance(value, tf.Variable):
        yield path.lstrip("/"), value
    elif isinstance(value, tf.Module):
        yield from named_variables({k: v for k, v in vars(value).items() if k[0] != "_"}, path)
    elif isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from named_variables(item, f"{path}/{key}")


def to_arrays(module: Any) -> dict[str, np.ndarray]:
    return {name: np.asarray(v.value().numpy()) for name, v in named_variables(module)}


def restore(module: Any, arrays: Mapping[str, np.ndarray], source: object) -> None:
    """Set every variable and use every array, or change nothing."""
    variables = dict(named_variables(module))
    for name in sorted(variables.keys() | arrays.keys()):
        wanted = tuple(variables[name].shape) if name in variables else "nothing"
        found = arrays[name].shape if name in arrays else "nothing"
        if found != wanted:
            raise InputError(f"{source} does not fit: for {name} it has {found}, not {wanted}")
    for name, variable in variables.items():
        variable.assign(arrays[name])
