"""Checking that a stored run can go on under the present settings."""

import json
import logging

from pointer_tsp.config import OPTIONS, Config
from pointer_tsp.errors import InputError
from pointer_tsp.formats.checkpoint import Checkpoint

# These decide which variables a checkpoint holds, or how its unused examples are dealt out.
FIXED = ("objective", "states", "baseline", "optimizer", "batch_size")

log = logging.getLogger(__name__)


def resumed_config(config: Config, checkpoint: Checkpoint) -> Config:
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
