"""Copying a module's variables to and from arrays, named by the attributes that lead to them."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.layers import Role
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import listed

log = logging.getLogger(__name__)


def _found(value: Any, path: str) -> Iterator[tuple[str, tf.Variable, bool]]:
    """Names, variables, and whether each is to be trained."""
    keras = sys.modules.get("keras")  # a Keras layer is no tf.Module, and wraps its variables
    if isinstance(value, tf.Variable):
        yield path.lstrip("/"), value, value.trainable
    elif keras and isinstance(value, keras.Variable):
        yield path.lstrip("/"), value.value, value.trainable
    elif keras and isinstance(value, keras.Layer):
        if not value.built:
            raise InputError(f"the Keras layer {path.lstrip('/')} is never called: build it")
        trained = set(map(id, value.trainable_variables))  # none, if the layer is frozen
        for number, variable in enumerate(value.variables):
            name = f"{path}/{number}/{variable.name}".lstrip("/")
            yield name, variable.value, id(variable) in trained
    elif isinstance(value, tf.Module):
        yield from _found({k: v for k, v in vars(value).items() if k[0] != "_"}, path)
    elif isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _found(item, f"{path}/{key}")


def named_variables(value: Any, path: str = "") -> Iterator[tuple[str, tf.Variable]]:
    """Yield pairs such as ("blocks/0/query/kernel", variable). Private attributes are skipped."""
    return ((name, variable) for name, variable, _ in _found(value, path))


def frozen_by(pattern: str, network: Any) -> dict[str, tf.Variable]:
    """The variables in whose names the regular expression of `--freeze` is found."""
    if not pattern:
        return {}
    variables = dict(named_variables(network))
    try:
        frozen = {name: variables[name] for name in filter(re.compile(pattern).search, variables)}
    except re.error as error:
        raise InputError(
            f"--freeze={pattern} is no regular expression, as 'embed|layers/[01]/' is: {error}"
        ) from None
    if not frozen:
        raise InputError(f"--freeze={pattern} matches no variable. They are {listed([*variables])}")
    return frozen


def trainable(module: Any, frozen: Iterable[tf.Variable] = ()) -> list[tuple[tf.Variable, Role]]:
    """Each variable to train, once. Unless it declares a role, a matrix called kernel is hidden."""
    found = {}
    left_out = set(map(id, frozen))
    for name, variable, trained in _found(module, ""):
        if name.endswith("kernel"):
            role = Role.HIDDEN if variable.shape.rank == 2 else Role.PROJECTION
        elif variable.shape.rank < 2 or name.endswith("bias"):
            role = Role.BIAS
        else:
            role = Role.EMBEDDING
        if trained and id(variable) not in left_out:
            found[id(variable)] = variable, getattr(variable, "role", None) or role
    return list(found.values())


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


def restore_partly(module: Any, arrays: Mapping[str, np.ndarray], source: object) -> None:
    """Set each variable that has an array of its name and shape, and name all the others."""
    variables = dict(named_variables(module))
    fitting = [
        name
        for name, variable in variables.items()
        if name in arrays and arrays[name].shape == tuple(variable.shape)
    ]
    if not fitting:
        raise InputError(f"--load_partly: {source} has nothing that fits this network")
    for name in fitting:
        variables[name].assign(arrays[name])
    if new := [name for name in variables if name not in fitting]:
        log.warning("Nothing in %s fits these, which start anew: %s", source, ", ".join(new))
    if unused := [name for name in arrays if name not in variables]:
        log.warning("The network has no place for these of %s: %s", source, ", ".join(unused))
