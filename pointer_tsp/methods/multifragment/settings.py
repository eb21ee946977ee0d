"""The network's settings, and the rule by which a step fixes edges."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, make_dataclass
from typing import Any, ClassVar, NamedTuple

from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.problem.base import Problem
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.options import setting
from pointer_tsp.support.parts import Part

EDGE_WIDTH = 32  # stored weights depend on it
FAST_SHARE = 0.4  # the faster setting of `fix_share`
CAREFUL_BELOW = 100  # cities
DOUBT_PER_SHARE = 0.25  # at a share of 0.07, an edge is certain if its probability is above 0.98
CAUTION = 1.5  # 1 would rank edges by expected loss. This was as good or better, and is faster
LEAST_DOUBT = 1e-9  # keeps that threshold's logit finite at a share of 0
STEP_SETTINGS = ("fix_share", "caution", "careful_below")  # the flags that make a `StepRule`


@dataclass(frozen=True)
class MultiFragmentConfig:
    """For points in a plane. Each other problem has a subclass."""

    # `register_problem` sets these three.
    problem: ClassVar[Problem]
    state_class: ClassVar[Part]
    reconstruction: ClassVar[Part]
    observation: ClassVar[type[Observation]] = Observation

    hidden_dim: int = 48  # of a node
    num_layers: int = 8
    memory: bool = setting(
        True,
        "Let each step of a multi-fragment network begin with the states that the last one ended "
        "with. Turn it off to see what that adds.",
    )
    fix_share: float = setting(
        0.07,
        "The share of a tour's missing edges that each step of a multi-fragment network fixes. "
        f"More is faster, and gives longer tours: try {FAST_SHARE}.",
        adjustable=True,
        least=0,
        most=1,
    )
    caution: float = setting(
        CAUTION,
        "How strongly a multi-fragment network leaves for later the edges that would cost most if "
        "wrong. At 0, it fixes the likeliest first.",
        adjustable=True,
        least=0,
        most=5,
    )
    careful_below: int = setting(
        CAREFUL_BELOW,
        "Below so many cities, a multi-fragment network must be surer of an edge to fix it beyond "
        "its --fix_share. That takes more steps, which cost little there.",
        adjustable=True,
        least=1,
        most=1_000_000,
    )

    @classmethod
    def use_state(cls, state_class: Any) -> None:
        """Take a user's subclass of `State`. A first look at its graph tells its features."""
        if not hasattr(state_class, "problem"):
            state_class = type(state_class.__name__, (state_class,), {"problem": cls.problem})
        if state_class.problem is not cls.problem:
            raise InputError(
                f"{state_class.__name__} is a state of {state_class.problem.name}, and not of "
                f"{cls.problem.name}"
            )
        cls.state_class = state_class
        cls.observation = type(state_class.of(cls.problem.toy()).observe())

    @property
    def memory_widths(self) -> tuple[int, int]:
        """The widths of the states that a node and an edge carry to the next step."""
        return (self.hidden_dim, EDGE_WIDTH) if self.memory else (0, 0)


class StepRule(NamedTuple):
    """Which edges a step tries to fix."""

    share: Any  # it tries this share of the missing edges, the surest first, and at least one
    certain: Any  # it also tries every edge whose logit is above this
    temperature: Any = 0.0  # of the Gumbel noise on the logits, which makes the step a sample
    caution: Any = 0.0  # how much surer an edge must be if more is at stake; see `weighed`

    @classmethod
    def of(cls, share: float, caution: float, temperature: float = 0.0) -> "StepRule":
        """The more a step is to fix, the less it takes for an edge to count as certain."""
        doubt = DOUBT_PER_SHARE * share + LEAST_DOUBT
        return cls(share, math.log((1 - doubt) / doubt), temperature, caution)

    def for_size(self, cities: int, careful_below: int) -> "StepRule":
        """Ask for more certainty in a small instance, which would otherwise take only two steps."""
        return self._replace(certain=self.certain + max(0.0, math.log(careful_below / cities)))


def with_defaults(settings: Any, defaults: Mapping[str, Any]) -> Any:
    """A subclass of these settings, in which those of the `defaults` that are its fields hold."""
    changed = [
        (item.name, item.type, field(default=defaults[item.name], metadata=item.metadata))
        for item in fields(settings)
        if item.name in defaults
    ]
    return make_dataclass("Settings", changed, bases=(settings,), frozen=True)
