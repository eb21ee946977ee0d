"""Heatmaps on disk: dense in .npy, sparse in .npz, and as a candidate file for LKH.

A heatmap is (n, n), with a score of 0 or more for the edge from each row to each column.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from pointer_tsp.formats import npy
from pointer_tsp.formats.source import open_binary, start_and_size
from pointer_tsp.problem.arrays import Ints
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.files import atomic_write
from pointer_tsp.support.messages import about, listed

FORMAT_VERSION = 1
MAX_DENSE_CITIES = 5_000  # of one heatmap
MAX_DENSE_ENTRIES = 200_000_000  # of a batch of heatmaps
MAX_SPARSE_CITIES = 200_000
SPARSE_ARRAYS = ("sizes", "instances", "edges", "probabilities")


def write_dense(path: Path, heatmaps: Sequence[csr_array]) -> None:
    with atomic_write(path) as file:
        np.save(file, np.stack([heat.astype(np.float32).toarray() for heat in heatmaps]))


def write_sparse(path: Path, heatmaps: Sequence[csr_array]) -> None:
    entries = [heat.tocoo() for heat in heatmaps]
    with atomic_write(path) as file:
        np.savez(
            file,
            sizes=[heat.shape[0] for heat in heatmaps],
            instances=np.repeat(np.arange(len(entries)), [each.nnz for each in entries]),
            edges=np.concatenate([np.column_stack([each.row, each.col]) for each in entries]),
            probabilities=np.concatenate([each.data for each in entries], dtype=np.float32),
            format_version=FORMAT_VERSION,
        )


def write_candidates(path: Path, heat: csr_array, ids: Sequence[object], most: int) -> None:
    """A line has a city, its parent in LKH's tree (0 for none), and its number of candidates.

    Each candidate follows with its "alpha". LKH tries the lowest first, so that is its rank.
    """
    lines = [str(len(ids))]
    for city, name in enumerate(ids):
        partners = likeliest(heat, city, most)
        ranked = [f"{ids[partner]} {rank}" for rank, partner in enumerate(partners)]
        lines.append(" ".join([str(name), "0", str(len(partners)), *ranked]))
    with atomic_write(path) as file:
        file.write("\n".join([*lines, "-1", "EOF", ""]).encode())


def likeliest(heat: csr_array, city: int, most: int) -> Ints:
    """The cities to which this one has its likeliest edges, the likeliest first."""
    row = slice(heat.indptr[city], heat.indptr[city + 1])
    return heat.indices[row][np.argsort(-heat.data[row], kind="stable")[:most]]


def read_heatmaps(path: Path) -> list[csr_array]:
    """Dense or sparse. They have no stored zeros, and nothing on the diagonal."""
    with about(path), open_binary(path) as file:
        start, _ = start_and_size(file)
        npy.refuse_pickle(path, start)
        if start.startswith(npy.NPZ_MAGIC):
            return _from_sparse(*npy.read_npz(file, path, SPARSE_ARRAYS))
        if not start.startswith(npy.NPY_MAGIC):
            raise InputError("wanted heatmaps as a .npy or .npz file")
        return _from_dense(npy.read_npy(file, path))


def _from_dense(array: np.ndarray) -> list[csr_array]:
    if array.ndim not in (2, 3) or array.shape[-1] != array.shape[-2] or not array.size:
        raise InputError(f"found shape {array.shape}; wanted (count, n, n) or (n, n)")
    size = array.shape[-1]
    if size > MAX_DENSE_CITIES or array.size > MAX_DENSE_ENTRIES:
        raise InputError(
            f"dense heatmaps take up to {MAX_DENSE_CITIES:,} cities, and {MAX_DENSE_ENTRIES:,} "
            "entries in all: save them sparse, as .npz"
        )
    heatmaps = []
    for dense in array.reshape(-1, size, size):
        heatmaps.append(_checked(size, np.argwhere(dense != 0), dense[dense != 0]))
    return heatmaps


def _from_sparse(arrays: dict[str, np.ndarray], names: list[str]) -> list[csr_array]:
    if len(arrays) < len(SPARSE_ARRAYS):
        raise InputError(f"found the arrays {listed(names)}; wanted {listed(SPARSE_ARRAYS)}")
    sizes, instances, edges, scores = (arrays[name] for name in SPARSE_ARRAYS)
    shapes = sizes.shape, instances.shape, edges.shape, scores.shape
    whole = all(array.dtype.kind in "iu" for array in (sizes, instances, edges))
    if not whole or shapes != ((sizes.size,), (scores.size,), (scores.size, 2), (scores.size,)):
        raise InputError(
            "wanted the integers sizes (count,), instances (E,) and edges (E, 2), and "
            "probabilities (E,)"
        )
    if ((instances < 0) | (instances >= len(sizes))).any():
        raise InputError(f"instances must count from 0 to {len(sizes) - 1}")
    if ((sizes < 1) | (sizes > MAX_SPARSE_CITIES)).any():
        raise InputError(f"sizes must be from 1 to {MAX_SPARSE_CITIES:,}")
    if ((edges < 0) | (edges >= sizes[instances, None])).any():
        raise InputError("an edge has a city that its instance has not. Cities count from 0")
    order = np.argsort(instances, kind="stable")
    parts = np.split(order, np.searchsorted(instances[order], np.arange(1, len(sizes))))
    return [
        _checked(size, edges[part], scores[part])
        for size, part in zip(sizes.tolist(), parts, strict=True)
    ]


def _checked(size: int, edges: Ints, scores: np.ndarray) -> csr_array:
    kept = (edges[:, 0] != edges[:, 1]) & (scores != 0)
    edges = edges[kept]
    scores = scores[kept].astype(np.float64)
    if not (np.isfinite(scores) & (scores > 0)).all():
        raise InputError("a score is negative or not finite. Give probabilities, and not logits")
    return csr_array((scores, (edges[:, 0], edges[:, 1])), (size, size))
