"""How well the edges are scored, in training and on the validation set."""

from typing import cast

import numpy as np
import tensorflow as tf

from pointer_tsp.data_loader import as_rows
from pointer_tsp.drawing.tiles import heatmaps_picture
from pointer_tsp.layers import MASKED
from pointer_tsp.methods.multifragment import Observation
from pointer_tsp.methods.multifragment.engine import FragmentEngine
from pointer_tsp.methods.multifragment.features.matrix.state import whole_state
from pointer_tsp.methods.multifragment.pool import Example, packed
from pointer_tsp.methods.protocols import Engine
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.tours import as_nodes, is_matrix
from pointer_tsp.training.validation import Validator

SCORED_INSTANCES, PICTURES = 256, 4


def edge_terms(logits: tf.Tensor, graph: Observation, labels: tf.Tensor) -> list[tf.Tensor]:
    """The summed cross-entropy; the ends that point at a partner in the label; and all ends."""
    losses = tf.nn.sigmoid_cross_entropy_with_logits(labels, logits)
    scores, count = tf.stop_gradient(tf.stack([logits, logits], 1)), tf.shape(graph.mates)[0]
    best, best_right = (
        tf.math.unsorted_segment_max(tf.where(among[:, None], scores, MASKED), graph.ends, count)
        for among in (labels >= 0, labels > 0)
    )
    ends = tf.cast(best > MASKED, tf.float32)  # not the padding
    right = ends * tf.cast(best_right >= best, tf.float32)
    return [tf.reduce_sum(x) for x in (tf.where(labels >= 0, losses, 0.0), right, ends)]


class EdgeValidator(Validator):
    """Adds the loss and accuracy of each instance's first step, and a picture of its scores."""

    def losses(self, tours: list[Ints]) -> dict[str, float]:
        backend, totals = cast(FragmentEngine, self.engine()).backend, np.zeros(3)
        for points, tour in as_rows(self.groups)[:SCORED_INSTANCES]:
            state, tour = whole_state(points), np.asarray(tour)
            nodes = as_nodes(tour) if is_matrix(points) else tour
            example = Example(state.points, state.partial, nodes, 0.0)
            (logits,) = backend.logits([example.graph])
            totals += edge_terms(logits, example.graph, packed([example])["labels"])
        return dict(zip(("loss", "accuracy"), (totals[:2] / totals[2]).tolist(), strict=True))

    def pictures(self, engine: Engine) -> dict[str, np.ndarray]:
        shown = [group.points[0] for group in self.groups[:: -(-len(self.groups) // PICTURES)]]
        return {"edge_probabilities": heatmaps_picture([(p, engine.heatmap(p)) for p in shown])}
