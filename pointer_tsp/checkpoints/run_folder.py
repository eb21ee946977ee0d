"""A run's folder: its settings, its checkpoints and its lock. Nothing here imports TensorFlow.

config.json          the format version, the settings, and which code trained it
ckpt-<step>.npz      the newest checkpoints
best.npz             the checkpoint with the best validation gap
train/ validation/   TensorBoard's two runs
"""

import json
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from pointer_tsp.checkpoints.archive import (
    Checkpoint,
    DamagedCheckpoint,
    check_version,
    read_checkpoint,
    write_checkpoint,
)
from pointer_tsp.config import Config
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.files import atomic_write

FORMAT_VERSION = 1

log = logging.getLogger(__name__)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.best = path / "best.npz"
        self.settings = path / "config.json"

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

    def write_settings(self, config: Config, code: Mapping[str, str | None] | None = None) -> None:
        content = {"format_version": FORMAT_VERSION, "config": config.as_dict(), "code": code}
        text = json.dumps(content, indent=2)
        with atomic_write(self.settings) as file:
            file.write(f"{text}\n".encode())

    def keeps(self, path: Path) -> bool:
        """Whether this is a run's folder, and would take that file for a checkpoint."""
        return self.settings.exists() and (path == self.best or path.match("ckpt-*.npz"))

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

    def _check_settings(self) -> None:
        try:
            version = json.loads(self.settings.read_bytes())["format_version"]
        except FileNotFoundError:
            return
        except (ValueError, LookupError, TypeError):
            if self.checkpoints():  # which describe themselves
                return
            raise InputError(
                f"{self.path} is not a run folder: its config.json is not ours"
            ) from None
        check_version(version, FORMAT_VERSION, self.settings)

    def _first_whole(self, paths: Sequence[Path]) -> Checkpoint | None:
        self._check_settings()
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
