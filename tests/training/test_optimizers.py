import math

import keras
import numpy as np
import pytest
import tensorflow as tf

from pointer_tsp.config import Config
from pointer_tsp.layers import Linear, Role, weight
from pointer_tsp.methods.variables import trainable
from pointer_tsp.training.optimizers import OPTIMIZERS, OptimizerConfig, orthogonalised
from pointer_tsp.training.schedules import learning_rate

ADAM = {"beta_2": 0.99, "epsilon": 1e-8}
KERAS = {
    "sgd": lambda: keras.optimizers.SGD(0.1),
    "momentum": lambda: keras.optimizers.SGD(0.1, momentum=0.9),
    "adagrad": lambda: keras.optimizers.Adagrad(0.1),
    "adam": lambda: keras.optimizers.Adam(0.1, **ADAM),
    "adamw": lambda: keras.optimizers.AdamW(0.1, weight_decay=0.02, **ADAM),
}


@pytest.mark.parametrize("name", KERAS)
def test_steps_equal_those_of_keras(name):
    rng = np.random.default_rng(0)
    ours, theirs = tf.Variable([1.0, -2.0, 3.0]), keras.Variable([1.0, -2.0, 3.0])
    optimizer, peer = (
        OPTIMIZERS[name]([ours], Config(optimizer=name, max_grad_norm=0)),
        KERAS[name](),
    )
    for _ in range(5):
        gradient = tf.constant(rng.normal(size=3), tf.float32)
        optimizer.apply([ours], [gradient], 0.1)
        peer.apply([gradient], [theirs])
    assert ours.numpy() == pytest.approx(theirs.numpy(), abs=1e-4)


def test_clipping_then_l2_decay():
    weight = tf.Variable([10.0, 0.0])
    optimizer = OPTIMIZERS["sgd"]([weight], Config(max_grad_norm=1, weight_decay=0.1))
    assert float(optimizer.apply([weight], [tf.constant([3.0, 4.0])], 1.0)) == 5
    assert weight.numpy() == pytest.approx([10 - 0.6 - 1, -0.8])


@pytest.mark.parametrize("shape", [(24, 60), (60, 24)])
def test_orthogonalising_approaches_the_svds_answer(shape):
    matrix = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    u, _, vt = np.linalg.svd(matrix, full_matrices=False)
    assert np.linalg.norm(orthogonalised(matrix[None])[0] - u @ vt, 2) < 0.35


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"lr_schedule": "constant"}, 1),
        ({"lr_schedule": "linear"}, 0.75),
        ({"lr_schedule": "cosine"}, (1 + math.sqrt(0.5)) / 2),
        ({"lr_decay_step": 100, "lr_decay_rate": 0.5}, 0.25),
        ({"lr_boundaries": (10, 20, 250, 251), "lr_decay_rate": 0.1}, 0.001),
        ({"lr_schedule": "constant", "lr_warmup_step": 501}, 0.5),
    ],
)
def test_schedules_a_quarter_of_the_way_at_step_250(settings, expected):
    assert learning_rate(Config(lr_start=1, **settings), 250, 0.25) == pytest.approx(expected)


def test_roles_and_not_sizes_decide_muon_and_decay():
    rng, module = np.random.default_rng(0), tf.Module()
    module.thin = Linear(rng, 4, 6, bias=True)
    module.table, module.keras = weight(rng, (40, 32), 1.0), keras.layers.Embedding(40, 32)
    module.keras.build()
    module.thin.bias.assign(tf.ones(6))
    weights, roles = zip(*trainable(module), strict=True)
    assert [role.name for role in roles] == ["HIDDEN", "BIAS", "EMBEDDING", "EMBEDDING"]

    before = [variable.numpy() for variable in weights]
    gradients = [tf.constant(rng.normal(size=x.shape), tf.float32) for x in before]
    OPTIMIZERS["muon"](weights, OptimizerConfig(), roles).apply(weights, gradients, 1.0)
    # Adam's first step is the gradient's sign.
    by_adam = [np.allclose(abs(x - w), 1, atol=1e-3) for x, w in zip(before, weights, strict=True)]
    assert by_adam == [False, True, True, True]

    for name in OPTIMIZERS:
        before = [variable.numpy() for variable in weights]
        optimizer = OPTIMIZERS[name](weights, OptimizerConfig(weight_decay=0.1), roles)
        optimizer.apply(weights, [tf.zeros_like(x) for x in before], 0.1)
        kept = [np.array_equal(x, w) for x, w in zip(before, weights, strict=True)]
        assert kept == [False, True, True, True]


def test_an_embedding_that_was_stored_under_muon_resumes_with_a_step_of_adams_size():
    table, gradient = tf.Variable(tf.zeros([40, 32])), tf.ones([40, 32])
    optimizer = OPTIMIZERS["muon"]([table], OptimizerConfig(), [Role.EMBEDDING])
    optimizer.updates.assign(1000)
    optimizer.means[0].assign(20 * gradient)  # where Muon's momentum settles
    optimizer.resumed()
    optimizer.apply([table], [gradient], 1.0)
    assert 0 < abs(table.numpy()).max() <= 1
