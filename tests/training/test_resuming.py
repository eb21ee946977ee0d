"""A run goes on with its own settings, and its folder says only what trained it."""

import json
from pathlib import Path

import numpy as np
import pytest

from pointer_tsp import Config, Trainer
from pointer_tsp.checkpoints.archive import Checkpoint, read_checkpoint, write_checkpoint
from tests.support import ROOT, StopsAt, checkpoints, last_weights, tiny, tiny_flags, train

RELEASED = ROOT / "tests" / "stored" / "released" / "multifragment"


def stored_settings(folder="run"):
    return json.loads(Path(folder, "config.json").read_text())["config"]


def test_a_run_that_is_resumed_with_no_flags_keeps_its_rate_data_seed_and_limit():
    start = train(max_step=1, model_dir="start").folder
    settings = {"load_path": start, "max_step": 9, "random_seed": 5, "distribution": "clustered"}
    whole = train(**settings, model_dir="whole")
    train([StopsAt(4)], **settings)
    resumed = Trainer(Config(model_dir="run")).train()
    assert resumed.step == 9
    assert resumed.metrics["learning_rate"] == whole.metrics["learning_rate"] < 0.004 / 20
    assert np.array_equal(last_weights(), last_weights("whole"))


def test_a_load_path_that_is_added_on_resuming_does_not_lower_the_rate(cli):
    train([StopsAt(2)], max_step=4)
    assert "--load_path has no effect" in cli(*tiny_flags(max_step=4, load_path="shipped"))[2]
    assert stored_settings()["lr_start"] == 0.004


def test_a_finished_run_is_left_as_it_is_and_a_higher_limit_goes_on(cli):
    train(max_step=3)
    before = {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}
    status, out, err = cli(*tiny_flags(max_step=3, lr_start=0.5, distribution="lines"), "--json")
    assert status == 0 and json.loads(out)["length"] > 0
    assert "--lr_start has no effect: the run has taken its steps" in err
    Trainer(tiny(max_step=2), np.random.default_rng(0)).train()
    assert {path: path.read_bytes() for path in before} == before
    assert {path for path in Path("run").rglob("*") if path.is_file()} == set(before)

    assert (
        "--lr_start was 0.004, and is now 0.001" in cli(*tiny_flags(max_step=5, lr_start=0.001))[2]
    )
    assert (stored_settings()["lr_start"], checkpoints()[-1].stem) == (0.001, "ckpt-00000005")


@pytest.mark.parametrize("kind", [np.random.RandomState, np.random.default_rng])
def test_the_stored_seed_repeats_a_run_that_was_given_a_generator(kind):
    Trainer(tiny(max_step=2), kind(1)).train()
    assert stored_settings()["random_seed"] != 123
    train(max_step=2, random_seed=stored_settings()["random_seed"], model_dir="again")
    assert np.array_equal(last_weights(), last_weights("again"))


def test_a_checkpoint_is_plain_arrays_under_any_numpy():
    (path,) = checkpoints(RELEASED)
    meta, arrays = (old := read_checkpoint(path)).meta, old.arrays
    write_checkpoint(Path("a.npz"), Checkpoint(meta, arrays))
    assert set(np.load("a.npz").files) == {"meta", *arrays}
    with pytest.raises(TypeError, match="objects"):
        write_checkpoint(Path("a.npz"), Checkpoint(meta, {"pool/x": np.array([{}])}))
