"""Policy gradients: sample tours, and make those that beat the others of their instance likelier.

A sampled step takes the edges with the highest logits plus Gumbel noise. That is drawing them one
after another from a softmax, without replacement (Plackett-Luce), so the step has a probability.
The baseline is POMO's shared one. Without an entropy bonus, all samples soon agree.
"""

import numpy as np
import tensorflow as tf

from pointer_tsp.methods.multifragment.backend import Backend
from pointer_tsp.methods.multifragment.batches import packed
from pointer_tsp.methods.multifragment.objective import EdgeObjective
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import StepRule
from pointer_tsp.methods.objective import Batch, Forward, TensorBatch
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.support.seeds import Stream, generator
from pointer_tsp.support.threads import thread_map

SAMPLES = 8  # tours of each instance
RULE = StepRule(share=0.25, certain=np.inf, temperature=1.0)  # no edge is taken without a draw


def score_function(logits: Floats, drawn: Ints) -> Floats:
    """The gradient, by the logits, of the log-probability that these edges are drawn in turn."""
    logits = logits.astype(np.float64)
    turns = np.full(len(logits), len(drawn) - 1)  # the last draw that each edge takes part in
    turns[drawn] = np.arange(len(drawn))
    others = np.logaddexp.reduce(np.delete(logits, drawn))
    log_totals = np.logaddexp.accumulate(np.append(others, logits[drawn][::-1]))[:0:-1]
    gradient = -np.exp(logits + np.logaddexp.accumulate(-log_totals)[turns])
    gradient[drawn] += 1
    return gradient


def entropy_of(logits: Floats) -> tuple[float, Floats]:
    """That of a step's first draw, and its gradient by the logits."""
    log_probabilities = logits - np.logaddexp.reduce(logits)
    probabilities = np.exp(log_probabilities)
    entropy = -float(probabilities @ log_probabilities)
    return entropy, -probabilities * (log_probabilities + entropy)


class EdgeReinforce(EdgeObjective):
    """`--batch_size` counts tours. An edge's label is the reward's gradient by its logit."""

    variant_of = "reinforce"
    label_free = True
    vectors = ("labels", "sampled_length", "entropy")

    @property
    def instances(self) -> int:
        """In each part."""
        return max(1, self.config.batch_size // (SAMPLES * self.share.total))

    def prepare(self, step: int) -> list[Batch]:
        backend, count, tasks = self.engine().backend, self.instances, []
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
        graphs, gradients, bonuses, entropies, owners = [], [], [], [], []
        while unfinished := [k for k, state in enumerate(states) if state.edges_left]:
            seen = [states[k].observe() for k in unfinished]
            for k, graph, logits in zip(unfinished, seen, backend.logits(seen), strict=True):
                drawn = states[k].choose(logits, RULE, rng)
                states[k].fix(states[k].ends[graph.ends[drawn]])
                gradients.append(score_function(logits, drawn))
                entropy, slopes = entropy_of(logits)
                entropies.append(entropy)
                bonuses.append(slopes * len(drawn) / len(states[k].points))  # in mean edges
            graphs += seen
            owners += unfinished

        problem = self.state_class.problem
        lengths = np.array(
            [problem.lengths(instances[k // SAMPLES], x.order()) for k, x in enumerate(states)]
        ).reshape(-1, SAMPLES)
        baselines = lengths.mean(axis=1, keepdims=True)
        advantages = ((baselines - lengths) / np.where(baselines > 0, baselines, 1)).ravel()
        labels = [
            advantages[k] * gradient + self.config.entropy_weight * bonus
            for k, gradient, bonus in zip(owners, gradients, bonuses, strict=True)
        ]
        return packed(graphs, labels) | {
            "sampled_length": lengths.ravel().astype(np.float32),
            "entropy": np.array(entropies, np.float32),
        }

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
