"""The validation loss of a network that points at one city at a time."""

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.autoregressive.interface import Network
from pointer_tsp.methods.autoregressive.objectives import examples
from pointer_tsp.methods.autoregressive.slots import as_paths, as_problems
from pointer_tsp.methods.objective import Batch, TensorBatch
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.groups import Group
from pointer_tsp.problem.tours import from_city_zero

LOSS_STATES = 1024  # for a network that learns from single states; any other gets them all
ROWS = 256  # in one call


class TeacherForcing:
    def __init__(self, network: Network, groups: list[Group]) -> None:
        self.network = network
        self.problems = [as_problems(group.points) for group in groups]
        self.paths = [
            examples.anticlockwise(problems, as_paths(from_city_zero(np.asarray(group.tours))))
            for problems, group in zip(self.problems, groups, strict=True)
        ]
        forced = examples.join_batches(list(map(examples.label_paths, self.problems, self.paths)))
        if not self.network.whole_paths:
            forced = examples.sample_states(forced, LOSS_STATES, np.random.default_rng(0))
        self.forced = forced
        self.sums = tf.function(self._sums, [examples.signature(forced)], autograph=False)

    def losses(self, tours: list[Ints]) -> dict[str, float]:
        loss, accuracy = self.means(self.forced)
        metrics = {"loss": loss, "accuracy": accuracy}
        if self.network.recurrent:
            free = map(_with_advice, self.problems, map(as_paths, tours), self.paths)
            metrics["free_loss"] = self.means(examples.join_batches(list(free)))[0]
        return metrics

    def means(self, batch: Batch) -> tuple[float, float]:
        firsts = range(0, len(batch["points"]), ROWS)
        parts = ({name: array[k : k + ROWS] for name, array in batch.items()} for k in firsts)
        loss, hits = np.sum([self.sums(part) for part in parts], axis=0) / batch["weights"].sum()
        return float(loss), float(hits)

    def _sums(self, batch: TensorBatch) -> list[tf.Tensor]:
        terms = examples.label_terms(examples.follow(self.network, batch), batch)
        return [tf.reduce_sum(batch["weights"] * term) for term in terms]


def _with_advice(problems: Floats, own: Ints, best: Ints) -> Batch:
    """The model's own states, each labelled with the reference tour's next unvisited city."""
    size = own.shape[1]
    place = np.take_along_axis(np.argsort(best, axis=1), own[:, :-1], axis=1)
    ahead = (place[:, None, :] - place[:, :-1, None]) % size  # (count, step, position on the path)
    later = np.arange(size - 1) > np.arange(size - 2)[:, None]
    advice = np.take_along_axis(own, np.where(later, ahead, size).argmin(axis=-1), axis=1)
    return examples.label_paths(problems, own, options=advice[..., None])
