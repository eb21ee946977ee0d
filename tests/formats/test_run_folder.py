import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from pointer_tsp.checkpoints.archive import Checkpoint, read_checkpoint, write_checkpoint
from pointer_tsp.checkpoints.finding import SHIPPED, find_checkpoint
from pointer_tsp.checkpoints.run_folder import RunFolder
from pointer_tsp.config import Config
from pointer_tsp.support.errors import InputError


def at(step):
    return Checkpoint({"step": step}, {"model/w": np.full(500, step)})


def test_runs_started_in_the_same_second_get_their_own_folders(monkeypatch):
    monkeypatch.setattr("time.strftime", lambda _: "now")
    assert [RunFolder.new(Config()).path.name for _ in range(2)] == ["tsp_now", "tsp_now_2"]


def test_evaluation_takes_the_best_and_resuming_the_newest():
    folder = RunFolder(Path("run"))
    for step in (1, 2, 3):
        folder.save(at(step), keep=2)
    write_checkpoint(folder.best, at(1))
    assert find_checkpoint(Config(load_path="run")).meta["step"] == 1
    assert folder.newest().meta["step"] == 3
    assert len(folder.checkpoints()) == 2


def test_one_flipped_byte_is_noticed_and_all_damaged_is_an_error():
    folder = RunFolder(Path("run"))
    for step in (1, 2):
        folder.save(at(step), keep=2)
    newer, older = folder.checkpoints()
    data = bytearray(newer.read_bytes())
    data[len(data) // 2] ^= 1
    newer.write_bytes(data)
    assert folder.newest().meta["step"] == 1
    older.write_bytes(b"")
    with pytest.raises(InputError, match="every checkpoint"):
        folder.newest()


def test_a_newer_format_and_a_pickle_are_refused():
    np.savez("new.npz", meta=json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="format 2"):
        read_checkpoint(Path("new.npz"))
    Path("model.pt").write_bytes(pickle.dumps({}))
    with pytest.raises(InputError, match="not a checkpoint"):
        read_checkpoint(Path("model.pt"))


def test_the_shipped_models_are_small_and_hold_only_weights():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 10e6
    for path in SHIPPED.iterdir():
        assert all(name.startswith("model/") for name in read_checkpoint(path).arrays)


@pytest.mark.parametrize("text", [b"\xff\xfe", b"[1]", b'{"theme": "dark"}', b"// mine"])
def test_a_folder_with_someone_elses_config_is_no_run_folder(text):
    Path("config.json").write_bytes(text)
    with pytest.raises(InputError, match="not a run folder"):
        RunFolder(Path()).newest()
