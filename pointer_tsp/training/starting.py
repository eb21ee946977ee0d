"""Before the first step: where the weights come from, and whether the settings allow it."""

import json
import logging
from pathlib import Path

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.checkpoints.run_folder import RunFolder
from pointer_tsp.checkpoints.saved_model import NO_MATRICES, check_export_folder
from pointer_tsp.config import OPTIONS, Config
from pointer_tsp.formats.writing import check_writable
from pointer_tsp.methods.autoregressive import SURE
from pointer_tsp.methods.autoregressive.cascade import grow_weights
from pointer_tsp.support.errors import InputError

# These decide which variables a checkpoint holds, or how its unused examples are dealt out.
FIXED = ("objective", "states", "baseline", "optimizer", "batch_size")

log = logging.getLogger(__name__)


def check_folders(config: Config) -> None:
    """Refuse now what could otherwise fail only after the training."""
    run = config.model_dir or config.log_dir
    for folder in filter(None, (run, config.sample_model_dir)):
        check_writable(Path(folder, "config.json"), [])
    if config.export_dir:
        if config.spec.matrices:
            raise InputError(NO_MATRICES)
        check_export_folder(Path(config.export_dir))
        for folder in filter(None, (run, config.sample_model_dir, config.data_dir)):
            if Path(folder).resolve().is_relative_to(Path(config.export_dir).resolve()):
                raise InputError(f"--export_dir needs a folder of its own, but would hold {folder}")


def starting_point(
    config: Config, folder: RunFolder | None
) -> tuple[Config, Checkpoint | None, bool]:
    """The settings to train with, the weights to start from, and whether that is resuming."""
    if folder and (newest := folder.newest()):
        if config.load_path:
            log.info("%s has a checkpoint, so --load_path is not needed", folder.path)
        return _resumed_config(config, newest), newest, True
    if config.load_path:
        weights = find_checkpoint(config)
        if config.model == "cascade" and weights.meta["config"]["model"] == "stepwise":
            weights = _as_cascade(weights, config.window)
        return config.with_architecture(weights.meta["config"], weights.source), weights, False
    return config, None, False


def _as_cascade(stepwise: Checkpoint, window: int) -> Checkpoint:
    stored = stepwise.meta["config"] | {"model": "cascade", "window": window, "sure": SURE}
    weights = grow_weights(stepwise.part("model"), window, stored["num_layers"])
    arrays = {f"model/{name}": array for name, array in weights.items()}
    return Checkpoint(stepwise.meta | {"config": stored}, arrays, stepwise.source)


def _resumed_config(config: Config, checkpoint: Checkpoint) -> Config:
    """The settings to go on with: the checkpoint's architecture, and the given flags."""
    stored = checkpoint.meta["config"]
    config = config.with_architecture(stored, checkpoint.source)
    now = json.loads(json.dumps(config.as_dict()))
    for name in FIXED:
        if now[name] != stored[name]:
            raise InputError(
                f"{config.model_dir} was trained with --{name}={stored[name]}, not {now[name]}. "
                "To change that, start a new run from it with --load_path"
            )
    for name, value in now.items():
        matters = OPTIONS[name].group in ("Data", "Optimiser") or name == "random_seed"
        if matters and value != stored.get(name, value):
            log.warning("--%s was %s, and is now %s", name, stored[name], value)
    return config
