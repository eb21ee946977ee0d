"""Adding a model, an objective or a distribution of your own. Nothing here imports TensorFlow."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pointer_tsp.config import OBJECTIVES, Config, ObjectiveSpec, declare
from pointer_tsp.models.autoregressive import CascadeConfig, LSTMConfig, StepwiseConfig
from pointer_tsp.models.registry import MODELS, TRAJECTORY_FLAGS, ModelSpec
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.generators import GENERATORS
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.options import setting

_BUILT_IN = {item.name for item in dataclasses.fields(Config)}


def register_model(
    name: str, build: Callable[..., Any], settings: Any = None, **defaults: Any
) -> None:
    """Make `--model=name` build the network `build(config, rng)`.

    `settings` is a dataclass. Its fields become flags and `Config` arguments, are stored with the
    weights, and reach the network as its `config`. `defaults` are for any other flags.

    Without `settings` the network gets the whole `Config`, and its settings are those of the
    built-in networks and any name in `defaults` that is no flag yet.
    """
    whole_config = settings is None
    if whole_config:
        usual = {"num_glimpse": LSTMConfig.num_glimpse, **dataclasses.asdict(StepwiseConfig())}
        own = usual | {k: v for k, v in defaults.items() if k in usual or k not in _BUILT_IN}
        threshold = setting(defaults.get("sure", CascadeConfig.sure), adjustable=True)
        settings = _as_dataclass(own, ("sure", float, threshold))
    spec = ModelSpec(build, settings, flags=(*TRAJECTORY_FLAGS, "both_ends"))
    others = {key: value for key, value in defaults.items() if key not in spec.fields}
    if unknown := (others.keys() - _BUILT_IN) or (not whole_config and defaults.keys() - others):
        raise InputError(f"give {min(unknown)} its default in {settings.__name__}")
    declare(settings, "Model")
    MODELS[name] = dataclasses.replace(spec, defaults=others, whole_config=whole_config)


def register_objective(name: str, build: Callable[..., Any], **defaults: Any) -> None:
    """Make `--objective=name` train with the `Objective` that `build(config, network, loader)` is.

    `defaults` are for flags. A name that is no flag yet becomes one, and a `Config` argument.
    """
    own = {key: value for key, value in defaults.items() if key not in _BUILT_IN}
    declare(_as_dataclass(own), "Training")
    OBJECTIVES[name] = ObjectiveSpec({"lr_start": 0.001} | defaults, build)


def register_distribution(name: str, place: Callable[[np.random.Generator, int], Floats]) -> None:
    """Make `--distribution=name` draw the (n, 2) cities of an instance as `place(rng, n)`."""

    def checked(rng: np.random.Generator, size: int) -> Floats:
        points = np.asarray(place(rng, size), np.float64)
        if points.shape != (size, 2) or not np.isfinite(points).all():
            raise InputError(
                f"--distribution={name} gave shape {points.shape}; wanted {size} finite (x, y)"
            )
        return points

    GENERATORS[name] = checked


def _as_dataclass(defaults: Mapping[str, Any], *more: tuple[str, Any, Any]) -> Any:
    fields = [(name, type(value), setting(value)) for name, value in defaults.items()]
    return dataclasses.make_dataclass("Settings", [*fields, *more], frozen=True)
