"""Optimisers. Each is a rule that turns gradients into steps; the learning rate is an argument.

The rate is never stored, so a resumed run obeys its flags and not its checkpoint.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import tensorflow as tf

from pointer_tsp.layers import Role

Tensors = Sequence[tf.Tensor]


@dataclass(frozen=True)
class OptimizerConfig:
    weight_decay: float = 0.0  # of matrices between layers, never of biases, gains or embeddings
    max_grad_norm: float = 0.0


class Optimizer(tf.Module):
    """Plain SGD, and the base of the others. `--weight_decay` is an L2 penalty unless decoupled."""

    decoupled = False

    def __init__(
        self, weights: Sequence[tf.Variable], config: OptimizerConfig, roles: Sequence[Role] = ()
    ) -> None:
        """Without `roles`, every weight is decayed, and every matrix is a hidden one."""
        self.config = config
        plain = [Role.HIDDEN if weight.shape.rank == 2 else Role.PROJECTION for weight in weights]
        self._roles = list(roles) or plain
        self._shapes = [weight.shape for weight in weights]
        self.updates = tf.Variable(0.0, trainable=False)
        self.build()

    def build(self) -> None:
        """Create the optimiser's own variables."""

    def resumed(self) -> None:
        """Mend a restored state, if it was stored by other rules."""

    def slots(self, value: float = 0.0) -> list[tf.Variable]:
        return [tf.Variable(tf.fill(shape, value), trainable=False) for shape in self._shapes]

    def directions(self, gradients: Tensors) -> Tensors:
        return gradients

    def apply(
        self, weights: Sequence[tf.Variable], gradients: Tensors, rate: tf.Tensor
    ) -> tf.Tensor:
        """Update the weights, and return the norm that the gradients had before clipping."""
        norm, decayed = tf.linalg.global_norm(gradients), (Role.HIDDEN, Role.PROJECTION)
        if self.config.max_grad_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, self.config.max_grad_norm, norm)

        def with_decay(terms: Tensors) -> Tensors:
            decay, rows = self.config.weight_decay, zip(terms, weights, self._roles, strict=True)
            return [x + decay * w if decay and role in decayed else x for x, w, role in rows]

        self.updates.assign_add(1.0)
        if self.decoupled:
            directions = with_decay(self.directions(gradients))
        else:
            directions = self.directions(with_decay(gradients))
        for weight, direction in zip(weights, directions, strict=True):
            weight.assign_sub(rate * direction)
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
    """Orthogonalised momentum for the hidden matrices, and AdamW for all else."""

    def resumed(self) -> None:
        """A checkpoint may have Muon's momentum, and no second moment, for one of AdamW's."""
        for role, mean, square in zip(self._roles, self.means, self.squares, strict=True):
            if role != Role.HIDDEN and not square.numpy().any():
                square.assign(tf.square(mean.numpy()) * (1 - 0.95**2))
                mean.assign(mean.numpy() * (1 - 0.95))

    def directions(self, gradients: Tensors) -> Tensors:
        result: dict[int, tf.Tensor] = {}
        alike: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for index, gradient in enumerate(gradients):
            if self._roles[index] == Role.HIDDEN:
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
