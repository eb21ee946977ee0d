"""Optimisers. Each is a rule that turns gradients into steps; the learning rate is an argument.

The rate is never stored, so a resumed run obeys its flags and not its checkpoint.
"""

from collections import defaultdict
from collections.abc import Sequence

import tensorflow as tf

from pointer_tsp.config import Config

Tensors = Sequence[tf.Tensor]


class Optimizer(tf.Module):
    """Plain SGD, and the base of the others. `--weight_decay` is an L2 penalty unless decoupled."""

    decoupled = False

    def __init__(self, weights: Sequence[tf.Variable], config: Config) -> None:
        self.config = config
        self._shapes = [weight.shape for weight in weights]
        self.updates = tf.Variable(0.0, trainable=False)
        self.build()

    def build(self) -> None:
        """Create the optimiser's own variables."""

    def slots(self, value: float = 0.0) -> list[tf.Variable]:
        return [tf.Variable(tf.fill(shape, value), trainable=False) for shape in self._shapes]

    def directions(self, gradients: Tensors) -> Tensors:
        return gradients

    def apply(
        self, weights: Sequence[tf.Variable], gradients: Tensors, rate: tf.Tensor
    ) -> tf.Tensor:
        """Update the weights, and return the norm that the gradients had before clipping."""
        norm, decay = tf.linalg.global_norm(gradients), self.config.weight_decay
        if self.config.max_grad_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, self.config.max_grad_norm, norm)
        if decay and not self.decoupled:
            gradients = [g + decay * w for g, w in zip(gradients, weights, strict=True)]
        self.updates.assign_add(1.0)
        for weight, direction in zip(weights, self.directions(gradients), strict=True):
            weight.assign_sub(rate * (direction + decay * weight if self.decoupled else direction))
        return norm


class Momentum(Optimizer):
    def build(self) -> None:
        self.velocities = self.slots()

    def directions(self, gradients: Tensors) -> Tensors:
        return [v.assign(0.9 * v + g) for v, g in zip(self.velocities, gradients, strict=True)]


class Adagrad(Optimizer):
    def build(self) -> None:
        self.squares = self.slots(0.1)

    def directions(self, gradients: Tensors) -> Tensors:
        pairs = zip(self.squares, gradients, strict=True)
        return [g * tf.math.rsqrt(total.assign_add(g * g)) for total, g in pairs]


class Adam(Optimizer):
    def build(self) -> None:
        self.means, self.squares = self.slots(), self.slots()

    def direction(self, index: int, gradient: tf.Tensor) -> tf.Tensor:
        mean, square = self.means[index], self.squares[index]
        first = mean.assign(0.9 * mean + 0.1 * gradient) / (1 - 0.9**self.updates)
        second = square.assign(0.99 * square + 0.01 * tf.square(gradient)) / (
            1 - 0.99**self.updates
        )
        return first / (tf.sqrt(second) + 1e-8)

    def directions(self, gradients: Tensors) -> Tensors:
        return [self.direction(index, gradient) for index, gradient in enumerate(gradients)]


class AdamW(Adam):
    decoupled = True


class Muon(AdamW):
    """Orthogonalised momentum for the hidden matrices, and AdamW for the thin ones and vectors."""

    def directions(self, gradients: Tensors) -> Tensors:
        result: dict[int, tf.Tensor] = {}
        alike: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for index, gradient in enumerate(gradients):
            if len(gradient.shape) == 2 and min(gradient.shape) >= 24:
                momentum = self.means[index]
                result[index] = gradient + 0.95 * momentum.assign(0.95 * momentum + gradient)
                alike[tuple(gradient.shape)].append(index)
            else:
                result[index] = self.direction(index, gradient)
        for shape, indices in alike.items():  # matrices of one shape share their multiplications
            stack = orthogonalised(tf.stack([result[index] for index in indices]))
            # This factor gives a step the size of Adam's, so that one learning rate serves both.
            result.update(zip(indices, tf.unstack(0.2 * max(shape) ** 0.5 * stack), strict=True))
        return [result[index] for index in range(len(gradients))]


def orthogonalised(matrices: tf.Tensor) -> tf.Tensor:
    """Bring every singular value near 1, by the quintic Newton-Schulz iteration of Jordan et al."""
    if matrices.shape[1] > matrices.shape[2]:
        return tf.linalg.matrix_transpose(orthogonalised(tf.linalg.matrix_transpose(matrices)))
    x = matrices * tf.math.rsqrt(tf.reduce_sum(tf.square(matrices), [1, 2], keepdims=True) + 1e-20)
    for _ in range(5):
        gram = tf.matmul(x, x, transpose_b=True)
        x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
    return x


OPTIMIZERS: dict[str, type[Optimizer]] = {
    "sgd": Optimizer,
    "momentum": Momentum,
    "adagrad": Adagrad,
    "adam": Adam,
    "adamw": AdamW,
    "muon": Muon,
}
