"""A mistake in a network of one's own is named for what it is."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from pointer_tsp import InputError, Model, MultiFragment, RunError, register_model
from tests.support import cities, tiny, tiny_flags

pytestmark = pytest.mark.usefixtures("registries")


def register_adding(term):
    """The stock network, with `term(graph)` added to its logits."""

    class Mine(MultiFragment):
        def __call__(self, graph):
            return super().__call__(graph) + term(graph)

    register_model("mine", Mine)


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        (lambda graph: np.nan, "diverged"),
        (lambda graph: tf.gather(tf.zeros(60), graph.ends[:, 0]), r"network failed: .*\[0, 60\)"),
    ],
)
def test_only_nan_is_called_divergence(term, cause):
    register_adding(term)
    model = Model(tiny(model="mine", memory=False))
    for decode in "greedy", "beam":
        with pytest.raises(RunError, match=cause):
            model.decode(cities(1, 70), decode=decode)


def test_a_network_that_mixes_instances_is_refused_before_it_trains(cli):
    register_adding(lambda graph: 0.1 * tf.reduce_mean(graph.nodes))
    status, _, err = cli(*tiny_flags(model="mine"))
    assert status == 2 and "Mine mixes instances" in err and not Path("run").exists()


def test_mixing_in_the_memory_alone_is_refused_and_noise_is_not():
    class Leaking(MultiFragment):
        def remember(self, nodes, edges):
            super().remember(nodes - tf.reduce_mean(nodes, 0), edges)

    register_model("leaking", Leaking)
    with pytest.raises(InputError, match="Leaking mixes instances"):
        Model(tiny(model="leaking")).decode(cities(1, 9))
    register_adding(lambda graph: tf.random.normal(tf.shape(graph.ends)[:1]))
    assert Model(tiny(model="mine")).engine(9).open_paths


def test_a_network_that_calls_python_is_refused_an_export_before_it_trains(cli):
    def in_numpy(graph):
        values = tf.numpy_function(np.tanh, [graph.feature("length")], tf.float32)
        return tf.ensure_shape(values, [None])

    register_adding(in_numpy)
    status, _, err = cli(*tiny_flags(model="mine", memory=False, export_dir="saved"))
    assert status == 2 and "numpy_function" in err
    assert not Path("run").exists() and not Path("saved").exists()
