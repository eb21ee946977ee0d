"""Small pictures of predicted tours beside their references, drawn quickly enough for training."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from pointer_tsp.drawing.palette import ACCENT, INK, TOUR
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import normalised, tour_lengths
from pointer_tsp.utils import tile_images

SIDE, MARGIN, CAPTION = 220, 12, 14  # pixels
FINE = 2  # tiles are drawn this much larger and then shrunk, which smooths their lines


def _edges(tour: Ints) -> set[tuple[int, int]]:
    ends = zip(tour.tolist(), np.roll(tour, -1).tolist(), strict=True)
    return {(min(a, b), max(a, b)) for a, b in ends}


def tour_tile(points: Floats, tour: Ints, other: Ints, caption: str) -> np.ndarray:
    """One tour, with the edges that `other` lacks in a second colour."""
    image = Image.new("RGB", (FINE * SIDE, FINE * (SIDE + CAPTION)), "white")
    pen, unit = ImageDraw.Draw(image), normalised(points) * [1, -1] + [0, 1]
    pixels = (FINE * (unit * (SIDE - 2 * MARGIN) + [MARGIN, MARGIN + CAPTION])).tolist()
    shared = _edges(other)
    for a, b in _edges(tour):
        pen.line(pixels[a] + pixels[b], TOUR if (a, b) in shared else ACCENT, width=3)
    for pixel in pixels:
        pen.circle(pixel, 4 if len(pixels) <= 200 else 1, INK)
    text = f"{caption} {float(tour_lengths(points, tour)):.5g}"
    pen.text((FINE * MARGIN, FINE * 4), text, INK, font_size=FINE * 12)
    return np.asarray(image.reduce(FINE))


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
