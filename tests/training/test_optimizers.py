import math

import keras
import numpy as np
import pytest
import tensorflow as tf

from pointer_tsp.config import Config
from pointer_tsp.training.optimizers import OPTIMIZERS, orthogonalised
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
