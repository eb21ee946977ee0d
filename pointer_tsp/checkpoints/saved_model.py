"""The `export` command: the whole greedy decoder as a SavedModel that needs only TensorFlow."""

import logging
import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf

from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.config import Config
from pointer_tsp.methods.engines import open_engine
from pointer_tsp.methods.protocols import Workload
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.files import check_writable

FORMAT_VERSION = 1
SAVED_MODEL_FILES = {
    "saved_model.pb",
    "fingerprint.pb",
    "variables/variables.index",
    "variables/variables.data-00000-of-00001",
}

PYTHON_CALLS = {"PyFunc", "PyFuncStateless", "EagerPyFunc"}  # TensorFlow's operations

log = logging.getLogger(__name__)


class GreedyDecoder(tf.Module):
    def __init__(self, engine: Any) -> None:
        """Of the engine it keeps the network alone, or the engine's own graphs would be saved."""
        self.network = engine.network
        self._serve = engine.serve
        self.format_version = tf.Variable(FORMAT_VERSION, trainable=False)

    def tours(self, points: tf.Tensor) -> dict[str, tf.Tensor]:
        tours = tf.cond(
            tf.size(points) > 0,
            lambda: self._serve(tf.debugging.check_numerics(points, "points")),
            lambda: tf.zeros(tf.shape(points)[:2], tf.int32),
        )
        return {"tours": tours}

    def traced(self) -> Any:
        """`tours` as a graph. One that calls back into Python would be saved, but could not run."""
        points = tf.TensorSpec([None, None, 2], tf.float32, name="points")
        serve = tf.function(self.tours, [points], autograph=False).get_concrete_function()
        graph = serve.graph.as_graph_def()
        operations = {node.op for node in graph.node}
        for function in graph.library.function:  # such as the body of a loop
            operations.update(node.op for node in function.node_def)
        if operations & PYTHON_CALLS:
            raise InputError(
                f"{type(self.network).__name__} uses numpy_function or py_function, and a "
                "SavedModel cannot hold Python. Export its weights, with --output=FILE.npz"
            )
        return serve


def check_export(config: Config, path: Path) -> None:
    """An export may replace an earlier export, and nothing else."""
    if not config.spec.exports:
        raise InputError(
            f"--model={config.model} has no SavedModel: export its weights, with --output=FILE.npz"
        )
    files = {file.relative_to(path).as_posix() for file in path.rglob("*") if not file.is_dir()}
    if files - SAVED_MODEL_FILES:
        raise InputError(f"{path} holds other files than a SavedModel's; name a new folder")
    check_writable(path / "saved_model.pb", [])


def export(config: Config, path: Path) -> None:
    checkpoint = find_checkpoint(config)
    config = config.with_architecture(checkpoint.meta["config"], checkpoint.source)
    check_export(config, path)
    weights = checkpoint.part("model")
    config = config.replace(engine="tensorflow")
    decoder = GreedyDecoder(open_engine(config, weights, checkpoint.source, Workload(largest=1)))
    serve = decoder.traced()
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".export-") as scratch:
        tf.saved_model.save(decoder, f"{scratch}/new", signatures={"serving_default": serve})
        if path.exists():
            path.rename(f"{scratch}/old")
        Path(scratch, "new").rename(path)
    log.info("Exported to %s", path)
