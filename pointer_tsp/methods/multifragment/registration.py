"""`register_problem`: the one door by which a problem, built in or a user's, gets its `--model`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pointer_tsp.methods.multifragment import cpu
from pointer_tsp.methods.multifragment.settings import MultiFragmentConfig, with_defaults
from pointer_tsp.methods.protocols import EngineSpec, ModelSpec
from pointer_tsp.methods.registry import MODELS
from pointer_tsp.problem.arrays import Floats
from pointer_tsp.problem.base import Distribution, Problem
from pointer_tsp.problem.registry import (
    PROBLEMS,
    add_distribution,
    check_name_is_free,
)
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.parts import Part

_HERE = "methods.multifragment"
_ENGINES: dict[str, Part] = {
    "tensorflow": f"{_HERE}.tensorflow_backend:TensorFlowFragmentEngine",
    "numba": f"{_HERE}.cpu.numba_backend:open_engine",
}
_OBJECTIVES = {
    "imitation": f"{_HERE}.loss:EdgeImitation",
    "self_improve": f"{_HERE}.self_improve:EdgeSelfImprovement",
    "reinforce": f"{_HERE}.reinforce:EdgeReinforce",
}
_FLAGS = (
    *("states", "entropy_weight", "pool_workers", "unroll", "teacher"),
    *("weigh_mistakes", "min_train_share", "max_train_share"),
)
_REINFORCE_DEFAULTS = {"batch_size": 16, "lr_start": 0.002}


def register_problem(
    problem: Problem,
    state_class: Part,
    settings: type[MultiFragmentConfig] | None = None,
    *,
    model: str = "",
    reconstruction: Part = f"{_HERE}.search.cost_reconstruction:CostReconstruction",
    engines: Mapping[str, Part] = _ENGINES,
    objectives: Sequence[str] = tuple(_OBJECTIVES),
    sizes: tuple[int, int] = (20, 100),
    step_seconds: tuple[float, float] = (3e-4, 1e-8),
    **defaults: Any,
) -> type[MultiFragmentConfig]:
    """Make `--model=NAME` the multi-fragment network on a problem, where NAME is `problem.name`.

    `state_class` is a subclass of `State`. `defaults` are for any flags. Returns the class of the
    model's settings, which `register_model` takes for a variant of the network.

    The other arguments serve a problem that brings faster parts of its own. `sizes` and
    `step_seconds` are as in `ModelSpec`.
    """
    model = model or problem.name
    _check_names(problem, model)
    if settings is None or "problem" in vars(settings):  # another problem has that class
        settings = with_defaults(settings or MultiFragmentConfig, defaults)
        defaults = {name: x for name, x in defaults.items() if not hasattr(settings, name)}
    settings.problem = problem
    settings.reconstruction = reconstruction
    settings.state_class = state_class
    if isinstance(state_class, type):  # a built-in one is only named, so that --help is quick
        settings.use_state(state_class)
        defaults = _defaults_for(problem, settings.state_class) | defaults
    defaults = {"distribution": next(iter(problem.distributions))} | defaults

    # The `defaults` were chosen for the default objective, and so they outrank its own.
    own = defaults if defaults.get("objective") == "reinforce" else {}
    MODELS[model] = ModelSpec(
        cpu.NETWORK,
        settings,
        problem,
        "multifragment",
        engines={
            "tensorflow": EngineSpec(engines["tensorflow"]),
            "numba": EngineSpec(engines["numba"], cpu.reason_against),
        },
        objectives={name: _OBJECTIVES[name] for name in objectives},
        flags=_FLAGS,
        sizes=sizes,
        defaults=defaults,
        objective_defaults={"reinforce": _REINFORCE_DEFAULTS | own},
        step_seconds=step_seconds,
        exports=engines is not _ENGINES,  # the usual ones compute the features on the host
    )
    PROBLEMS[problem.name] = problem
    for name, draw in problem.distributions.items():
        add_distribution(name, draw if problem.built_in else checked(name, draw, problem), problem)
    return settings


def checked(name: str, draw: Distribution, problem: Problem) -> Distribution:
    """A user's distribution, which now refuses to give what compiled code would crash on."""

    def draw_checked(rng: np.random.Generator, size: int) -> Floats:
        points = np.asarray(draw(rng, size), np.float64)
        fits = points.ndim == 2 and problem.fits(points.shape)
        if not fits or len(points) not in (size, size + 1) or not np.isfinite(points).all():
            raise InputError(
                f"--distribution={name} gave shape {points.shape}; wanted {size} finite "
                f"({', '.join(problem.columns)})"
            )
        return points

    return draw_checked


def _check_names(problem: Problem, model: str) -> None:
    """A user's problem may be registered again, as when a notebook's cell is run again."""
    if problem.name in PROBLEMS and PROBLEMS[problem.name].built_in:
        raise InputError(f"the problem {problem.name} is built in; give yours another name")
    if model in MODELS and MODELS[model].problem.name != problem.name:
        raise InputError(f"--model={model} is another problem's; give yours another name")
    for name in problem.distributions:
        check_name_is_free(name, problem)


def _defaults_for(problem: Problem, state_class: Any) -> dict[str, Any]:
    """Without labels a network learns from its own tours, and it strays only if labels mend."""
    if getattr(problem.labeller, "label", None) is None:
        return {"objective": "self_improve", "states": "reference"}
    return {} if state_class.mends_labels() else {"states": "reference"}
