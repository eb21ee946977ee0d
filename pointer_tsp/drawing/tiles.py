"""Small pictures of predicted tours beside their references, drawn quickly enough for training."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from pointer_tsp.drawing.palette import ACCENT, INK, TOUR
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.base import Problem
from pointer_tsp.problem.tours import legs_of, normalised

# In pixels.
SIDE = 220
MARGIN = 12
CAPTION = 14
FINE = 2  # tiles are drawn this much larger and then shrunk, which smooths their lines


def tile_images(images: Sequence[np.ndarray], rows: int, columns: int) -> np.ndarray:
    """Lay images of one shape (height, width, 3) out row by row; spare cells are white."""
    cells = [*images, *[np.full_like(images[0], 255)] * (rows * columns - len(images))]
    return np.vstack([np.hstack(cells[row * columns : (row + 1) * columns]) for row in range(rows)])


def _edges(tour: Ints, directed: bool) -> set[tuple[int, int]]:
    ends = [(a, b) for a, b in legs_of(tour).tolist()]
    return set(ends) if directed else {(min(a, b), max(a, b)) for a, b in ends}


def _blank(problem: Problem, points: Floats) -> tuple[Image.Image, list[list[float]]]:
    """An empty tile, and where each city lies on it."""
    image = Image.new("RGB", (FINE * SIDE, FINE * (SIDE + CAPTION)), "white")
    unit = normalised(problem.positions(points)) * [1, -1] + [0, 1]
    return image, (FINE * (unit * (SIDE - 2 * MARGIN) + [MARGIN, MARGIN + CAPTION])).tolist()


def _finished(image: Image.Image, pixels: list[list[float]], caption: str) -> np.ndarray:
    pen = ImageDraw.Draw(image)
    for pixel in pixels:
        pen.circle(pixel, 4 if len(pixels) <= 200 else 1, INK)
    pen.text((FINE * MARGIN, FINE * 4), caption, INK, font_size=FINE * 12)
    return np.asarray(image.reduce(FINE))


def tour_tile(
    problem: Problem, points: Floats, tour: Ints, other: Ints, caption: str
) -> np.ndarray:
    """One tour, with the edges that `other` lacks in a second colour."""
    image, pixels = _blank(problem, points)
    pen = ImageDraw.Draw(image)
    shared = _edges(other, problem.directed)
    for a, b in _edges(tour, problem.directed):
        pen.line(pixels[a] + pixels[b], TOUR if (a, b) in shared else ACCENT, width=3)
    return _finished(image, pixels, f"{caption} {float(problem.lengths(points, tour)):.5g}")


def heatmaps_picture(problem: Problem, heatmaps: Sequence[tuple[Floats, Floats]]) -> np.ndarray:
    """A row of (points, edge probabilities (n, n)). Faint edges are unlikely, orange ones open."""
    tiles = []
    for points, heat in heatmaps:
        image, pixels = _blank(problem, points)
        pen = ImageDraw.Draw(image, "RGBA")
        for a, b in np.argwhere((heat if problem.directed else np.triu(heat)) > 0.02).tolist():
            colour = ImageColor.getrgb(TOUR if heat[a, b] > 0.9 else ACCENT)
            pen.line(pixels[a] + pixels[b], (*colour, round(255 * heat[a, b])), width=3)
        tiles.append(_finished(image, pixels, f"{len(points)} cities"))
    return np.hstack(tiles)


def pairs_picture(
    problem: Problem,
    pairs: Sequence[tuple[Floats, Ints, Ints | None]],
    rows: int,
    columns: int,
    names: Sequence[str] = (),
) -> np.ndarray:
    """A grid of (points, predicted tour, reference tour if any), each as tiles side by side."""
    tiles = []
    for k, (points, predicted, reference) in enumerate(pairs):
        name = f"{names[k]}: predicted" if names else "predicted"
        left = tour_tile(
            problem, points, predicted, predicted if reference is None else reference, name
        )
        right = (
            []
            if reference is None
            else [tour_tile(problem, points, reference, predicted, "reference")]
        )
        tiles.append(np.hstack([left, *right]))
    return tile_images(tiles, rows, columns)
