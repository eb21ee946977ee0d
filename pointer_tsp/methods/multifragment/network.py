"""A gated graph network (Bresson and Laurent) that scores the candidate edges of a partial tour.

To try another network, subclass it. An edit to this file also takes effect: the Numba engine in
cpu/ is a copy of this code, so TensorFlow then runs the network. Shapes: M open ends, E edges.
"""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache

import numpy as np
import tensorflow as tf

from pointer_tsp.layers import FeedForward, Linear, Role, normalise, weight
from pointer_tsp.methods.multifragment.memory import Memory, StepInput, StepOutput
from pointer_tsp.methods.multifragment.observation import Observation
from pointer_tsp.methods.multifragment.settings import EDGE_WIDTH, MultiFragmentConfig
from pointer_tsp.methods.networks import in_mode

# Stored weights depend on these four numbers.
LOGIT_SCALE = 3  # lets small weights give confident logits
LOGIT_SHIFT = 1.5  # an untrained edge gets sigmoid(-1.5) = 0.18, as few candidates are in the tour
GATE_SHIFT = 1  # an untrained gate is sigmoid(-1) = 0.27, so an end's 8 or so gates add up to 2
DEGREE_FLOOR = 0.3  # keeps the mean of an end's messages small where all its gates are shut

log = logging.getLogger(__name__)


class MultiFragment(tf.Module):
    def __init__(self, settings: MultiFragmentConfig, rng: np.random.Generator) -> None:
        self.settings = settings
        width = settings.hidden_dim
        node_features = len(settings.observation.node_features)
        edge_features = len(settings.observation.edge_features)
        self.embed_nodes = FeedForward(rng, node_features, width, width)
        self.embed_edges = FeedForward(rng, edge_features, EDGE_WIDTH, EDGE_WIDTH)
        self.layers = [self.make_layer(rng, width) for _ in range(settings.num_layers)]
        self.point_nodes = Linear(rng, width, EDGE_WIDTH, gain=0.5)
        self.point_edges = Linear(rng, EDGE_WIDTH, EDGE_WIDTH, bias=True)
        self.point = Linear(rng, EDGE_WIDTH, 1, gain=0.3, role=Role.PROJECTION)
        self.embed_nodes.expand.kernel.role = Role.PROJECTION
        self.embed_edges.expand.kernel.role = Role.PROJECTION
        if settings.memory:
            self.carry_nodes = Linear(rng, width, width, gain=0.5)
            self.carry_edges = Linear(rng, EDGE_WIDTH, EDGE_WIDTH, gain=0.5)

    def make_layer(self, rng: np.random.Generator, width: int) -> "GraphLayer":
        return GraphLayer(rng, width)

    def __call__(self, graph: Observation) -> tf.Tensor:
        """(E,) logits: the odds that each edge is in the shortest tour that is still possible."""
        nodes, edges = self.embed(graph)
        nodes, edges = self.recall(nodes, edges)
        for layer in self.layers:
            nodes, edges = layer(nodes, edges, graph)
        self.remember(nodes, edges)
        return self.logits(nodes, edges, graph)

    def embed(self, graph: Observation) -> tuple[tf.Tensor, tf.Tensor]:
        """(M, hidden_dim) and (E, EDGE_WIDTH)."""
        return self.embed_nodes(graph.nodes), self.embed_edges(graph.edges)

    def recall(self, nodes: tf.Tensor, edges: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Add what each end and each edge remembers of the last step. A new edge adds nothing."""
        handover = _current_handover()
        if not handover:
            return nodes, edges
        nodes += self.carry_nodes(handover.carried.nodes)
        edges += self.carry_edges(handover.carried.edges)
        return nodes, edges

    def remember(self, nodes: tf.Tensor, edges: tf.Tensor) -> None:
        """Leave these states for the next step."""
        if handover := _current_handover():
            handover.kept = Memory(normalise(nodes), normalise(edges))

    def logits(self, nodes: tf.Tensor, edges: tf.Tensor, graph: Observation) -> tf.Tensor:
        """The pointer: a small network scores each edge from its state and its two ends' states."""
        first, second = at_ends(self.point_nodes(normalise(nodes)), graph)
        hidden = tf.nn.relu(self.point_edges(normalise(edges)) + first + second)
        return LOGIT_SCALE * self.point(hidden)[:, 0] - LOGIT_SHIFT

    def warm_up(self) -> None:
        """Score one edge, so that layers which make their variables when first called have them."""
        seen = self.settings.observation
        graph = seen(
            ends=tf.constant([[0, 1]]),
            mates=tf.range(2),
            nodes=tf.ones([2, len(seen.node_features)]),
            edges=tf.ones([1, len(seen.edge_features)]),
            directions=tf.ones([1, 2]),
            instances=tf.zeros([2], tf.int32),
            positions=tf.eye(2),
        )
        self(graph)


class GraphLayer(tf.Module):
    """One round of message passing: it updates the edges, and then the nodes.

    An edge is updated from its two ends, `a` and `b`. A node is updated from its own state, that
    of its mate, and the gated mean of its neighbours' messages.
    """

    def __init__(self, rng: np.random.Generator, width: int) -> None:
        self.send = Linear(rng, width, 2 * EDGE_WIDTH, gain=0.7)
        # The matrix of the direction embedding. Checkpoints store it under this name.
        self.compass = weight(rng, (2, EDGE_WIDTH), 0.5)
        self.edge_in = Linear(rng, EDGE_WIDTH, EDGE_WIDTH, bias=True)
        self.edge_out = Linear(rng, EDGE_WIDTH, EDGE_WIDTH, gain=0.4)
        self.node_update = FeedForward(rng, 2 * width + 2 * EDGE_WIDTH, width, width, gain=0.4)

    def __call__(
        self, nodes: tf.Tensor, edges: tf.Tensor, graph: Observation
    ) -> tuple[tf.Tensor, tf.Tensor]:
        own = normalise(nodes)
        sent_by_a, sent_by_b = at_ends(self.send(own), graph)
        key_a, value_a = tf.split(sent_by_a, 2, 1)
        key_b, value_b = tf.split(sent_by_b, 2, 1)

        # Seen from the other end, an edge has the opposite direction. So it does not matter which
        # end is called `a`.
        direction_embedding = graph.directions @ self.compass
        message_from_a = value_a - direction_embedding
        message_from_b = value_b + direction_embedding

        context = key_a + key_b + message_from_a * message_from_b
        edges += self.edge_out(tf.nn.relu(self.edge_in(normalise(edges)) + context))

        # Each node sums its gated messages. It also sums the gates, which gives a soft degree.
        gate = self.gates(edges)
        to_a = tf.concat([gate * message_from_b, gate], 1)
        to_b = tf.concat([gate * message_from_a, gate], 1)
        messages, degree = tf.split(at_nodes(to_a, to_b, graph), 2, 1)

        # The feature is 1 or -1, so this gives zeros for a free city, which has no mate.
        mate = of_mates(own, graph) * (graph.feature("is_fragment_end")[:, None] + 1) / 2
        mean_message = messages / (degree + DEGREE_FLOOR)
        centred_degree = degree / 2 - 1  # a degree is about 2
        update_input = tf.concat([own, mate, mean_message, centred_degree], 1)
        return nodes + self.node_update(update_input), edges

    def gates(self, edges: tf.Tensor) -> tf.Tensor:
        """(E, EDGE_WIDTH): the weights of the messages along each edge, from its updated state."""
        return tf.sigmoid(edges - GATE_SHIFT)


# The memory passes beside the call, and not through its arguments and result. So a subclass's
# `__call__(graph)` deals in logits alone, and a plain call of a network is a first step.


@dataclass
class _Handover:
    carried: Memory  # from the last step, with a row for each node and edge of this one
    traced_in: tf.Graph
    kept: Memory | None = None  # for the next step


_handover: ContextVar[_Handover | None] = ContextVar("handover", default=None)


def take_step(network: MultiFragment, given: StepInput, training: bool = False) -> StepOutput:
    """Call the network on a step's graph, with the memory of the step before."""
    if not network.settings.memory:
        return StepOutput(in_mode(training, network.__call__, given.graph), given.memory)
    carried = Memory(*map(_rows_at, given.memory, given.sources))
    handover = _Handover(carried, tf.compat.v1.get_default_graph())
    outer = _handover.set(handover)
    try:
        logits = in_mode(training, network.__call__, given.graph)
    finally:
        _handover.reset(outer)
    if handover.kept is None:
        _warn_of_no_memory(type(network).__name__)
        node_width, edge_width = network.settings.memory_widths
        nodes = tf.zeros([tf.shape(given.graph.mates)[0], node_width])
        edges = tf.zeros([tf.shape(logits)[0], edge_width])
        return StepOutput(logits, Memory(nodes, edges))
    return StepOutput(logits, handover.kept)


def _rows_at(states: tf.Tensor, sources: tf.Tensor) -> tf.Tensor:
    """The rows of `states` at these sources. A source that is NONE, or -1, gets zeros."""
    return tf.gather(tf.pad(states, [[1, 0], [0, 0]]), sources + 1)


def _current_handover() -> _Handover | None:
    """None inside a tf.function of the network's own, whose one trace serves every step."""
    handover = _handover.get()
    if handover and handover.traced_in is tf.compat.v1.get_default_graph():
        return handover
    return None


@cache
def _warn_of_no_memory(name: str) -> None:
    log.warning(
        "%s has no memory. For that, its __call__ must call super().__call__, or recall and "
        "remember, and be no tf.function itself. --nomemory turns this warning off",
        name,
    )


# Gathering and summing are each other's gradients. Saying so spares TensorFlow's general ones,
# which take much longer.


def at_ends(x: tf.Tensor, graph: Observation) -> list[tf.Tensor]:
    """From (M, C) to the values (E, C) at the first and at the second end of each edge."""

    @tf.custom_gradient
    def gathered(x: tf.Tensor) -> tuple[list[tf.Tensor], Callable[..., tf.Tensor]]:
        return _gather(x, graph), lambda d_first, d_second: _sum(d_first, d_second, graph)

    return gathered(x)


def at_nodes(first: tf.Tensor, second: tf.Tensor, graph: Observation) -> tf.Tensor:
    """(M, C): the sum of what the edges send to their first and to their second ends."""

    @tf.custom_gradient
    def summed(first: tf.Tensor, second: tf.Tensor) -> tuple[tf.Tensor, Callable[..., tf.Tensor]]:
        return _sum(first, second, graph), lambda d_sums: _gather(d_sums, graph)

    return summed(first, second)


def of_mates(x: tf.Tensor, graph: Observation) -> tf.Tensor:
    """(M, C): the row of each node's mate. Mates are mutual, so this is its own gradient."""

    def swap(x: tf.Tensor) -> tf.Tensor:
        return tf.gather(x, graph.mates)

    return tf.custom_gradient(lambda x: (swap(x), swap))(x)


def _gather(x: tf.Tensor, graph: Observation) -> list[tf.Tensor]:
    return [tf.gather(x, graph.ends[:, side]) for side in (0, 1)]


def _sum(first: tf.Tensor, second: tf.Tensor, graph: Observation) -> tf.Tensor:
    count = tf.shape(graph.mates)[0]
    total = tf.math.unsorted_segment_sum(first, graph.ends[:, 0], count)
    return total + tf.math.unsorted_segment_sum(second, graph.ends[:, 1], count)
