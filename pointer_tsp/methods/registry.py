"""What each `--model` is made of. Parts are named here and imported when they are needed."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from pointer_tsp.methods.autoregressive import (
    AttentionConfig,
    CascadeConfig,
    LSTMConfig,
    StepwiseConfig,
)
from pointer_tsp.methods.multifragment import MatrixConfig, MultiFragmentConfig

Part = str | Callable[..., Any]  # a callable, or "module:name" of one inside this package


def imported(part: Part) -> Callable[..., Any]:
    return resolve_name(f"pointer_tsp.{part}") if isinstance(part, str) else part


ROLLOUT_ENGINES = {
    "tensorflow": "methods.autoregressive.rollouts.rollout_engine:open_rollout_engine"
}
TRAJECTORY_OBJECTIVES = {
    "imitation": "methods.autoregressive.objectives.dagger:imitation",
    "reinforce": "methods.autoregressive.objectives.reinforce:reinforce",
    "actor_critic": "methods.autoregressive.objectives.reinforce:ActorCritic",
    "self_improve": "methods.autoregressive.objectives.imitation:SelfImprovement",
}
TRAJECTORY_FLAGS = ("states", "regret_weight", "entropy_weight", "baseline")


@dataclass(frozen=True)
class ModelSpec:
    """The defaults are those of a network with the step interface."""

    # `network(config, rng)` gives a tf.Module. Its `config` is an instance of `settings`, a
    # dataclass whose fields are flags and are stored with the weights.
    network: Part
    settings: Any
    # "tensorflow": f(network, workload), and "numba": f(config, arrays, workload). Each gives a
    # `decoding.engine.Engine`.
    engines: Mapping[str, Part] = field(default_factory=ROLLOUT_ENGINES.copy)
    # Each is f(Config, network, loader), and gives an `Objective`. The first is the default.
    objectives: Mapping[str, Part] = field(default_factory=TRAJECTORY_OBJECTIVES.copy)
    flags: tuple[str, ...] = TRAJECTORY_FLAGS  # those it obeys, of the ones that not all models do
    sizes: tuple[int, int] = (16, 100)  # cities to train on, unless the objective has its own
    defaults: Mapping[str, Any] = field(default_factory=dict)  # for any other flags
    step_seconds: tuple[float, float] = (3e-4, 1e-8)  # greedy on one core: a * n + b * n * n
    has_start: bool = True  # whether it builds from a first city, which --augment then varies
    matrices: bool = False  # whether it takes costs (n, n) in place of points
    whole_config: bool = False  # whether `network` wants the Config, with `settings` among it

    @property
    def fields(self) -> dict[str, dataclasses.Field[Any]]:
        return {item.name: item for item in dataclasses.fields(self.settings)}

    def takes(self, name: str) -> bool:
        return name in self.fields or name in self.flags


_BOTH_ENDS = (*TRAJECTORY_FLAGS, "both_ends")
MODELS: dict[str, ModelSpec] = {
    "multifragment": ModelSpec(
        "methods.multifragment.network:MultiFragment",
        MultiFragmentConfig,
        engines={
            "tensorflow": "methods.multifragment.tensorflow_backend:ExportableEngine",
            "numba": "methods.multifragment.engine:open_numba_engine",
        },
        objectives={"imitation": "methods.multifragment.loss:EdgeImitation"},
        flags=("states",),
        sizes=(16, 200),
        defaults={"distribution": "varied", "batch_size": 24, "max_step": 6500},
        step_seconds=(3.5e-4, 0.0),
        has_start=False,
    ),
    "stepwise": ModelSpec(
        "methods.autoregressive.stepwise:Stepwise", StepwiseConfig, flags=_BOTH_ENDS
    ),
    "lstm": ModelSpec("methods.autoregressive.lstm:ClassicPointer", LSTMConfig, sizes=(5, 10)),
    "cascade": ModelSpec("methods.autoregressive.cascade:Cascade", CascadeConfig, flags=_BOTH_ENDS),
    "attention": ModelSpec(
        "methods.autoregressive.attention:AttentionModel",
        AttentionConfig,
        sizes=(20, 20),
        defaults={"objective": "reinforce", "entropy_weight": 0.0, "batch_size": 256},
    ),
}
MODELS["matrix"] = dataclasses.replace(
    MODELS["multifragment"],
    settings=MatrixConfig,
    sizes=(16, 150),
    defaults={"distribution": "matrices", "batch_size": 16, "max_step": 5000},
    step_seconds=(4e-4, 4e-7),
    matrices=True,
)
# Training takes the first of these that obeys the given flags, and `shipped` is the first of those.
DEFAULT_MODELS = ("multifragment", "stepwise", "cascade", "lstm")
SHIPPED_MODELS = ("multifragment", "cascade", "stepwise", "matrix")  # each is weights/NAME.npz
