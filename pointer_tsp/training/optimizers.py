"""Keras's optimisers, with clipping, weight decay by role, and the learning rate as an argument.

The rate is never stored, so a resumed run obeys its flags and not its checkpoint.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import keras
import tensorflow as tf

from pointer_tsp.layers import Role
from pointer_tsp.support.errors import InputError

Tensors = Sequence[tf.Tensor]
Weights = Sequence[tf.Variable]

SGD_MOMENTUM = 0.9
MUON_MOMENTUM = 0.95
ADAM_STEP_SIZE = 0.2  # the usual root mean square of Adam's step, at a learning rate of 1
# Jordan et al.'s polynomial, whose steep start lifts small singular values in few iterations.
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
NEWTON_SCHULZ_STEPS = 5


@dataclass(frozen=True)
class OptimizerConfig:
    weight_decay: float = 0.0  # of matrices between layers, never of biases, gains or embeddings
    max_grad_norm: float = 0.0


class Optimizer(tf.Module):
    """Plain SGD, and the base of the others. `--weight_decay` is an L2 penalty unless decoupled."""

    decoupled = False
    slots: ClassVar[dict[str, str]] = {}  # a checkpoint's name for each kind of state, and Keras's

    def __init__(
        self, weights: Weights, config: OptimizerConfig, roles: Sequence[Role] = ()
    ) -> None:
        """Without `roles`, every weight is decayed, and every matrix is a hidden one."""
        if (backend := keras.config.backend()) != "tensorflow":
            raise InputError(f"Keras runs on {backend}: to train, set KERAS_BACKEND=tensorflow")
        self.config = config
        plain = [Role.HIDDEN if weight.shape.rank == 2 else Role.PROJECTION for weight in weights]
        self._roles = list(roles) or plain
        with tf.variable_creator_scope(_unaggregated):
            self._rule = self.rule()
        self._rule.build(list(weights))
        self.updates = self._rule.iterations.value
        for name, keras_name in self.slots.items():
            found = (slot for slot in self._rule.variables if slot.name.endswith(keras_name))
            setattr(self, name, [slot.value for slot in found])

    def rule(self) -> keras.Optimizer:
        return keras.optimizers.SGD()

    def resumed(self) -> None:
        """Mend a restored state, if it was stored by other rules."""

    def apply(self, weights: Weights, gradients: Tensors, rate: tf.Tensor) -> tf.Tensor:
        """Update the weights, and return the norm that the gradients had before clipping."""
        norm = tf.linalg.global_norm(gradients)
        if self.config.max_grad_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, self.config.max_grad_norm, norm)
        gradients = list(gradients)
        decay = self.config.weight_decay
        shrinkage = rate * decay
        for index, (weight, role) in enumerate(zip(weights, self._roles, strict=True)):
            if decay and role in (Role.HIDDEN, Role.PROJECTION):
                if self.decoupled:
                    weight.assign_sub(shrinkage * weight)
                else:
                    gradients[index] += decay * weight
        self.step(weights, gradients, rate)
        self.updates.assign_add(1)
        return norm

    def step(self, weights: Weights, gradients: Tensors, rate: tf.Tensor) -> None:
        # Not Keras's `apply`, which would sum the gradients over the replicas a second time.
        for weight, gradient in zip(weights, gradients, strict=True):
            self._rule.update_step(gradient, weight, rate)


def _unaggregated(create: Callable[..., tf.Variable], **arguments: Any) -> tf.Variable:
    """Let each replica count its own steps, as they all take the same ones.

    Keras's counter would have them wait for each other, which they cannot do inside XLA.
    """
    return create(**arguments | {"aggregation": tf.VariableAggregation.NONE})


class Momentum(Optimizer):
    """Keras's step puts the rate into the velocity, so it cannot go on from a stored one."""

    slots: ClassVar = {"velocities": "momentum"}

    def rule(self) -> keras.Optimizer:
        return keras.optimizers.SGD(momentum=SGD_MOMENTUM)

    def step(self, weights: Weights, gradients: Tensors, rate: tf.Tensor) -> None:
        for weight, gradient, velocity in zip(weights, gradients, self.velocities, strict=True):
            weight.assign_sub(rate * velocity.assign(SGD_MOMENTUM * velocity + gradient))


class Adagrad(Optimizer):
    slots: ClassVar = {"squares": "accumulator"}

    def rule(self) -> keras.Optimizer:
        return keras.optimizers.Adagrad(initial_accumulator_value=0.1)


class Adam(Optimizer):
    slots: ClassVar = {"means": "momentum", "squares": "velocity"}

    def rule(self) -> keras.Optimizer:
        return keras.optimizers.Adam(beta_2=0.99, epsilon=1e-8)


class AdamW(Adam):
    decoupled = True


class Muon(AdamW):
    """Orthogonalised momentum for the hidden matrices, and AdamW for all else.

    Keras's Muon orthogonalises one matrix at a time. On the default network its step takes
    31 ms against 14 for this one, and tracing it 10 s against 3.
    """

    def resumed(self) -> None:
        """A checkpoint may have Muon's momentum, and no second moment, for one of AdamW's."""
        for role, mean, square in zip(self._roles, self.means, self.squares, strict=True):
            if role != Role.HIDDEN and not square.numpy().any():
                square.assign(tf.square(mean.numpy()) * (1 - MUON_MOMENTUM**2))
                mean.assign(mean.numpy() * (1 - MUON_MOMENTUM))

    def step(self, weights: Weights, gradients: Tensors, rate: tf.Tensor) -> None:
        alike = defaultdict(list)  # matrices of one shape share their multiplications
        rows = zip(weights, gradients, self._roles, self.means, strict=True)
        for weight, gradient, role, momentum in rows:
            if role == Role.HIDDEN:
                updated = momentum.assign(MUON_MOMENTUM * momentum + gradient)
                ahead = gradient + MUON_MOMENTUM * updated  # Nesterov's look ahead
                alike[tuple(weight.shape)].append((weight, ahead))
            else:
                self._rule.update_step(gradient, weight, rate)
        for shape, pairs in alike.items():
            matrices, momenta = zip(*pairs, strict=True)
            # This factor gives a step the size of Adam's, so that one learning rate serves both.
            steps = rate * ADAM_STEP_SIZE * max(shape) ** 0.5 * orthogonalised(tf.stack(momenta))
            for matrix, step in zip(matrices, tf.unstack(steps), strict=True):
                matrix.assign_sub(step)


def orthogonalised(matrices: tf.Tensor) -> tf.Tensor:
    """Bring every singular value near 1, by the quintic Newton-Schulz iteration of Jordan et al."""
    if matrices.shape[1] > matrices.shape[2]:
        return tf.linalg.matrix_transpose(orthogonalised(tf.linalg.matrix_transpose(matrices)))
    x = matrices * tf.math.rsqrt(tf.reduce_sum(tf.square(matrices), [1, 2], keepdims=True) + 1e-20)
    a, b, c = NEWTON_SCHULZ
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = tf.matmul(x, x, transpose_b=True)
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x


OPTIMIZERS: dict[str, type[Optimizer]] = {
    "sgd": Optimizer,
    "momentum": Momentum,
    "adagrad": Adagrad,
    "adam": Adam,
    "adamw": AdamW,
    "muon": Muon,
}
