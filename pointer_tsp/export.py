"""The `export` command: the whole greedy decoder as a SavedModel that needs only TensorFlow."""

import logging
import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf

from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.config import Config
from pointer_tsp.decoding.steps import (
    STEPS_PER_MOVE,
    TURN,
    first_bar,
    likeliest,
    moved_or_turned,
    shaped_like,
)
from pointer_tsp.formats.writing import check_writable
from pointer_tsp.model import Model
from pointer_tsp.models.interface import Network, Problems, State
from pointer_tsp.support.errors import InputError

FORMAT_VERSION = 1
SAVED_MODEL_FILES = {
    "saved_model.pb",
    "fingerprint.pb",
    "variables/variables.index",
    "variables/variables.data-00000-of-00001",
}

log = logging.getLogger(__name__)


class GreedyDecoder(tf.Module):
    def __init__(self, network: Network) -> None:
        self.network = network
        self.format_version = tf.Variable(FORMAT_VERSION, trainable=False)

    def tours(self, points: tf.Tensor) -> dict[str, tf.Tensor]:
        """The same steps as `as_problems`, a greedy walk and `as_orders`, all inside the graph."""
        count, size = tf.shape(points)[0], tf.shape(points)[1]
        exact = tf.cast(tf.debugging.check_numerics(points, "points"), tf.float64)
        exact -= tf.reduce_min(exact, 1, keepdims=True)
        unit = tf.cast(tf.math.divide_no_nan(exact, tf.reduce_max(exact, [1, 2], True)), tf.float32)
        problems = Problems(tf.concat([unit[:, :1], unit], 1), tf.fill([count], size + 1))
        encoding, state = self.network.start(problems)

        def step(state: State, bar: tf.Tensor, counter: tf.Tensor, places: tf.Tensor) -> Any:
            """`counter` counts the moves, and is negative while the path grows from its end."""
            choices = self.network.step(encoding, state)
            moved, cities, new_bar = moved_or_turned(state, choices, likeliest(choices), bar)
            new_places = tf.where(tf.range(1, size + 1) == cities, counter % (2 * size), places)
            new_counter = tf.where(cities == TURN, -counter, counter + tf.sign(counter))
            return shaped_like(
                (moved, new_bar, new_counter, new_places), (state, bar, counter, places)
            )

        bar = tf.fill([count, 1], first_bar(self.network.reversible))
        first = (state, bar, tf.ones([count, 1], tf.int32), tf.zeros([count, size], tf.int32))
        *_, places = tf.while_loop(
            lambda state, *_: tf.reduce_any(state.unvisited),
            step,
            first,
            maximum_iterations=STEPS_PER_MOVE * size,
        )
        return {"tours": tf.argsort(places)}


def check_export_folder(path: Path) -> None:
    """An export may replace an earlier export, and nothing else."""
    files = {file.relative_to(path).as_posix() for file in path.rglob("*") if not file.is_dir()}
    if files - SAVED_MODEL_FILES:
        raise InputError(f"{path} holds other files than a SavedModel's; name a new folder")
    check_writable(path / "saved_model.pb", [])


def export(config: Config, path: Path) -> None:
    check_export_folder(path)
    decoder = GreedyDecoder(Model.load(find_checkpoint(config), config).network)
    points = tf.TensorSpec([None, None, 2], tf.float32, name="points")
    serve = tf.function(decoder.tours, [points], autograph=False).get_concrete_function()
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".export-") as scratch:
        tf.saved_model.save(decoder, f"{scratch}/new", signatures={"serving_default": serve})
        if path.exists():
            path.rename(f"{scratch}/old")
        Path(scratch, "new").rename(path)
    log.info("Exported to %s", path)
