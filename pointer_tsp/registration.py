"""Adding a model, an objective or a distribution of your own. Nothing here imports TensorFlow."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pointer_tsp.config import OBJECTIVES, Config, ObjectiveSpec, declare
from pointer_tsp.methods.autoregressive import CascadeConfig, LSTMConfig, StepwiseConfig
from pointer_tsp.methods.registry import MODELS, TRAJECTORY_FLAGS, ModelSpec
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.generators import GENERATORS
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.options import setting, storable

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
        own = {key: defaults.get(key, value) for key, value in usual.items()} | _own(defaults)
        threshold = setting(defaults.get("sure", CascadeConfig.sure), adjustable=True)
        settings = _as_dataclass(own, ("sure", float, threshold))
    fields = {item.name for item in dataclasses.fields(settings)}
    if not whole_config and (misplaced := defaults.keys() - (_BUILT_IN - fields)):
        raise InputError(f"give {min(misplaced)} its default in {settings.__name__}")
    declare(settings, "Model")
    MODELS[name] = ModelSpec(
        build,
        settings,
        flags=(*TRAJECTORY_FLAGS, "both_ends"),
        defaults={key: value for key, value in defaults.items() if key not in fields},
        whole_config=whole_config,
    )


def register_objective(name: str, build: Callable[..., Any], **defaults: Any) -> None:
    """Make `--objective=name` train with the `Objective` that `build(config, network, loader)` is.

    `defaults` are for flags. A name that is no flag yet becomes one, and a `Config` argument.
    """
    declare(_as_dataclass(_own(defaults)), "Training")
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


def _own(defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Those that become flags. Any other, such as a function, is a constant of the `Config`."""
    return {k: value for k, value in defaults.items() if k not in _BUILT_IN and storable(value)}


def _as_dataclass(defaults: Mapping[str, Any], *more: tuple[str, Any, Any]) -> Any:
    fields = [(name, type(value), setting(value)) for name, value in defaults.items()]
    return dataclasses.make_dataclass("Settings", [*fields, *more], frozen=True)
