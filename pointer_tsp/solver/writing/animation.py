"""An animated GIF of the network choosing city after city, with its probabilities."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from pointer_tsp.drawing import palette
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.instance import Instance
from pointer_tsp.problem.tours import normalised
from pointer_tsp.solver.writing.layout import positions
from pointer_tsp.support.files import atomic_write

MAX_FRAMES = 100
_ZOOM = 2  # frames are drawn larger and then reduced, which smooths their lines
_SIDE = 560 * _ZOOM  # pixels, as are the next two
_MARGIN = 30 * _ZOOM
_CAPTION = 24 * _ZOOM
_MIN_SHOWN = 0.005  # the least probability that is drawn
_MIN_LABELLED = 0.05  # and the least that is written out
_PLAY_MS = 12_000
_MAX_FRAME_MS = 500
_LAST_FRAME_MS = 2_500


def save_animation(
    path: Path | str,
    instance: Instance,
    order: Ints,
    moves: Ints,
    candidates: Ints,
    probabilities: Floats,
    closed: bool = True,
) -> None:
    """`moves` (m, 2) are the edges of `order` as they were chosen, each among k `candidates`."""
    count = len(moves)
    scene = _Scene(positions(instance))
    colours = _colour_table()
    frames = []
    drawn = 0
    for step in np.linspace(0, count - 1, min(count, MAX_FRAMES - 1)).round().astype(int):
        for move in moves[drawn:step]:
            scene.extend(move)
        drawn = step
        caption = f"Step {step + 1:,} of {count:,}: the network's choices for the next city"
        frame = scene.frame(caption, int(moves[step, 0]), candidates[step], probabilities[step])
        frames.append(frame.quantize(palette=colours, dither=Image.Dither.NONE))
    scene.extend(np.append(order, order[0]) if closed else order)
    length = f"{instance.length(order, closed):,.7g} {instance.unit}"
    frame = scene.frame(f"The network's tour: length {length}", order[0], order[:0], np.empty(0))
    frames.append(frame.quantize(palette=colours, dither=Image.Dither.NONE))

    durations = [min(_MAX_FRAME_MS, _PLAY_MS // len(frames))] * (len(frames) - 1)
    with atomic_write(Path(path)) as file:
        frames[0].save(
            file,
            format="GIF",
            save_all=True,
            append_images=frames[1:],
            duration=[*durations, _LAST_FRAME_MS] if durations else _LAST_FRAME_MS,
            loop=0,
            optimize=False,
        )


class _Scene:
    """The cities and the tour so far. It only grows, so a frame costs little at any size."""

    def __init__(self, points: Floats) -> None:
        unit = normalised(points)
        extent = np.maximum(unit.max(axis=0), (0.7, 0.2))  # room for the caption
        unit = unit + (extent - unit.max(axis=0)) / 2
        unit[:, 1] = extent[1] - unit[:, 1]  # an image's y points down
        self._pixels = unit * _SIDE + (_MARGIN, _MARGIN + _CAPTION)
        self._radius = float(np.clip(40 / np.sqrt(len(points)), 0.5, 4)) * _ZOOM
        self._font = ImageFont.load_default(14 * _ZOOM)
        width, height = extent * _SIDE + (2 * _MARGIN, 2 * _MARGIN + _CAPTION)
        self._image = Image.new("RGB", (int(width), int(height)), "white")
        pen = ImageDraw.Draw(self._image)
        for point in self._pixels.tolist():
            _dot(pen, point, self._radius, palette.UNVISITED)

    def extend(self, cities: Ints) -> None:
        pen = ImageDraw.Draw(self._image)
        path = self._pixels[cities]
        pen.line(path.ravel().tolist(), palette.TOUR, max(1, round(self._radius * 0.6)))
        for point in path.tolist():
            _dot(pen, point, self._radius, palette.INK)

    def frame(self, caption: str, city: int, choices: Ints, probabilities: Floats) -> Image.Image:
        image = self._image.copy()
        pen = ImageDraw.Draw(image)
        here = self._pixels[city].tolist()
        shown = [
            (self._pixels[choice].tolist(), float(probability))
            for choice, probability in zip(choices, probabilities, strict=True)
            if probability >= _MIN_SHOWN
        ]
        for point, probability in sorted(shown, key=lambda item: item[1]):
            colour = _tint(palette.ACCENT, 0.3 + 0.7 * probability)
            pen.line(here + point, colour, round((1 + 3 * probability) * _ZOOM))
            _dot(pen, point, (3 + 6 * probability**0.5) * _ZOOM, colour)
        _dot(pen, here, 6 * _ZOOM, palette.TOUR)
        for (x, y), probability in shown:
            if probability >= _MIN_LABELLED:
                place = (x, y + (-18 if y < here[1] else 18) * _ZOOM)
                text = f"{probability:.0%}"
                pen.text(
                    place, text, palette.INK, self._font, "mm", stroke_width=3, stroke_fill="white"
                )
        pen.text((_MARGIN, _MARGIN // 2), caption, palette.INK, self._font)
        return image.reduce(_ZOOM)


def _dot(pen: ImageDraw.ImageDraw, point: list[float], radius: float, colour: str) -> None:
    x, y = point
    pen.ellipse((x - radius, y - radius, x + radius, y + radius), colour)


def _tint(colour: str, strength: float) -> str:
    """The colour mixed with white."""
    channels = (round(255 + (c - 255) * min(strength, 1.0)) for c in ImageColor.getrgb(colour))
    return "#" + bytes(channels).hex()


def _colour_table() -> Image.Image:
    """One table for all frames, so that a frame stores only what changed."""
    colours = (palette.INK, palette.TOUR, palette.ACCENT, palette.UNVISITED)
    tints = ["#ffffff", *(_tint(colour, k / 8) for colour in colours for k in range(1, 9))]
    table = Image.new("P", (1, 1))
    table.putpalette([channel for tint in tints for channel in ImageColor.getrgb(tint)])
    return table
