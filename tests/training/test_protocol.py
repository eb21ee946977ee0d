"""The trainer with a model that has no step interface, and an objective with state on the host."""

import threading
from dataclasses import dataclass

import numpy as np
import pytest
import tensorflow as tf

from pointer_tsp import Config, Forward, Objective, Trainer
from pointer_tsp.layers import Linear
from pointer_tsp.methods.protocols import EngineSpec, ModelSpec
from pointer_tsp.methods.registry import MODELS
from pointer_tsp.problem.tours import from_city_zero
from pointer_tsp.problems import POINTS
from tests.support import StopsAt, last_weights


@dataclass(frozen=True)
class LineConfig:
    hidden_dim: int = 4


class Line(tf.Module):
    def __init__(self, config, rng):
        self.layer = Linear(rng, config.hidden_dim, 1)

    def warm_up(self):
        self.layer(tf.zeros([1, self.layer.kernel.shape[0]]))


class LeftToRight:
    open_paths = False

    def construct(self, points, closed, search):
        return from_city_zero(np.argsort(points[..., 0]))[:, None]


class Drifting(Objective):
    """Each batch depends on what the network made of the earlier ones."""

    xla = prepares_ahead = True

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.drift, self.calls, self.threads = np.float32(0), [], set()

    def prepare(self, step):
        self.calls.append(f"prepare {step}")
        self.threads.add(threading.current_thread().name)
        x = np.random.default_rng(step).normal(size=(64, 4)).astype(np.float32)
        return self.share.of({"x": x + self.drift})

    def forward(self, part):
        y = self.network.layer(part["x"])
        errors = tf.square(y - 1)
        return Forward(
            tf.reduce_sum(errors) / 64, {"rows": (tf.size(y), 1 / self.share.total)}, {"y": y}
        )

    def receive(self, step, outputs):
        self.calls.append(f"receive {step}")
        self.drift += np.concatenate([part["y"] for part in outputs]).mean()

    def host_state(self):
        return {"drift": self.drift}

    def restore(self, state):
        self.drift = state["drift"][()]

    def instances_used(self, steps):
        return 64 * steps


@pytest.fixture
def trainer(monkeypatch):
    engines = {"tensorflow": EngineSpec(lambda *_: LeftToRight())}
    monkeypatch.setitem(
        MODELS,
        "line",
        ModelSpec(Line, LineConfig, POINTS, "line", engines, {"imitation": Drifting}),
    )

    def trained(*callbacks, **settings):
        config = Config(model="line", max_step=6, valid_num=2, max_data_length=6, **settings)
        (trainer := Trainer(config, callbacks=callbacks)).train()
        return trainer

    return trained


@pytest.mark.parametrize("strategy", ["auto", "mirrored"])
def test_batches_are_prepared_a_step_ahead_and_resuming_is_exact(trainer, strategy):
    first = trainer(StopsAt(3), model_dir="run", strategy=strategy)
    assert ", ".join(first.objective.calls) == (
        "prepare 0, prepare 1, receive 0, prepare 2, receive 1, prepare 3"
    )
    assert any(name.startswith("batches") for name in first.objective.threads)
    assert first.run.metrics["rows"] == 64  # added over the parts

    resumed = trainer(model_dir="run", strategy=strategy)
    whole = trainer(model_dir="unbroken", strategy=strategy)
    assert resumed.objective.calls[:2] == ["receive 2", "prepare 4"]
    assert resumed.objective.drift == whole.objective.drift != 0
    assert np.array_equal(last_weights(), last_weights("unbroken"))


def test_an_objective_that_the_model_lacks_is_refused_by_name(trainer):
    with pytest.raises(ValueError, match="reinforce does not work with --model=line"):
        trainer(objective="reinforce")
