"""A run's folder: its settings, its checkpoints and its lock. Nothing here imports TensorFlow.

config.json          the format version and the settings
ckpt-<step>.npz      the newest checkpoints
best.npz             the checkpoint with the best validation gap
train/ validation/   TensorBoard's two runs
"""

import json
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from pointer_tsp.config import Config
from pointer_tsp.errors import InputError
from pointer_tsp.files import atomic_write
from pointer_tsp.formats.checkpoint import (
    Checkpoint,
    DamagedCheckpoint,
    check_version,
    read_checkpoint,
    write_checkpoint,
)
from pointer_tsp.formats.writing import check_writable

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent.parent / "weights" / "stepwise.npz"

log = logging.getLogger(__name__)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.best, self.settings = path / "best.npz", path / "config.json"

    @classmethod
    def new(cls, config: Config) -> "RunFolder":
        """Create a folder that no other run has, even one started in the same second."""
        stem = f"{config.task.lower()}_{time.strftime('%Y-%m-%d_%H-%M-%S')}"
        Path(config.log_dir).mkdir(parents=True, exist_ok=True)
        for number in count(1):
            path = Path(config.log_dir, stem if number == 1 else f"{stem}_{number}")
            with suppress(FileExistsError):
                path.mkdir()
                break
        return cls(path)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the only trainer here. The system frees the lock when its process dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"another trainer is running in {self.path}") from None
        with lock:
            for leftover in self.path.glob(".*.partial"):
                leftover.unlink()
            yield

    def write_settings(self, config: Config) -> None:
        text = json.dumps({"format_version": FORMAT_VERSION, "config": config.as_dict()}, indent=2)
        with atomic_write(self.settings) as file:
            file.write(f"{text}\n".encode())

    def checkpoints(self) -> list[Path]:
        """Newest first."""
        found = (path for path in self.path.glob("ckpt-*.npz") if path.stem[5:].isdecimal())
        return sorted(found, key=lambda path: int(path.stem[5:]), reverse=True)

    def save(self, checkpoint: Checkpoint, keep: int) -> None:
        path = self.path / f"ckpt-{checkpoint.meta['step']:08d}.npz"
        write_checkpoint(path, checkpoint)
        present = self.checkpoints()  # any that is newer than this one is a damaged one
        for old in present[present.index(path) + keep :]:
            old.unlink()

    def newest(self) -> Checkpoint | None:
        """The checkpoint to resume from, or None if there has never been one."""
        return self._first_whole([*self.checkpoints(), self.best])

    def finest(self) -> Checkpoint | None:
        """The best checkpoint on validation, or the newest if there was no validation yet."""
        return self._first_whole([self.best, *self.checkpoints()])

    def _first_whole(self, paths: Sequence[Path]) -> Checkpoint | None:
        with suppress(FileNotFoundError, json.JSONDecodeError):  # checkpoints describe themselves
            settings = json.loads(self.settings.read_bytes())
            check_version(settings.get("format_version"), FORMAT_VERSION, self.settings)
        damaged: list[Path] = []
        for path in filter(Path.exists, paths):
            try:
                checkpoint = read_checkpoint(path)
            except DamagedCheckpoint:
                damaged.append(path)
                continue
            for skipped in damaged:
                log.warning("%s is damaged; falling back to %s", skipped, path.name)
            return checkpoint
        if damaged:
            raise DamagedCheckpoint(f"every checkpoint in {self.path} is damaged")
        return None


def find_checkpoint(config: Config) -> Checkpoint:
    """What `--load_path` names. There is no falling back to random weights."""
    if config.load_path in ("", "shipped"):
        return read_checkpoint(SHIPPED)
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


def export_weights(config: Config, path: Path) -> None:
    """Write what `--load_path` names without its training state, as the shipped model is."""
    checkpoint = find_checkpoint(config)
    check_writable(path, [Path(checkpoint.source)])
    write_checkpoint(path, checkpoint.weights_only())
