"""The building blocks of the models. Each draws its first weights from a given generator."""

from enum import Enum

import numpy as np
import tensorflow as tf

MASKED = -1e9  # added to a logit to rule it out; multiplying by a mask would leave it at zero
NORM_EPSILON = 1e-5  # keeps a row of zeros from being divided by zero
LOCALITY_SCALE = 3  # makes a block's preference for nearby tokens learn that much faster
FORGET_BIAS = 1  # an untrained LSTM keeps most of its cell


class Role(Enum):
    """What a variable does, which decides how it is optimised."""

    HIDDEN = "a matrix between two layers"  # Muon takes these alone
    PROJECTION = "a matrix from a few raw inputs, or to a few outputs"
    EMBEDDING = "a table of vectors"  # from here on, no weight decay
    BIAS = "an offset or a gain"


def weight(
    rng: np.random.Generator, shape: tuple[int, ...], deviation: float, role: Role | None = None
) -> tf.Variable:
    """Without a `role`, its name and rank decide: see `methods.variables.trainable`."""
    variable = tf.Variable(rng.normal(0, deviation, shape).astype(np.float32))
    variable.role = role
    return variable


def take(rows: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """rows[b, indices[b, ...]] for each b."""
    return tf.gather(rows, indices, batch_dims=1)


def normalise(x: tf.Tensor) -> tf.Tensor:
    """RMS normalisation, without a learned gain: the next matrix can learn that."""
    return x * tf.math.rsqrt(tf.reduce_mean(x * x, -1, keepdims=True) + NORM_EPSILON)


def branch(x: tf.Tensor) -> tf.Tensor:
    """x again, with a sum of gradients of its own, so that training repeats exactly.

    Inside a loop, no tensor may be used more than twice; see IN_PAIRS in training/update.py.
    """
    return tf.identity(x)


class Linear(tf.Module):
    def __init__(
        self,
        rng: np.random.Generator,
        inputs: int,
        outputs: int,
        gain: float = 1,
        bias: bool = False,
        role: Role = Role.HIDDEN,
    ) -> None:
        self.kernel = weight(rng, (inputs, outputs), gain / inputs**0.5, role)
        self.bias = tf.Variable(np.zeros(outputs, np.float32)) if bias else None

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        inputs, outputs = self.kernel.shape
        y = tf.reshape(x, [-1, inputs]) @ self.kernel
        if self.bias is not None:
            y = tf.nn.bias_add(y, self.bias)
        if x.shape[1:].is_fully_defined():  # then fewer operations will do, and tracing is quicker
            return tf.reshape(y, [-1, *x.shape[1:-1], outputs])
        y = tf.reshape(y, tf.concat([tf.shape(x)[:-1], [outputs]], 0))
        return tf.ensure_shape(y, [*x.shape[:-1], outputs])


class FeedForward(tf.Module):
    def __init__(
        self, rng: np.random.Generator, inputs: int, hidden: int, outputs: int, gain: float = 1
    ) -> None:
        self.expand = Linear(rng, inputs, hidden, bias=True)
        self.contract = Linear(rng, hidden, outputs, gain)

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        return self.contract(tf.nn.relu(self.expand(x)))


class AttentionBlock(tf.Module):
    """Self-attention that favours nearby tokens, then a feed-forward layer; both pre-norm.

    With one head, the key matrix folds into the query's and the output matrix into the value's,
    and no axes need swapping. On a CPU that buys a third more layers than four heads would.
    """

    def __init__(self, rng: np.random.Generator, width: int, locality: float) -> None:
        self.query = Linear(rng, width, width, gain=0.7, bias=True)
        self.value = Linear(rng, width, width, gain=0.4)
        self.feed_forward = FeedForward(rng, width, 2 * width, width, gain=0.3)
        self.locality = tf.Variable(locality)

    def __call__(self, x: tf.Tensor, distances: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """x is (B, T, width); `distances` and the additive `mask` are (B, T, T)."""
        y = normalise(x)
        scores = tf.matmul(self.query(y), y, transpose_b=True) * x.shape[-1] ** -0.5
        attention = tf.nn.softmax(scores - LOCALITY_SCALE * self.locality * distances + mask)
        x += self.value(attention @ y)
        return x + self.feed_forward(normalise(x))


class Pointer(tf.Module):
    """Additive attention, v . tanh(key + query), whose scores point at the inputs."""

    def __init__(self, rng: np.random.Generator, width: int) -> None:
        self.key = Linear(rng, width, width)
        self.query = Linear(rng, width, width, bias=True)
        self.score = Linear(rng, width, 1, gain=3.0, role=Role.PROJECTION)

    def __call__(self, keys: tf.Tensor, queries: tf.Tensor, allowed: tf.Tensor) -> tf.Tensor:
        """Logits (B, S, N), from `self.key(inputs)` (B, N, width) and queries (B, S, width)."""
        logits = self.score(tf.tanh(keys[:, None] + self.query(queries)[:, :, None]))[..., 0]
        return tf.where(allowed, logits, MASKED)

    def glimpse(self, keys: tf.Tensor, queries: tf.Tensor, allowed: tf.Tensor) -> tf.Tensor:
        """Read what the query points at, and add it to the query."""
        keys = branch(keys)
        return queries + tf.nn.softmax(self(keys, queries, allowed)) @ keys


class LSTMCell(tf.Module):
    def __init__(self, rng: np.random.Generator, width: int) -> None:
        self.gates = Linear(rng, 2 * width, 4 * width, bias=True)

    def __call__(self, x: tf.Tensor, memory: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The output and the new memory, which is the output and the cell side by side."""
        output, cell = tf.split(memory, 2, -1)
        gates = self.gates(tf.concat([x, output], -1))
        input_gate, forget_gate, output_gate, candidate = tf.split(gates, 4, -1)
        kept = tf.sigmoid(forget_gate + FORGET_BIAS) * cell
        cell = kept + tf.sigmoid(input_gate) * tf.tanh(candidate)
        output = tf.sigmoid(output_gate) * tf.tanh(cell)
        return branch(output), tf.concat([output, cell], -1)
