"""Tours as sets of edges. `links` (n, 2) holds each node's two neighbours, or NO_CITY."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pointer_tsp.classical.search.graph import NO_CITY
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.kernels import inner_loop


def edges_of(tour: Ints) -> Ints:
    return np.column_stack([tour, np.roll(tour, -1)])


def distinct(edges: Ints) -> Ints:
    """Each edge once, with its lower node first; no loops."""
    low, high = np.minimum(*edges.T).astype(np.int64), np.maximum(*edges.T)
    keys = np.sort((low << 32 | high)[low != high])
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])


def components(size: int, edges: Ints) -> Ints:
    """Number the connected components from 0, and return each node's."""
    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(size, size))
    return connected_components(graph, directed=False)[1]


def links_of(size: int, edges: Ints) -> Ints:
    """The links of edges among which no node has more than two."""
    arcs = np.concatenate([edges, edges[:, ::-1]])
    nodes, others = arcs[np.argsort(arcs[:, 0])].T
    links = np.full((size, 2), NO_CITY)
    links[nodes, (np.diff(nodes, prepend=-1) == 0).astype(int)] = others
    return links


@inner_loop
def _walk(links: Ints, first: int, visited: Ints) -> int:
    previous = NO_CITY
    node = first
    count = 0
    while node != NO_CITY and (count == 0 or node != first):
        visited[count] = node
        count += 1
        previous, node = node, links[node, 1 if links[node, 0] == previous else 0]
    return count


def walk(links: Ints, first: int) -> Ints:
    """The nodes of the cycle through `first`, or of the path that begins there, in order."""
    visited = np.empty(len(links), np.int64)
    return visited[: _walk(links, int(first), visited)]
