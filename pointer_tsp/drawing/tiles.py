"""Small pictures of predicted tours beside their references, drawn quickly enough for training."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from pointer_tsp.drawing.palette import ACCENT, INK, TOUR
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import is_matrix, normalised, tour_lengths
from pointer_tsp.utils import tile_images

SIDE, MARGIN, CAPTION = 220, 12, 14  # pixels
FINE = 2  # tiles are drawn this much larger and then shrunk, which smooths their lines


def _edges(tour: Ints, directed: bool) -> set[tuple[int, int]]:
    ends = zip(tour.tolist(), np.roll(tour, -1).tolist(), strict=True)
    return set(ends) if directed else {(min(a, b), max(a, b)) for a, b in ends}


def _laid_flat(costs: Floats) -> Floats:
    """Points whose distances are as near to the costs as a plane allows (classical scaling)."""
    squares = np.square((costs + costs.T).astype(np.float64))
    squares -= squares.mean(axis=0)
    values, vectors = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)
    return vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))


def _blank(points: Floats) -> tuple[Image.Image, list[list[float]]]:
    """An empty tile, and where each city lies on it."""
    image = Image.new("RGB", (FINE * SIDE, FINE * (SIDE + CAPTION)), "white")
    unit = normalised(_laid_flat(points) if is_matrix(points) else points) * [1, -1] + [0, 1]
    return image, (FINE * (unit * (SIDE - 2 * MARGIN) + [MARGIN, MARGIN + CAPTION])).tolist()


def _finished(image: Image.Image, pixels: list[list[float]], caption: str) -> np.ndarray:
    pen = ImageDraw.Draw(image)
    for pixel in pixels:
        pen.circle(pixel, 4 if len(pixels) <= 200 else 1, INK)
    pen.text((FINE * MARGIN, FINE * 4), caption, INK, font_size=FINE * 12)
    return np.asarray(image.reduce(FINE))


def tour_tile(points: Floats, tour: Ints, other: Ints, caption: str) -> np.ndarray:
    """One tour, with the edges that `other` lacks in a second colour."""
    image, pixels = _blank(points)
    pen, shared = ImageDraw.Draw(image), _edges(other, is_matrix(points))
    for a, b in _edges(tour, is_matrix(points)):
        pen.line(pixels[a] + pixels[b], TOUR if (a, b) in shared else ACCENT, width=3)
    return _finished(image, pixels, f"{caption} {float(tour_lengths(points, tour)):.5g}")


def heatmaps_picture(heatmaps: Sequence[tuple[Floats, Floats]]) -> np.ndarray:
    """A row of (points, edge probabilities (n, n)). Faint edges are unlikely, orange ones open."""
    tiles = []
    for points, heat in heatmaps:
        image, pixels = _blank(points)
        pen = ImageDraw.Draw(image, "RGBA")
        for a, b in np.argwhere((heat if is_matrix(points) else np.triu(heat)) > 0.02).tolist():
            colour = ImageColor.getrgb(TOUR if heat[a, b] > 0.9 else ACCENT)
            pen.line(pixels[a] + pixels[b], (*colour, round(255 * heat[a, b])), width=3)
        tiles.append(_finished(image, pixels, f"{len(points)} cities, first step"))
    return np.hstack(tiles)


def pairs_picture(
    pairs: Sequence[tuple[Floats, Ints, Ints]], rows: int, columns: int, names: Sequence[str] = ()
) -> np.ndarray:
    """A grid of (points, predicted tour, reference tour), each drawn as two tiles side by side."""
    tiles = []
    for k, (points, predicted, reference) in enumerate(pairs):
        name = f"{names[k]}: predicted" if names else "predicted"
        left = tour_tile(points, predicted, reference, name)
        tiles.append(np.hstack([left, tour_tile(points, reference, predicted, "reference")]))
    return tile_images(tiles, rows, columns)
