"""The model that a configuration names: from a state to the log-probabilities of the next city."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.checkpoints.variables import restore
from pointer_tsp.config import MODELS, Config
from pointer_tsp.layers import MASKED
from pointer_tsp.models.cascade import Cascade
from pointer_tsp.models.interface import Network, Problems
from pointer_tsp.models.lstm import ClassicPointer
from pointer_tsp.models.stepwise import Stepwise
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.slots import as_problems

Builder = Callable[[Config, np.random.Generator], Network]
NETWORKS: dict[str, Builder] = {"stepwise": Stepwise, "cascade": Cascade, "lstm": ClassicPointer}


def register_model(name: str, build: Builder, **defaults: Any) -> None:
    """Make `--model=name` build this network. `defaults` override those of the stepwise model."""
    NETWORKS[name] = build
    MODELS[name] = MODELS["stepwise"] | defaults


class Model(tf.Module):
    """`Model(config)` has random weights; `Model.load(...)` has stored ones."""

    def __init__(self, config: Config, rng: np.random.Generator | None = None) -> None:
        self.config = config
        rng = rng or np.random.default_rng(config.random_seed)
        self.network = NETWORKS[config.model](config, rng)

    @classmethod
    def load(cls, checkpoint: Checkpoint, config: Config | None = None) -> "Model":
        stored = checkpoint.meta["config"]
        model = cls((config or Config()).with_architecture(stored, checkpoint.source))
        restore(model.network, checkpoint.part("model"), checkpoint.source)
        return model

    def __call__(self, points: Floats, visited: Ints) -> Floats:
        """Log-probabilities (count, n) of the next city, -inf where it cannot be next.

        `points` is (count, n, 2), in any unit; `visited` is (count, k), the tour so far, k < n.
        """
        points, visited = np.asarray(points), np.asarray(visited)
        count, size = points.shape[:2]
        cities = (visited[:, :1] + np.arange(size)) % size  # renumbered, to start at city 0
        slots = as_problems(np.take_along_axis(points, cities[..., None], axis=1))
        problems = Problems(tf.constant(slots), tf.fill([count], size + 1))
        encoding, state = self.network.start(problems)
        for city in visited.T[1:]:
            memory = self.network.step(encoding, state).memory if self.network.recurrent else None
            slot = tf.constant((city - visited[:, 0])[:, None] % size + 1, tf.int32)
            state = state.moved(slot, state.memory if memory is None else memory)
        choices = self.network.step(encoding, state)
        options, log_probs = choices.cities.numpy()[:, 0], choices.log_probs.numpy()[:, 0]
        rows, columns = np.nonzero(log_probs > MASKED / 2)
        result = np.full((count, size), -np.inf)
        result[rows, cities[rows, options[rows, columns] - 1]] = log_probs[rows, columns]
        return result
