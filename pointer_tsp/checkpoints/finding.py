"""Finding the weights that `--load_path` names. Nothing here imports TensorFlow."""

from pathlib import Path

from pointer_tsp.checkpoints.archive import Checkpoint, read_checkpoint, write_checkpoint
from pointer_tsp.checkpoints.run_folder import RunFolder
from pointer_tsp.config import Config
from pointer_tsp.formats.writing import check_writable
from pointer_tsp.methods.registry import MODELS, SHIPPED_MODELS
from pointer_tsp.support.errors import InputError

SHIPPED = Path(__file__).parent.parent / "weights" / f"{SHIPPED_MODELS[0]}.npz"
SHIPPED_STEPWISE = SHIPPED.with_name("stepwise.npz")  # which the cascade grew from


def find_checkpoint(config: Config) -> Checkpoint:
    """What `--load_path` names. There is no falling back to random weights."""
    if config.load_path in ("", "shipped"):
        return _shipped(config)
    path = Path(config.load_path)
    if config.load_path == "latest":
        runs = [file.parent for file in Path(config.log_dir).glob("*/config.json")]
        if not runs:
            raise InputError(f"--load_path=latest: there is no run in {config.log_dir}")
        path = max(runs, key=lambda run: (run / "config.json").stat().st_mtime_ns)
    if not path.exists():
        raise InputError(f"--load_path: {path} does not exist")
    checkpoint = RunFolder(path).finest() if path.is_dir() else read_checkpoint(path)
    if checkpoint is None:
        raise InputError(f"--load_path: there is no checkpoint in {path}")
    return checkpoint


def _shipped(config: Config) -> Checkpoint:
    """The shipped model that the settings describe best, and of equals the first."""
    flags = [name for name in config.given if any(MODELS[m].takes(name) for m in SHIPPED_MODELS)]
    best, most, objective = None, -1, config.chosen.get("objective")
    for model in SHIPPED_MODELS:
        if MODELS[model].matrices != config.spec.matrices:
            continue
        if config.chosen.get("model", model) != model or most == len(flags) + bool(objective):
            continue
        spec, checkpoint = MODELS[model], read_checkpoint(SHIPPED.with_stem(model))
        stored, obeyed = checkpoint.meta["config"], sum(map(spec.takes, flags))
        obeyed += objective in spec.objectives
        fixed = [name for name, item in spec.fields.items() if not item.metadata.get("adjustable")]
        fits = all(config.chosen.get(name, stored[name]) == stored[name] for name in fixed)
        if (fits or "model" in config.given) and obeyed > most:
            best, most = checkpoint, obeyed
    return best or read_checkpoint(SHIPPED)  # whose settings then say what does not fit


def export_weights(config: Config, path: Path) -> None:
    """Write what `--load_path` names without its training state, as the shipped model is."""
    checkpoint = find_checkpoint(config)
    check_writable(path, [Path(checkpoint.source)])
    write_checkpoint(path, checkpoint.weights_only())
