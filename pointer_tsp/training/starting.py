"""Before the first step: where the weights come from, and which settings hold.

Nothing here imports TensorFlow, so that bad input is refused at once.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pointer_tsp.checkpoints.archive import Checkpoint
from pointer_tsp.checkpoints.finding import find_checkpoint
from pointer_tsp.checkpoints.provenance import warn_of_other_code
from pointer_tsp.checkpoints.run_folder import RunFolder
from pointer_tsp.config import OPTIONS, Config, as_json, shapes_training
from pointer_tsp.formats.sets import read_set
from pointer_tsp.methods.registry import MODELS, OBJECTIVES
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.files import check_writable

# These decide which variables a checkpoint holds, or how its unused examples are dealt out.
FIXED = ("model", "objective", "states", "baseline", "optimizer", "batch_size", "freeze")
LIMITS = {"max_step", "max_minutes", "target_gap", "target_loss", "target_accuracy", "patience"}
HABITS = {
    "log_step",
    "checkpoint_secs",
    "checkpoint_steps",
    "checkpoint_epochs",
    "max_num_checkpoints",
}


class Start(NamedTuple):
    config: Config  # to train with
    weights: Checkpoint | None = None
    resuming: bool = False
    finished: bool = False  # whether the resumed run has no step left to take
    warnings: tuple[str, ...] = ()


def starting_point(config: Config) -> Start:
    if config.model_dir and (newest := RunFolder(Path(config.model_dir)).newest()):
        return _resumed(config, newest)
    if config.train_data:
        config = config.suited_to(read_set(config.train_data)[0].problem)
    if config.load_path:
        weights = find_checkpoint(config)
        stored = weights.meta["config"]
        return Start(config.with_architecture(stored, weights.source, config.load_partly), weights)
    if config.load_partly:
        raise InputError("--load_partly needs --load_path, as in --load_path=shipped")
    return Start(config.settled())


def check_folders(config: Config) -> None:
    """Refuse now what could otherwise fail only after the training."""
    run = config.model_dir or config.log_dir
    for folder in filter(None, (run, config.sample_model_dir)):
        check_writable(Path(folder, "config.json"), [])
    if config.export_dir:
        for folder in filter(None, (run, config.sample_model_dir, config.data_dir)):
            if Path(folder).resolve().is_relative_to(Path(config.export_dir).resolve()):
                raise InputError(f"--export_dir needs a folder of its own, but would hold {folder}")


def _resumed(flags: Config, checkpoint: Checkpoint) -> Start:
    """A run goes on with its own settings, but for the `flags` that are given now."""
    before = _trained_with(checkpoint.meta, checkpoint.source)
    flags.with_architecture(checkpoint.meta["config"], checkpoint.source)
    warn_of_other_code(checkpoint)
    given = {name: value for name, value in flags.chosen.items() if name != "load_path"}
    kept = before.chosen
    if LIMITS & flags.given:  # a new limit replaces all the old ones
        kept = {name: value for name, value in kept.items() if name not in LIMITS}
    config = Config(**kept | given)
    old = as_json(before.as_dict())
    new = as_json(config.as_dict())
    changed = [name for name in new if shapes_training(name) and new[name] != old.get(name)]
    for name in FIXED:
        if name in changed:
            raise InputError(
                f"{config.model_dir} was trained with --{name}={old[name]}, not {new[name]}. "
                "To change that, start a new run from it with --load_path"
            )
    warnings = []
    if flags.load_path not in ("", before.load_path):
        warnings.append(f"--load_path has no effect: {config.model_dir} has a checkpoint")
    finished = checkpoint.meta["step"] >= config.step_limit
    if finished:
        reason = "the run has taken its steps. Raise --max_step, or name another --model_dir"
        warnings += [f"--{name} has no effect: {reason}" for name in changed if name in given]
        others = {name: value for name, value in given.items() if not shapes_training(name)}
        config = Config(**before.chosen | others)
    else:
        changed = [name for name in changed if name not in LIMITS]
        warnings += [f"--{name} was {old.get(name)}, and is now {new[name]}" for name in changed]
    return Start(config, checkpoint, True, finished, tuple(warnings))


def _trained_with(meta: Mapping[str, Any], source: object) -> Config:
    """The stored settings, in which only those count as given that are not the default."""
    stored = meta["config"] | {"random_seed": meta["seed"]}
    for flag, known in (
        ("model", MODELS),
        ("objective", OBJECTIVES),
        ("distribution", OPTIONS["distribution"].choices),
    ):
        if stored[flag] not in known:
            raise InputError(f"{source} needs register_{flag}({stored[flag]!r}, ...) first")
    spec = MODELS[stored["model"]]
    values = {
        name: value
        for name, value in stored.items()
        if name in OPTIONS and (shapes_training(name) or name in HABITS)
        if spec.takes(name) or not any(other.takes(name) for other in MODELS.values())
    }
    named = ("model", "objective", *spec.fields, *meta.get("given", ()))
    chosen = {name: values[name] for name in named if name in values}
    while True:  # as one setting can change the default of another
        now = as_json(Config(**chosen).as_dict())
        differing = {
            name: value
            for name, value in values.items()
            if name not in chosen and now.get(name, value) != value
        }
        if not differing:
            return Config(**chosen)
        chosen |= differing
