"""What this network's objectives share: a loss of the logits, on either engine, and validation."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol, cast

import numpy as np
import tensorflow as tf

from pointer_tsp.drawing.tiles import heatmaps_picture
from pointer_tsp.layers import MASKED
from pointer_tsp.methods.multifragment import cpu
from pointer_tsp.methods.multifragment.backend import Backend
from pointer_tsp.methods.multifragment.batches import PADDING, cut_up, steps_of
from pointer_tsp.methods.multifragment.cpu.compiling import compile_gradient
from pointer_tsp.methods.multifragment.cpu.gradient import NumbaGradient, Recording
from pointer_tsp.methods.multifragment.cpu.lanes import LANES
from pointer_tsp.methods.multifragment.engine import FragmentEngine
from pointer_tsp.methods.multifragment.memory import (
    BLANK,
    NO_SOURCES,
    Memory,
    StepInput,
    StepOutput,
)
from pointer_tsp.methods.multifragment.network import take_step
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.pool import Example
from pointer_tsp.methods.multifragment.state import NO_EDGES, State
from pointer_tsp.methods.multifragment.tensorflow_backend import signature_of
from pointer_tsp.methods.objective import Batch, Forward, Objective, TensorBatch
from pointer_tsp.methods.protocols import Instances, Settings
from pointer_tsp.methods.variables import named_variables
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.problem.groups import Group, as_rows
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.parts import imported

SCORED_INSTANCES = 256  # of the validation set, for its loss and accuracy
PICTURES = 4  # heatmaps in a report, at most


class Runner(Protocol):
    """Runs the network over the steps of one part."""

    def step(self, given: StepInput) -> StepOutput:
        """From the second step on, the memory is that of the last output, and not `given`'s."""


class _PlainRunner:
    """A runner that records nothing. TensorFlow runs the same steps again for the gradient."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.memory: Memory | None = None

    def step(self, given: StepInput) -> StepOutput:
        (output,) = self.backend.run([given._replace(memory=self.memory or given.memory)])
        self.memory = output.memory
        return output


@dataclass(frozen=True)
class UnrollConfig:
    unroll: int


class EdgeObjective(Objective):
    """A part is as batches.py packs it, with some `vectors` of its own."""

    method = "multifragment"
    vectors: tuple[str, ...] = ("labels",)

    def __init__(self, config: Settings, network: Any, loader: Instances) -> None:
        super().__init__(config, network, loader)
        self.settings = config.part(config.spec.settings)
        self.state_class: type[State] = imported(self.settings.state_class)
        self.unroll = config.part(UnrollConfig).unroll if self.settings.memory else 1
        self._loaded = False  # whether Numba has the present weights

    @abstractmethod
    def terms(self, logits: tf.Tensor, graph: Observation, part: TensorBatch) -> Forward: ...

    def forward(self, part: TensorBatch) -> Forward:
        """The gradient runs back through the memory, as far as the part's first step."""
        split = partial(tf.split, num=self.unroll)
        logits = []
        memory = None
        for given in self._steps_of(part, split):
            given = given._replace(memory=memory or given.memory)
            scores, memory = take_step(self.network, given, training=True)
            logits.append(scores)
        return self.terms(tf.concat(logits, 0), self.graph_of(part), part)

    def _steps_of(self, part: Any, split: Callable[..., Any]) -> list[StepInput]:
        if self.settings.memory:
            return steps_of(part, self.settings.observation, split)
        return [StepInput(self.graph_of(part), BLANK, NO_SOURCES)]

    def runners(self) -> Callable[[], Runner]:
        """A function that makes a new `Runner`, of the weights as they are now."""
        if not self.on_host:
            return partial(_PlainRunner, self.engine().backend)
        gradient, weights = self._numba
        gradient.load(weights().numpy())
        self._loaded = True
        return partial(Recording, gradient)

    def migrated(self, part: Batch) -> Batch:
        """A stored part may lack these arrays. Then it is trained on as if there were none."""
        nodes = len(part["nodes"])
        blanks: Batch = {
            "instances": np.zeros(nodes, np.int32),
            "positions": np.zeros((nodes, 2), np.float32),
            "weights": np.ones(len(part["edges"]), np.float32),
        }
        return blanks | part

    def graph_of(self, part: Any) -> Observation:
        return self.settings.observation(*(part[name] for name in Observation._fields))

    def engine(self) -> FragmentEngine:
        return cast(FragmentEngine, super().engine())

    @cached_property
    def on_host(self) -> bool:
        """Numba takes the network's gradient where it can. The loss stays TensorFlow's."""
        engine = self.config.engine
        if engine == "tensorflow" or (engine == "auto" and self.config.debug):
            return False
        reason = self._reason_against_numba()
        if reason and engine == "numba":
            raise InputError(f"--engine=numba cannot train this run: {reason}. Use tensorflow")
        return not reason

    def _reason_against_numba(self) -> str:
        if reason := cpu.reason_against(self.network):
            return reason
        if self.config.strategy != "auto" or tf.config.list_logical_devices("GPU"):
            return "it trains on the CPU of one machine, with no GPU"
        if self.settings.hidden_dim % LANES:
            return f"it needs a --hidden_dim that {LANES} divides"
        own_pass = type(self).forward is not EdgeObjective.forward or self.helpers
        if own_pass or self._traced_slopes().get_concrete_function().variables:
            return f"the loss of {type(self).__name__} depends on more than the network's logits"
        return ""

    @cached_property
    def _slopes(self) -> Any:
        return self._traced_slopes()  # anew, as the loss depends on the `share`, which is set late

    def _traced_slopes(self) -> Any:
        """From logits and a part to their `Forward`, and its loss's gradient by them."""

        def slopes(logits: tf.Tensor, part: TensorBatch) -> tuple[Forward, tf.Tensor]:
            # With --debug this runs eagerly, and gets arrays.
            logits, part = tf.nest.map_structure(tf.convert_to_tensor, (logits, part))
            with tf.GradientTape() as tape:
                tape.watch(logits)
                forward = self.terms(logits, self.graph_of(part), part)
            return forward, tape.gradient(forward.loss, logits, unconnected_gradients="zero")

        part = signature_of(self.settings.observation)._asdict()
        part |= {name: tf.TensorSpec([None]) for name in self.vectors}
        return tf.function(slopes, [tf.TensorSpec([None]), part], autograph=False)

    @cached_property
    def _numba(self) -> tuple[NumbaGradient, Callable[[], tf.Tensor]]:
        """Numba's gradient, and a function that gives the weights as one vector."""
        variables = dict(named_variables(self.network))
        shapes = {name: tuple(variable.shape) for name, variable in variables.items()}

        def weights() -> tf.Tensor:
            return tf.concat([tf.reshape(variable, [-1]) for variable in variables.values()], 0)

        return NumbaGradient(shapes), tf.function(weights, autograph=False)

    def host_backward(self) -> Callable[[Batch], tuple[Forward, np.ndarray]]:
        gradient, _ = self._numba
        if not self._loaded:
            self.runners()
        self._loaded = False  # the update is about to change the weights

        def backward(part: Batch) -> tuple[Forward, np.ndarray]:
            recording = getattr(part, "recording", None)
            if recording is None:
                recording = Recording(gradient)
                for given in self._steps_of(part, cut_up):
                    recording.step(given)
            arrays = {name: part[name] for name in (*Observation._fields, *self.vectors)}
            forward, slopes = self._slopes(recording.logits(), arrays)
            return forward, gradient(recording, tf.convert_to_tensor(slopes).numpy())

        return backward

    def compiling_job(self) -> Callable[[], None] | None:
        if not self.on_host:
            return None
        shapes = {name: tuple(variable.shape) for name, variable in named_variables(self.network)}
        row = self.loader.interleaved(0, labelled=False)
        return partial(compile_gradient, shapes, self.state_class, row.points)

    def validation_losses(self, groups: list[Group], tours: list[Ints]) -> dict[str, float]:
        """Measured on first steps. The loss is the plain cross-entropy, for any objective."""
        backend = self.engine().backend
        totals = np.zeros(3)
        for points, tour in as_rows(groups)[:SCORED_INSTANCES]:
            state = self.state_class.of(points)
            example = Example(state, state.label_of(np.asarray(tour, np.int64)), 0.0)
            (logits,) = backend.logits([example.graph])
            labels = example.labels.astype(np.float32)
            loss = tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(labels, logits))
            totals += [loss, *ends_right(logits, labels, example.graph)]
        total_loss, right, ends = totals
        return {"loss": float(total_loss / ends), "accuracy": float(right / ends)}

    def validation_pictures(self, groups: list[Group]) -> dict[str, np.ndarray]:
        engine = self.engine()
        stride = math.ceil(len(groups) / PICTURES)
        shown = [group.points[0] for group in groups[::stride]]
        heatmaps = [(points, engine.heatmap(points, NO_EDGES).toarray()) for points in shown]
        return {"edge_probabilities": heatmaps_picture(engine.problem, heatmaps)}


def ends_right(
    logits: tf.Tensor, labels: tf.Tensor, graph: Observation
) -> tuple[tf.Tensor, tf.Tensor]:
    """How many ends point at a partner that they have in the label, and how many there are."""
    scores = tf.stop_gradient(tf.stack([logits, logits], 1))  # once for each end of an edge
    count = tf.shape(graph.mates)[0]

    def best_score(among: tf.Tensor) -> tf.Tensor:
        """For each end, the highest score among these edges."""
        masked = tf.where(among[:, None], scores, MASKED)
        return tf.math.unsorted_segment_max(masked, graph.ends, count)

    best = best_score(labels != PADDING)
    best_right = best_score(labels > 0.5)
    ends = tf.cast(best > MASKED, tf.float32)  # not the padding
    return tf.reduce_sum(ends * tf.cast(best_right >= best, tf.float32)), tf.reduce_sum(ends)
