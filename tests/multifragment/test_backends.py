"""The TensorFlow code defines the network. The Numba kernels must give the same, part by part."""

import numpy as np
import pytest
import tensorflow as tf
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pointer_tsp import Observation
from pointer_tsp.config import Config
from pointer_tsp.methods.protocols import GREEDY, Search
from pointer_tsp.methods.variables import to_arrays
from pointer_tsp.model import Model
from pointer_tsp.problem.globe import stereographic
from pointer_tsp.problem.partial_tour import PartialTour
from pointer_tsp.problems.points import rollout
from pointer_tsp.problems.points.constants import POINTERS
from pointer_tsp.problems.points.generators import GENERATORS
from pointer_tsp.problems.points.state import PointsState
from pointer_tsp.support.errors import RunError
from tests.support import cities, length

pytestmark = pytest.mark.optimised
KINDS = ["uniform", "clustered", "lattice", "lines", "nested", "repeated"]


@pytest.fixture(scope="module")
def engines():
    """Of a width that the kernels have to pad, with biases that are not zero."""
    model, rng = Model(Config(hidden_dim=20, num_layers=2, fix_share=0.2)), np.random.default_rng(0)
    for variable in model.network.variables:
        variable.assign_add(rng.normal(0, 0.05, variable.shape))
    return [model.engine(100, name=name) for name in ("numba", "tensorflow")]


def half_done(points, rng):
    edges = KDTree(points).query(points, 2)[1]
    return PointsState(
        points, PartialTour.of(len(points), rng.permutation(edges)[: len(points) // 2])
    )


def instance_of(kind, rng, size):
    if kind == "globe":
        return stereographic(rng.uniform(-2, 2, (size, 2)))
    return GENERATORS[kind](rng, size)


@pytest.mark.parametrize("kind", [*KINDS, "globe"])
def test_both_see_the_same_graph_and_give_it_the_same_scores(engines, kind):
    rng = np.random.default_rng(1)
    for size in 3, 6, 40, 400:
        state = half_done(instance_of(kind, rng, size), rng)
        mates = tf.constant(state.partial.mate, tf.int64)
        points = tf.constant(np.c_[state.points, state.scales])
        defined = rollout.start(points, mates, tf.zeros_like(mates)).observe()
        graph = state.observe()
        for name, ours, theirs in zip(Observation._fields, graph, defined, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-5, err_msg=name)
        np.testing.assert_allclose(*(e.backend.logits([graph])[0] for e in engines), atol=1e-4)


@pytest.mark.parametrize("closed", [True, False])
def test_both_make_the_same_greedy_tours(engines, closed):
    for size in 1, 2, 3, 4, 9, 150:
        points = cities(3, size)
        ours, theirs = (engine.construct(points, closed, GREEDY) for engine in engines)
        assert np.array_equal(ours, theirs)
        assert (np.sort(ours) == np.arange(size)).all() and (ours[..., 0] == 0).all()
        assert closed or (ours[..., -1] == size - 1).all()


def test_both_sample_tours_that_differ_and_repeat_with_the_seed(engines):
    points = cities(1, 30)
    for engine in engines:
        first, again = (
            engine.construct(points, True, Search(6, 1.0), np.random.default_rng(3)) for _ in "ab"
        )
        assert np.array_equal(first, again)
        assert len({round(length(points[0], tour), 9) for tour in first[0]}) == 6


def test_diverged_weights_are_an_error_on_both():
    model = Model(Config(hidden_dim=16, num_layers=1))
    model.network.layers[0].compass.assign(np.full((2, 32), np.nan))
    assert np.isnan(to_arrays(model.network)["layers/0/compass"]).all()
    for name in "numba", "tensorflow":
        with pytest.raises(RunError, match="diverged"):
            model.decode(cities(1, 9), engine=name)


@pytest.mark.parametrize("kind", [*KINDS, "one spot", "one line"])
def test_the_graph_is_sparse_connected_and_never_joins_mates(kind):
    rng, line = np.random.default_rng(2), np.arange(500.0)[:, None] * [1, 0]
    points = GENERATORS[kind](rng, 500) if kind in KINDS else line * (kind == "one line")
    graph = half_done(points, rng).observe()
    count, (first, second) = len(graph.mates), graph.ends.T
    assert len({frozenset(edge) for edge in graph.ends.tolist()}) == len(first) <= POINTERS * count
    assert (first != second).all() and (graph.mates[first] != second).all()
    joined = np.r_[first, np.arange(count)], np.r_[second, graph.mates]
    assert connected_components(coo_array((np.ones(len(joined[0])), joined)), False)[0] == 1
    assert all(np.isfinite(array).all() for array in graph)


def test_the_curves_find_nearly_all_true_neighbours():
    state = PointsState.of(cities(1, 5000)[0])
    edges = {frozenset(edge) for edge in state.ends[state.observe().ends].tolist()}
    nearest = KDTree(state.points).query(state.points, 6)[1]
    found = [frozenset((row[0], other)) in edges for row in nearest.tolist() for other in row[1:]]
    assert np.mean(found) > 0.999
