"""Draw the pictures in docs/how-it-works/. The graphs and tours in them are the package's own.

python -m scripts.figures
"""

from pathlib import Path
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

import pointer_tsp
from pointer_tsp.classical.labels import label
from pointer_tsp.drawing.palette import ACCENT, INK, TOUR, UNVISITED
from pointer_tsp.methods.multifragment.engine import FragmentEngine
from pointer_tsp.problem.arrays import Floats, Ints
from pointer_tsp.problem.tours import legs_of
from pointer_tsp.problems.points.state import PointsState
from pointer_tsp.support.deadline import Deadline

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "how-it-works"


def draw_edges(axes: Axes, points: Floats, edges: Ints, colour: str, width: float) -> None:
    axes.add_collection(LineCollection(list(points[edges]), colors=colour, linewidths=width))
    axes.set(aspect=1, xticks=[], yticks=[], xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))


def candidates() -> Figure:
    rng = np.random.default_rng(8)
    points = rng.random((50, 2))
    legs = legs_of(label(points))
    fixed = legs[np.arange(len(legs)) % 10 < 6]
    state = PointsState.of(points, fixed)
    graph = state.observe()
    edges = state.ends[graph.ends]
    fragment_ends = np.flatnonzero(graph.feature("is_fragment_end") > 0)
    node = min(fragment_ends, key=lambda k: float(np.linalg.norm(points[state.ends[k]] - 0.5)))
    end = state.ends[node]
    mate = state.ends[graph.mates[node]]

    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    draw_edges(axes, points, edges, UNVISITED, 0.5)
    draw_edges(axes, points, edges[(edges == end).any(axis=1)], ACCENT, 1.5)
    draw_edges(axes, points, fixed, TOUR, 3)
    axes.plot([], color=TOUR, linewidth=3, label="fragment")
    axes.plot([], color=UNVISITED, linewidth=0.5, label="candidate edge")
    x, y = points.T
    axes.scatter(x[state.ends], y[state.ends], s=18, color=INK, zorder=3, label="open end")
    axes.scatter(x[end], y[end], s=110, color=ACCENT, zorder=4, label="one end, and its candidates")
    axes.scatter(x[mate], y[mate], s=90, color=ACCENT, marker="s", zorder=4, label="its mate")
    figure.legend(loc="outside right center", frameon=False)
    return figure


def network() -> Figure:
    figure = Figure((10, 2.6), layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(0, 10), ylim=(0, 2.6))
    axes.axis("off")
    boxes = {
        0.6: "features\nof ends\nand edges",
        2.1: "embed,\nand add\nthe memory",
        3.8: "update each\nedge from\nits two ends",
        5.3: "gate and\naverage the\nmessages",
        6.8: "update each\nend, with\nits mate",
        8.3: "pointer:\na logit for\neach edge",
        9.5: "fix the\nsurest\nedges",
    }
    arrow = {"arrowstyle": "<-", "color": INK}
    frame = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": TOUR}
    previous = None
    for x, text in boxes.items():
        box = axes.text(x, 1.35, text, ha="center", va="center", bbox=frame)
        if previous:
            axes.annotate(
                "", (1.06, 0.5), (-0.06, 0.5), xycoords=previous, textcoords=box, arrowprops=arrow
            )
        previous = box
    axes.fill_between([3.1, 7.5], 0.8, 2.3, color=TOUR, alpha=0.12, linewidth=0)
    axes.text(5.3, 2.05, "a layer, repeated", ha="center", va="center")
    axes.plot([7.6, 7.6, 2.1], [1.35, 0.45, 0.45], color=ACCENT)
    axes.annotate("", (2.1, 0.42), (2.1, 0.97), arrowprops=arrow | {"color": ACCENT, "lw": 1.5})
    axes.text(4.9, 0.2, "memory: the last states, for the next step", ha="center", color=ACCENT)
    return figure


def reconstruction() -> Figure:
    points = np.random.default_rng(1).random((120, 2))
    model = pointer_tsp.load()
    (hasty,) = model.decode(points[None], fix_share=1).tours  # so that there is something to mend
    legs = legs_of(hasty)
    area = np.argsort(np.linalg.norm(points - 0.5, axis=1))[:45]
    kept = legs[~np.isin(legs, area).any(axis=1)]
    state = PointsState.of(points, kept)
    open_ends = state.ends
    rng = np.random.default_rng(0)
    engine = cast(FragmentEngine, model.engine(len(points)))
    engine.reconstruction(rng).complete([state], rng, Deadline())
    old = set(map(frozenset, legs.tolist()))
    rebuilt = legs_of(state.tour())
    is_new = np.array([frozenset(edge) not in old for edge in rebuilt.tolist()])

    figure = Figure((9, 3.3), layout="constrained")
    before, cut, after = figure.subplots(1, 3)
    draw_edges(before, points, legs, TOUR, 2)
    before.set_title("a tour")
    draw_edges(cut, points, kept, TOUR, 2)
    cut.scatter(*points[open_ends].T, 12, color=INK, zorder=3)
    cut.set_title("an area is cut open")
    draw_edges(after, points, rebuilt[~is_new], TOUR, 2)
    draw_edges(after, points, rebuilt[is_new], ACCENT, 2)
    after.set_title("joined again; new edges in orange")
    return figure


if __name__ == "__main__":
    for draw in (candidates, network, reconstruction):
        draw().savefig(FOLDER / f"{draw.__name__}.png", dpi=90)
