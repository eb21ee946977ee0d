"""Adding a model, an objective, a distribution or a problem. Nothing here imports TensorFlow."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pointer_tsp.config import Config, declare
from pointer_tsp.methods.autoregressive import CascadeConfig, LSTMConfig, StepwiseConfig
from pointer_tsp.methods.multifragment.registration import checked, register_problem
from pointer_tsp.methods.multifragment.settings import with_defaults
from pointer_tsp.methods.protocols import ModelSpec
from pointer_tsp.methods.registry import MODELS, OBJECTIVES, ObjectiveSpec
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.registry import (
    PROBLEMS,
    add_distribution,
    check_name_is_free,
)
from pointer_tsp.problems import POINTS
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.options import setting, storable
from pointer_tsp.support.parts import name_of

__all__ = ["register_distribution", "register_model", "register_objective", "register_problem"]

_FLAGS = {item.name for item in dataclasses.fields(Config)}
_BUILT_IN = dict(MODELS)
_BUILT_IN_OBJECTIVES = set(OBJECTIVES)


def register_model(
    name: str,
    build: Callable[..., Any],
    settings: Any = None,
    *,
    state_class: type | None = None,
    **defaults: Any,
) -> None:
    """Make `--model=name` build the network `build(settings, rng)`.

    A subclass of a built-in network has that network's problem, objectives and defaults.
    `settings` is a dataclass. Its fields become flags and `Config` arguments, and are stored with
    the weights. `defaults` are for any other flags.

    `state_class` is a subclass of the problem's `State`, for other features or candidate edges.

    Without `settings`, a name in `defaults` that is no flag yet becomes a setting. A network that
    points at one city at a time then gets the whole `Config`.
    """
    _check_new("--model", name, _BUILT_IN)
    parent, spec = _parent(build, settings)
    whole_config = settings is None and spec.method == "autoregressive"
    if whole_config:
        settings = _all_stepwise_settings(spec, defaults)
    elif settings is None:
        settings = _extended(spec, defaults)
    else:
        other_flags = _FLAGS - {item.name for item in dataclasses.fields(settings)}
        if misplaced := defaults.keys() - other_flags:
            raise InputError(f"give {min(misplaced)} its default in {settings.__name__}")
    if state_class:
        if spec.method != "multifragment":
            raise InputError("state_class goes with a subclass of MultiFragment")
        settings = with_defaults(settings, {})  # a class of its own, as the next line changes it
        settings.use_state(state_class)
        spec = dataclasses.replace(spec, exports=False)  # its graph is made on the host
    declare(settings, "Model")
    spec = dataclasses.replace(
        spec, network=build, settings=settings, whole_config=whole_config, variant_of=parent
    )
    others = {key: value for key, value in defaults.items() if key not in spec.fields}
    MODELS[name] = dataclasses.replace(
        spec,
        defaults={**spec.defaults, **others},
        objective_defaults={key: {**own, **others} for key, own in spec.objective_defaults.items()},
    )


def register_objective(name: str, build: Callable[..., Any], **defaults: Any) -> None:
    """Make `--objective=name` train with the `Objective` that `build(config, network, loader)` is.

    It has the defaults of the objective that it subclasses, but for these `defaults`. A name that
    is no flag yet becomes one, and a `Config` argument.
    """
    _check_new("--objective", name, _BUILT_IN_OBJECTIVES)
    declare(_as_dataclass(_own(defaults)), "Training")
    variant_of = getattr(build, "variant_of", "imitation")
    method = getattr(build, "method", "")
    OBJECTIVES[name] = ObjectiveSpec(defaults, build, variant_of, method)


def register_distribution(name: str, place: Callable[[np.random.Generator, int], Floats]) -> None:
    """Make `--distribution=name` draw the (n, 2) cities of an instance as `place(rng, n)`."""
    check_name_is_free(name, POINTS)
    add_distribution(name, checked(name, place, POINTS), POINTS)


def _check_new(flag: str, name: str, built_in: Any) -> None:
    if name in built_in:  # its stored runs would be taken for the built-in one's
        raise InputError(f"{flag}={name} is built in; give yours another name")


def _parent(build: Any, settings: Any) -> tuple[str, ModelSpec]:
    """The model that `build` subclasses. Any other has the step-wise model's parts."""
    ancestors = {name_of(kind) for kind in getattr(build, "__mro__", ())}
    problem = getattr(settings, "problem", POINTS)
    of_problems = {name: spec for name, spec in MODELS.items() if name in PROBLEMS}
    for name, spec in (_BUILT_IN | of_problems).items():
        own_settings = hasattr(spec.settings, "problem")  # which then tell the problem
        descends = (
            own_settings and isinstance(settings, type) and issubclass(settings, spec.settings)
        )
        if spec.problem is problem and (spec.network in ancestors or descends):
            if own_settings and settings and not descends:
                raise InputError(f"{settings.__name__} must subclass {spec.settings.__name__}")
            return name, spec
    return "", _BUILT_IN["stepwise"]


def _all_stepwise_settings(spec: ModelSpec, defaults: Mapping[str, Any]) -> Any:
    """What to store for a network that gets the whole `Config`, and so may read any of these."""
    usual = {"num_glimpse": LSTMConfig.num_glimpse, **dataclasses.asdict(StepwiseConfig())}
    usual |= dataclasses.asdict(spec.settings())
    usual.pop("sure", None)  # it is added last, as it alone is adjustable
    own = {name: defaults.get(name, value) for name, value in usual.items()} | _own(defaults)
    threshold = setting(defaults.get("sure", CascadeConfig.sure), adjustable=True)
    return _as_dataclass(own, ("sure", float, threshold))


def _extended(spec: ModelSpec, defaults: Mapping[str, Any]) -> Any:
    """A model's settings with other defaults, and with more fields."""
    changed = with_defaults(spec.settings, defaults)
    own = {name: value for name, value in _own(defaults).items() if name not in spec.fields}
    constants = {name: staticmethod(x) for name, x in defaults.items() if not storable(x)}
    return _as_dataclass(own, bases=(changed,), namespace=constants)


def _own(defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that become new flags. Any other, such as a function, is a constant."""
    return {k: value for k, value in defaults.items() if k not in _FLAGS and storable(value)}


def _as_dataclass(defaults: Mapping[str, Any], *more: tuple[str, Any, Any], **how: Any) -> Any:
    fields = [(name, type(value), setting(value)) for name, value in defaults.items()]
    return dataclasses.make_dataclass("Settings", [*fields, *more], frozen=True, **how)
