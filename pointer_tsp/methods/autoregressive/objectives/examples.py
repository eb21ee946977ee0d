"""Training examples: states along paths, with what should be chosen in each.

A batch is a dict of arrays. It has B rows, each a problem and S of the states along one path:

    points   (B, N, 2)   zero-padded slots
    sizes    (B,)
    ranks    (B, N)      each slot's position on the path
    steps    (B, S)      how many cities each state has moved to
    options  (B, S, C)   the slots that a label speaks of; the first is the one to choose
    regrets  (B, S, C)   what choosing each would cost
    weights  (B, S)      each state's share of the loss; 0 for padding

A network that is recurrent, or encodes once, gets whole paths; any other gets one state in each
row. Where a row has K paths, `ranks` is (B, K, N), and `paths` (B, S) says which a state is on.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from pointer_tsp.layers import MASKED, take
from pointer_tsp.methods.autoregressive.interface import Choices, Network, Problems, State
from pointer_tsp.methods.autoregressive.slots import as_paths, as_problems
from pointer_tsp.methods.networks import in_mode
from pointer_tsp.methods.objective import Batch, TensorBatch
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import in_order, rolled


def augment(points: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Problems that show each instance from a random city, mirrored at random; and those cities."""
    count, size = points.shape[:2]
    firsts = rng.integers(size, size=(count,))
    seen = in_order(points, rolled(np.tile(np.arange(size), (count, 1)), firsts))
    seen = seen * rng.choice([-1.0, 1.0], size=(count, 1, 2))
    return as_problems(np.where(rng.random((count, 1, 1)) < 0.5, seen, seen[..., ::-1])), firsts


def anticlockwise(problems: Floats, paths: Ints) -> Ints:
    """Turn closed paths round where needed, so that their first step has one right answer."""
    x, y = np.moveaxis(in_order(problems, paths), -1, 0)
    area = (x[:, :-1] * y[:, 1:] - x[:, 1:] * y[:, :-1]).sum(axis=1, keepdims=True)
    backwards = np.concatenate([paths[:, :1], paths[:, -2:0:-1], paths[:, -1:]], axis=1)
    return np.where(area < 0, backwards, paths)


def augment_with_tours(
    points: Floats, tours: Ints, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """Like `augment`, with each tour as a path through its problem's slots."""
    problems, firsts = augment(points, rng)
    tours = (tours - firsts[:, None]) % tours.shape[1]
    return problems, anticlockwise(problems, as_paths(rolled(tours, np.argmin(tours, axis=1))))


def label_paths(problems: Floats, paths: Ints, **labels: Any) -> Batch:
    """Every state along each path. Unless `labels` say otherwise, the path itself is the label."""
    count, size = paths.shape
    shape = (count, size - 2)
    batch = {
        "points": problems,
        "sizes": np.full(count, size),
        "ranks": np.argsort(paths, axis=1),
        "steps": np.broadcast_to(np.arange(size - 2), shape),
        "options": paths[:, 1:-1, None],
        "regrets": np.zeros((*shape, 1)),
        "weights": np.ones(shape),
    }
    return {
        name: array.astype(np.float32 if array.dtype.kind == "f" else np.int32)
        for name, array in (batch | labels).items()
    }


def share_rows(batch: Batch, paths: int) -> Batch:
    """Put each `paths` consecutive rows, which are of one problem, in one: it is encoded once."""
    count = len(batch["steps"]) // paths
    steps = batch["steps"].shape[1]
    result = {name: batch[name][::paths] for name in ("points", "sizes")}
    result["ranks"] = batch["ranks"].reshape(count, paths, -1)
    result["paths"] = np.tile(np.arange(paths, dtype=np.int32).repeat(steps), (count, 1))
    for name in ("steps", "options", "regrets", "weights"):
        result[name] = batch[name].reshape(count, paths * steps, *batch[name].shape[2:])
    return batch | result


def join_batches(batches: Sequence[Batch]) -> Batch:
    """One batch, with the smaller problems padded."""

    def join(arrays: list[np.ndarray]) -> np.ndarray:
        shape = np.max([array.shape for array in arrays], axis=0)[1:]
        return np.concatenate(
            [np.pad(a, [(0, 0), *((0, n) for n in shape - a.shape[1:])]) for a in arrays]
        )

    return {name: join([batch[name] for batch in batches]) for name in batches[0]}


def sample_states(batch: Batch, count: int, rng: np.random.Generator) -> Batch:
    """`count` single states in random order, whose weighted loss estimates that of the whole batch.

    States are drawn in proportion to |weight| times `batch["priority"]`, where that is given, and
    their weights undo that bias. So little time goes on states that the model already knows.
    """
    chances = (np.abs(batch["weights"]) * batch.get("priority", 1.0)).ravel().astype(np.float64)
    chances = chances + 1e-12 * (batch["steps"] == 0).ravel()  # even if all weights are zero
    chances *= count / chances.sum()
    evenly = np.minimum(np.arange(count) + rng.random(), chances.sum() - 1e-6)
    picks = rng.permutation(np.searchsorted(np.cumsum(chances), evenly, side="right"))
    rows, steps = np.divmod(picks, batch["weights"].shape[1])
    result = {name: batch[name][rows] for name in ("points", "sizes", "ranks")}
    for name in ("steps", "options", "regrets", "weights"):
        result[name] = batch[name][rows, steps][:, None]
    result["weights"] = (result["weights"] / chances[picks, None]).astype(np.float32)
    return result


def follow(network: Network, batch: TensorBatch) -> Choices:
    """The network's choices (B, S, W) in the states of a batch: teacher forcing."""
    return answers(network, batch)[0]


def answers(network: Network, batch: TensorBatch, training: bool = False) -> list[Choices]:
    """Like `follow`, with all that `Network.answers` gives."""
    problems = Problems(batch["points"], batch["sizes"])
    ranks = take(batch["ranks"], batch["paths"]) if "paths" in batch else batch["ranks"][:, None]
    steps = batch["steps"][..., None]
    current = tf.argmax(tf.cast(ranks == steps, tf.float32), -1, tf.int32)  # a GPU needs floats
    unvisited = (ranks > steps) & problems.between_ends()[:, None]
    encoding, first = in_mode(training, network.start, problems)
    if not network.recurrent:
        destination = tf.broadcast_to(first.destination, tf.shape(current))
        state = State(current, destination, unvisited, first.memory)
        return in_mode(training, network.answers, encoding, state)

    def step(before: Choices, now: tuple[tf.Tensor, tf.Tensor]) -> Choices:
        state = State(now[0][:, None], first.destination, now[1][:, None], before.memory)
        return in_mode(training, network.step, encoding, state)

    sequence = (tf.transpose(current), tf.transpose(unvisited, [1, 0, 2]))
    blank = network.step(encoding, first)._replace(memory=first.memory)
    scanned = tf.scan(step, sequence, blank)
    return [Choices(*(tf.transpose(x[:, :, 0], [1, 0, 2]) for x in scanned))]


def label_terms(choices: Choices, batch: TensorBatch) -> tuple[tf.Tensor, tf.Tensor]:
    """(B, S) each: the cross-entropy of the label, and whether it is the likeliest choice.

    A label outside the network's window cannot be learned: it adds no loss, and counts as a miss.
    """
    wanted = (choices.cities == batch["options"][..., :1]) & (choices.log_probs > MASKED / 2)
    losses = -tf.reduce_sum(tf.where(wanted, choices.log_probs, 0.0), -1)
    likeliest = tf.argmax(choices.log_probs, -1)
    return losses, tf.gather(tf.cast(wanted, tf.float32), likeliest, batch_dims=2)


def signature(batch: Batch) -> dict[str, tf.TensorSpec]:
    """Leave the sizes open, so that one graph serves every batch."""
    return {
        name: tf.TensorSpec(
            [None, None, 2] if name.endswith("points") else [None] * a.ndim, a.dtype
        )
        for name, a in batch.items()
    }
