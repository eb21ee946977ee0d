"""`graph.instances` and `graph.positions`, features from NumPy, and other candidate edges."""

import numpy as np
import pytest
import tensorflow as tf
from scipy.spatial import KDTree

from pointer_tsp import Config, Model, MultiFragment, PointsState, register_model
from pointer_tsp.methods.multifragment.batches import Steps, cut_up, steps_of
from pointer_tsp.methods.multifragment.memory import first_input
from pointer_tsp.methods.multifragment.observation import Observation
from tests.support import as_if_it_had_died, cities, last_weights, length, tiny_flags, train

pytestmark = pytest.mark.usefixtures("registries")


class TwoNearest(PointsState):
    def observe(self):
        graph = super().observe()
        count = len(graph.positions)
        nearest = KDTree(graph.positions).query(graph.positions, min(4, count))[1]
        graph = graph.with_edges([(a, b) for a in range(count) for b in nearest[a]])
        first, second = graph.positions[graph.ends.T]
        graph = graph.with_edge_features(span=np.linalg.norm(first - second, axis=1))
        return graph.with_node_features(height=graph.positions[:, 1])


class Centred(MultiFragment):
    """It uses a mean over each instance."""

    def embed(self, graph):
        nodes, edges = super().embed(graph)
        count = tf.shape(graph.mates)[0]
        centres = tf.math.unsorted_segment_mean(graph.positions, graph.instances, count)
        offsets = graph.positions - tf.gather(centres, graph.instances)
        return nodes + 5 * offsets[:, :1], edges


def test_positions_are_the_cities_in_the_unit_square(shipped):
    points = cities(1, 9)[0] * [30, 10] + 100
    graph, nodes = shipped.observe(points)
    expected = (points - points.min(axis=0)) / np.ptp(points[:, 0])
    np.testing.assert_allclose(graph.positions, expected[nodes], atol=1e-6)
    assert not np.any(graph.instances)


@pytest.mark.parametrize("ends", [None, 30])
def test_instances_count_from_zero_in_each_step_of_a_batch_and_padding_is_apart(ends):
    inputs = [first_input(PointsState.of(cities(1, size)[0]).observe()) for size in (4, 6, 5)]
    steps = Steps((16, 32))
    for numbers in (0, 1, 2), (1, 2):
        given = {k: inputs[k] for k in numbers}
        steps.add(given, {k: np.zeros(len(x.graph.edges)) for k, x in given.items()})
    part = steps.packed(3, ends)
    first, second, _ = (x.graph.instances for x in steps_of(part, Observation, cut_up))
    assert np.bincount(first)[:3].tolist() == [4, 6, 5] and set(first[15:]) <= {3}
    assert np.bincount(second)[:2].tolist() == [6, 5] and set(second[11:]) <= {2}
    assert part["instances"][len(first)] == first[-1] + 1  # a loss sees all steps at once


def test_a_mean_over_each_instance_does_not_depend_on_the_batch():
    register_model("centred", Centred)
    model, points = Model(Config(model="centred", num_layers=1)), cities(3, 12)
    alone = [model.decode(each[None]).tours[0] for each in points]
    assert np.array_equal(model.decode(points).tours, alone)


def test_another_graph_is_what_training_and_every_engine_see(cli):
    register_model("two", MultiFragment, state_class=TwoNearest)
    settings = {"model": "two", "max_step": 5, "unroll": 2}
    train(**settings, checkpoint_steps=3)
    unbroken = as_if_it_had_died()
    model = train(**settings).model
    assert np.array_equal(last_weights(), unbroken)

    points = cities(2, 30)
    graph, _ = model.observe(points[0])
    assert graph.edge_features == ("span",) and graph.node_features[-1] == "height"
    assert len(graph.ends) <= 3 * 30
    ours, theirs = (model.decode(points, engine=x).tours for x in ("numba", "tensorflow"))
    assert np.array_equal(ours, theirs)
    tours, lengths = model.decode(points, decode="reconstruct", time_limit=0.05)
    assert lengths == pytest.approx(list(map(length, points, tours)))
    status, _, err = cli(*tiny_flags(model="two", model_dir="other"), "--export_dir=export")
    assert status == 2 and "no SavedModel" in err
    assert Config().spec.settings.observation is Observation
