"""The method, written out in NumPy from docs/how-it-works/ alone, gives what the package gives.

If one of these fails after a change to the method, change the manual too.
"""

import math

import numpy as np
import pytest
from scipy.special import expit

from pointer_tsp import PointsState
from pointer_tsp.methods.variables import named_variables
from tests.support import cities, edge_set, priorities

SIZE = 30  # so few that the search along the curves finds the true nearest


def features(x, mates, edges):
    """features.md, for the open ends at `x`."""
    count = len(x)
    own = np.arange(count)
    free = mates == own
    distances = np.linalg.norm(x[:, None] - x, axis=2)
    allowed = distances.copy()
    allowed[own, own] = allowed[own, mates] = np.inf
    neighbours = np.argsort(allowed)[:, :6]
    r = np.take_along_axis(allowed, neighbours, 1)
    c = r.mean(axis=1)
    spacing = (c + c[neighbours].sum(axis=1)) / 7
    u = np.exp(np.log(spacing).mean())
    m = distances[own, mates]
    mate_distance = np.log(1 + m / spacing)
    of_ends = [
        np.where(free, -1, 1),
        2 * np.minimum(r[:, :3] / spacing[:, None], 4) - 1.6,
        mate_distance,
        (x[mates] - x) * (mate_distance / np.where(free, 1, m))[:, None],
        np.full(count, 16 / (count + 8)),
        3 * np.maximum(np.log(c / spacing), -2),
        2 * np.clip(np.log(spacing / u), -2, 2),
    ]
    p = np.where(free, r[:, 1] + r[:, 2], r[:, 0] + r[:, 1]) / 4
    of_edges = []
    directions = []
    for i, j in edges:
        d = distances[i, j]
        s = (spacing[i] + spacing[j]) / 2
        low, high = sorted(np.sum(r[end] < 0.999 * d) for end in (i, j))
        thirds = {*neighbours[i], *neighbours[j]} - {i, j}
        t = min(distances[i, k] + distances[k, j] for k in thirds)
        of_edges.append(
            [
                2 * min(d / s, 5) - 2.4,
                min(math.log(d / s + 0.05), 6),
                2 * min((d - p[i] - p[j]) / s, 4) - 0.5,
                1.5 * min(d / u, 6) - 2,
                (low - 2) / 2,
                (high - 3) / 2,
                3 * min((t - d) / s, 1.5) - 1,
                2 * abs(spacing[i] - spacing[j]) / s,
                low == 0,
            ]
        )
        directions.append(2 * (x[j] - x[i]) / (d + s))
    return np.column_stack(of_ends), np.array(of_edges), np.array(directions)


def hat(x):
    return x / np.sqrt(np.mean(x**2, axis=1, keepdims=True) + 1e-5)


def network(weights, layers, graph, old_h, old_e):
    """network.md. Returns the logits, and the normalised last states."""

    def linear(name, x):
        return x @ weights[f"{name}/kernel"] + weights.get(f"{name}/bias", 0)

    def mlp(name, x):
        return linear(f"{name}/contract", np.maximum(linear(f"{name}/expand", x), 0))

    i, j = graph.ends.T
    has_mate = graph.mates != np.arange(len(graph.mates))
    h = mlp("embed_nodes", graph.nodes) + linear("carry_nodes", old_h)
    e = mlp("embed_edges", graph.edges) + linear("carry_edges", old_e)
    for layer in (f"layers/{number}" for number in range(layers)):
        k, v = np.split(linear(f"{layer}/send", hat(h)), 2, axis=1)
        direction = graph.directions @ weights[f"{layer}/compass"]
        to_i = v[j] + direction
        to_j = v[i] - direction
        hidden = linear(f"{layer}/edge_in", hat(e)) + k[i] + k[j] + to_i * to_j
        e = e + linear(f"{layer}/edge_out", np.maximum(hidden, 0))
        g = expit(e - 1)
        gates = np.zeros_like(v)
        messages = np.zeros_like(v)
        for end, message in (i, to_i), (j, to_j):
            np.add.at(gates, end, g)
            np.add.at(messages, end, g * message)
        mate = hat(h)[graph.mates] * has_mate[:, None]
        inputs = np.hstack([hat(h), mate, messages / (gates + 0.3), gates / 2 - 1])
        h = h + mlp(f"{layer}/node_update", inputs)
    ends = linear("point_nodes", hat(h))
    hidden = np.maximum(linear("point_edges", hat(e)) + ends[i] + ends[j], 0)
    return 3 * linear("point", hidden)[:, 0] - 1.5, hat(h), hat(e)


@pytest.mark.parametrize("fixed", [[], [(0, 1), (1, 2), (5, 9), (20, 7)]])
def test_the_features_are_those_of_the_manual(fixed):
    (points,) = cities(1, SIZE)
    state = PointsState.of(points, np.array(fixed, int).reshape(-1, 2))
    graph = state.observe()
    nodes, edges, directions = features(points[state.ends], graph.mates, graph.ends)
    assert graph.nodes == pytest.approx(nodes, abs=1e-4)
    assert graph.edges == pytest.approx(edges, abs=1e-4)
    assert graph.directions == pytest.approx(directions, abs=1e-4)


def test_the_network_and_the_greedy_steps_are_those_of_the_manual(shipped):
    (points,) = cities(1, SIZE)
    weights = {name: variable.numpy() for name, variable in named_variables(shipped.network)}
    config = shipped.config
    alpha = config.fix_share
    tau = math.log((1 - alpha / 4) / (alpha / 4)) + math.log(config.careful_below / SIZE)
    state = PointsState.of(points)
    old_ends = {}
    old_edges = {}
    steps = list(shipped.engine(SIZE).steps(points))
    for step in steps:
        graph = state.observe()
        pairs = state.ends[graph.ends]
        old_h = np.array([old_ends.get(end, np.zeros(config.hidden_dim)) for end in state.ends])
        old_e = np.array([old_edges.get(frozenset(pair), np.zeros(32)) for pair in pairs])
        z, h, e = network(weights, config.num_layers, graph, old_h, old_e)
        assert step.probabilities == pytest.approx(expit(z), abs=1e-3)
        old_ends = dict(zip(state.ends, h, strict=True))
        old_edges = dict(zip(map(frozenset, pairs), e, strict=True))
        quota = max(1, round(alpha * state.edges_left))
        r = priorities(z, points, pairs, config.caution)
        ranking = np.argsort(-r)
        state.fix(pairs[ranking[: max(quota, np.sum(r > tau))]])
    assert len(steps) > 1  # so the memory took part
    assert state.edges_left == 0
    assert edge_set(state.tour()) == edge_set(shipped.decode(points[None]).tours[0])
