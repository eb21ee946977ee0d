"""What a release stored still loads, makes the same tours, and trains on as it would have."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import pointer_tsp
from pointer_tsp.checkpoints.archive import read_checkpoint
from tests.stored.released.make import RUNS, STEPS, fingerprint

pytestmark = pytest.mark.optimised
STORED = Path(__file__).parent / "stored" / "released"


def expected_of(model):
    return json.loads((STORED / f"{model}.json").read_text())


def arrays_at(folder, step):
    return read_checkpoint(Path(folder, f"ckpt-{step:08d}.npz")).arrays


@pytest.mark.parametrize("model", RUNS)
def test_a_released_run_makes_the_tours_that_it_made(model):
    expected = expected_of(model)
    tours = pointer_tsp.load(STORED / model).decode(np.array(expected["instances"])).tours
    assert tours.tolist() == expected["tours"]


@pytest.mark.parametrize("model", RUNS)
def test_a_released_run_resumes_whole_and_takes_the_step_that_the_release_took(model):
    loaded = {}

    class Look(pointer_tsp.Callback):
        def on_train_begin(self, run):
            loaded.update(run.checkpoint().arrays)

    expected, stored = expected_of(model), arrays_at(STORED / model, STEPS)
    shutil.copytree(STORED / model, "run")
    config = pointer_tsp.Config(**expected["settings"], is_train=True, max_step=STEPS + 1)
    pointer_tsp.Trainer(config, callbacks=[Look()]).train()

    for name, array in stored.items():
        if name.startswith(("model/", "optimizer/", "objective/")):
            assert np.array_equal(loaded[name], array), name
    step, released = fingerprint(stored, arrays_at("run", STEPS + 1)), expected["next_step"]
    assert step.keys() == released.keys()
    # The release added Adam's epsilon after the bias correction, and Keras adds it before. That
    # shows, in a run's first steps, where gradients are as small as the matrix network's.
    share = 1e-2 if model == "matrix" else 1e-3
    for name, (length, along) in released.items():
        assert step[name] == pytest.approx([length, along], abs=share * length + 1e-6), name
