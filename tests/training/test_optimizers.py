import math
import subprocess

import keras
import numpy as np
import pytest
import tensorflow as tf

from pointer_tsp.config import Config
from pointer_tsp.layers import Linear, Role, weight
from pointer_tsp.methods.variables import restore, to_arrays, trainable
from pointer_tsp.support.errors import InputError
from pointer_tsp.training.optimizers import OPTIMIZERS, OptimizerConfig, orthogonalised
from pointer_tsp.training.schedules import learning_rate
from tests.support import ROOT, python_running

RATES = (0.1, 0.05, 0.2, 0.1)


def by_the_book(name, weight, gradients, decay):
    velocity, total, mean, square = 0, 0.1, 0, 0
    for step, (rate, gradient) in enumerate(zip(RATES, gradients, strict=True), 1):
        g = gradient if name == "adamw" else gradient + decay * weight
        velocity, total = 0.9 * velocity + g, total + g**2
        mean, square = 0.9 * mean + 0.1 * g, 0.99 * square + 0.01 * g**2
        adam = mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.99**step))
        directions = {"sgd": g, "momentum": velocity, "adagrad": g / np.sqrt(total), "adam": adam}
        weight = weight - rate * directions.get(name, adam + decay * weight)
    return weight


@pytest.mark.parametrize("name", ["sgd", "momentum", "adagrad", "adam", "adamw"])
def test_steps_at_a_changing_rate_follow_the_textbook(name):
    start, *gradients = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)
    weight = tf.Variable(start)
    optimizer = OPTIMIZERS[name]([weight], OptimizerConfig(weight_decay=0.1))
    for rate, gradient in zip(RATES, gradients, strict=True):
        optimizer.apply([weight], [tf.constant(gradient)], tf.constant(rate))
    assert weight.numpy() == pytest.approx(by_the_book(name, start, gradients, 0.1), abs=1e-5)


def test_muons_steps_equal_those_of_keras():
    rng = np.random.default_rng(0)
    starts = [rng.normal(size=shape).astype(np.float32) for shape in [(4, 6), (6, 4), (4, 6), (5,)]]
    ours, theirs = list(map(tf.Variable, starts)), list(map(keras.Variable, starts))
    optimizer = OPTIMIZERS["muon"](ours, OptimizerConfig(weight_decay=0.1))
    peer = keras.optimizers.Muon(0.1, adam_beta_2=0.99, weight_decay=0.1, adam_weight_decay=0.1)
    for _ in range(3):
        gradients = [tf.constant(rng.normal(size=x.shape), tf.float32) for x in starts]
        optimizer.apply(ours, gradients, 0.1)
        peer.apply(gradients, theirs)
    for mine, other in zip(ours, theirs, strict=True):
        assert mine.numpy() == pytest.approx(other.numpy(), abs=1e-4)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_restored_optimiser_goes_on_exactly(name):
    def step(weights, optimizer):
        optimizer.apply(weights, [tf.sin(weight) for weight in weights], 0.1)

    rng = np.random.default_rng(0)
    weights = [tf.Variable(rng.normal(size=shape), dtype=tf.float32) for shape in [(4, 6), (6,)]]
    first = OPTIMIZERS[name](weights, OptimizerConfig())
    step(weights, first)
    copies = list(map(tf.Variable, weights))
    second = OPTIMIZERS[name](copies, OptimizerConfig())
    restore(second, to_arrays(first), "the first")
    second.resumed()
    step(weights, first)
    step(copies, second)
    assert all(map(np.array_equal, weights, copies))


ON_TWO_REPLICAS = """
import numpy as np, tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
from pointer_tsp.training.optimizers import OPTIMIZERS, OptimizerConfig

def trained(kind, strategy, xla=False):
    with strategy.scope():
        weights = [tf.Variable([[1.0, 2.0], [3.0, 5.0]]), tf.Variable([1.0, 2.0])]
        optimizer = kind(weights, OptimizerConfig(weight_decay=0.1))
    def step(rate):
        optimizer.apply(weights, [tf.sin(weight) for weight in weights], rate)
    inner = tf.function(step, jit_compile=True, autograph=False) if xla else step  # as on GPUs
    run = tf.function(lambda rate: strategy.run(lambda: inner(rate)), autograph=False)
    for rate in (0.1, 0.2):
        run(tf.constant(rate))
    copies = zip(*map(strategy.experimental_local_results, weights))
    return np.array([np.concatenate(copy, axis=None) for copy in copies])

one, two = tf.distribute.get_strategy(), tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
for name, kind in OPTIMIZERS.items():
    wanted = trained(kind, one)[[0, 0]]
    for xla in (False, True):
        np.testing.assert_allclose(trained(kind, two, xla), wanted, 1e-5, err_msg=name)
"""


def test_each_replica_takes_the_step_of_one_device_from_gradients_that_are_summed_already():
    command = python_running(ON_TWO_REPLICAS)
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_keras_on_another_backend_is_refused(monkeypatch):
    monkeypatch.setattr(keras.config, "backend", lambda: "jax")
    with pytest.raises(InputError, match="KERAS_BACKEND=tensorflow"):
        OPTIMIZERS["adam"]([tf.Variable([1.0])], OptimizerConfig())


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
