"""Policy gradients: sample tours, and make those that beat the others of their instance likelier.

A sampled step takes the edges with the highest logits plus Gumbel noise. That is drawing them one
after another from a softmax, without replacement (Plackett-Luce), so the step has a probability.
The baseline is POMO's shared one. Without an entropy bonus, all samples soon agree.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.multifragment.backend import Backend
from pointer_tsp.methods.multifragment.batches import Steps
from pointer_tsp.methods.multifragment.memory import StepInput
from pointer_tsp.methods.multifragment.objective import EdgeObjective
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import StepRule
from pointer_tsp.methods.objective import Batch, Forward, TensorBatch
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import gaps
from pointer_tsp.support.seeds import Stream, generator
from pointer_tsp.support.threads import thread_map

SAMPLES = 8  # tours of each instance
RULE = StepRule(share=0.25, certain=np.inf, temperature=1.0)  # no edge is taken without a draw
HIGHEST_LOGIT = 0.0  # see `level_slopes`
LEVEL_WEIGHT = 0.01


def score_function(logits: Floats, drawn: Ints) -> Floats:
    """The gradient, by the logits, of the log-probability that these edges are drawn in turn."""
    logits = logits.astype(np.float64)
    turns = np.full(len(logits), len(drawn) - 1)  # the last draw that each edge takes part in
    turns[drawn] = np.arange(len(drawn))
    # Each draw's softmax is over the edges that are never drawn, and those not yet drawn.
    never_drawn = np.logaddexp.reduce(np.delete(logits, drawn))
    log_totals = np.logaddexp.accumulate(np.append(never_drawn, logits[drawn][::-1]))[:0:-1]
    # An edge loses its probability in each draw that it takes part in, and gains 1 if it is drawn.
    gradient = -np.exp(logits + np.logaddexp.accumulate(-log_totals)[turns])
    gradient[drawn] += 1
    return gradient


def entropy_of(logits: Floats) -> tuple[float, Floats]:
    """The entropy of a step's first draw, and its gradient by the logits."""
    log_probabilities = logits - np.logaddexp.reduce(logits)
    probabilities = np.exp(log_probabilities)
    entropy = -float(probabilities @ log_probabilities)
    return entropy, -probabilities * (log_probabilities + entropy)


def level_slopes(logits: Floats) -> Floats:
    """A gradient that lowers all logits alike, while the highest is above HIGHEST_LOGIT.

    A softmax ignores their level, so it would drift. But decoding takes a high logit to mean that
    an edge is certain, and would then fix edges that the policy never draws.
    """
    excess = max(0.0, float(logits.max()) - HIGHEST_LOGIT)
    return np.full(len(logits), -LEVEL_WEIGHT * excess / len(logits))


def advantages_of(lengths: Floats, feasible: np.ndarray) -> Floats:
    """By what share each sample beats the mean of its instance's. Both are (instances, samples).

    An infeasible sample counts as worse than the worst, by the spread of all.
    """
    worst = lengths.max(axis=1, keepdims=True) + lengths.std(axis=1, keepdims=True)
    lengths = np.where(feasible, lengths, worst)
    return -gaps(lengths, lengths.mean(axis=1, keepdims=True)) / 100


class _Draw(NamedTuple):
    """One sampled step, with two gradients by its logits."""

    given: StepInput
    gradient: Floats  # of its log-probability
    bonus: Floats  # of its weighted entropy, and of keeping the level


class EdgeReinforce(EdgeObjective):
    """`--batch_size` counts tours. An edge's label is the reward's gradient by its logit."""

    variant_of = "reinforce"
    label_free = True
    vectors = ("labels", "sampled_length", "entropy")

    @property
    def instances(self) -> int:
        """How many instances each part has."""
        return max(1, self.config.batch_size // (SAMPLES * self.share.total))

    def prepare(self, step: int) -> list[Batch]:
        backend = self.engine().backend
        count = self.instances
        tasks = []
        for part in self.share.parts:
            first = (step * self.share.total + part) * count
            rows = [self.loader.interleaved(first + k, labelled=False) for k in range(count)]
            rng = generator(self.loader.seed, Stream.INSTANCE, first)
            tasks.append(([row.points for row in rows], rng))
        workers = min(backend.workers, len(tasks))
        return thread_map(workers, lambda task: self._sampled(backend, *task), tasks)

    def _sampled(
        self, backend: Backend, instances: list[Floats], rng: np.random.Generator
    ) -> Batch:
        states = [self.state_class.of(points) for points in instances for _ in range(SAMPLES)]
        draws: list[list[_Draw]] = [[] for _ in states]
        entropies = []
        while unfinished := [k for k, state in enumerate(states) if state.edges_left]:
            inputs = [states[k].recall(states[k].observe()) for k in unfinished]
            for k, given, output in zip(unfinished, inputs, backend.run(inputs), strict=True):
                state = states[k]
                logits = output.logits
                state.remember(given.graph, output.memory)
                drawn = state.choose(given.graph, logits, RULE, rng)
                state.advance(state.ends[given.graph.ends[drawn]])
                entropy, slopes = entropy_of(logits)
                entropies.append(entropy)
                bonus = self.config.entropy_weight * slopes + level_slopes(logits)
                bonus *= len(drawn) / len(state.points)  # in mean edges
                draws[k].append(_Draw(given, score_function(logits, drawn), bonus))

        problem = self.state_class.problem
        lengths = np.empty(len(states))
        feasible = np.empty(len(states), bool)
        for k, state in enumerate(states):
            points = instances[k // SAMPLES]
            tour = state.padded_tour()
            lengths[k] = problem.lengths(points, tour)
            feasible[k] = problem.feasible(points, tour)
        advantages = advantages_of(lengths.reshape(-1, SAMPLES), feasible.reshape(-1, SAMPLES))
        return self._packed(draws, advantages.ravel()) | {
            "sampled_length": lengths.astype(np.float32),
            "entropy": np.array(entropies, np.float32),
        }

    def _packed(self, draws: list[list[_Draw]], advantages: Floats) -> Batch:
        """Each tour's steps are cut into runs of `--unroll`, and the runs go side by side."""
        runs = [
            (advantage, steps[first : first + self.unroll])
            for advantage, steps in zip(advantages, draws, strict=True)
            for first in range(0, len(steps), self.unroll)
        ]
        part = Steps(self.settings.memory_widths)
        for step in range(max(len(run) for _, run in runs)):
            inputs = {}
            labels = {}
            for number, (advantage, run) in enumerate(runs):
                if step < len(run):
                    inputs[number], gradient, bonus = run[step]
                    labels[number] = advantage * gradient + bonus
            part.add(inputs, labels)
        return part.packed(self.unroll)

    def terms(self, logits: tf.Tensor, graph: Observation, part: TensorBatch) -> Forward:
        """This loss has the policy gradient as its gradient, in percent of a tour's length."""
        tours = SAMPLES * self.instances * self.share.total
        return Forward(
            -100 * tf.reduce_sum(part["labels"] * logits) / tours,
            {name: (tf.reduce_sum(part[name]), tf.size(part[name])) for name in self.vectors[1:]},
        )

    def instances_used(self, steps: int) -> int:
        return steps * self.instances * self.share.total

    def most_parts(self) -> int:
        return max(1, self.config.batch_size // SAMPLES)
