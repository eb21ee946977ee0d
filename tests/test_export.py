import subprocess
from pathlib import Path

import numpy as np
import pytest

from pointer_tsp.checkpoints.archive import read_checkpoint
from pointer_tsp.config import Config
from pointer_tsp.methods.decoder import Decoder
from pointer_tsp.methods.variables import to_arrays
from pointer_tsp.model import Model
from tests.support import ROOT, cities, python_running

pytestmark = pytest.mark.optimised
ALONE = """
import sys
sys.modules["pointer_tsp"] = None  # so that importing it fails
import numpy as np, tensorflow as tf
model = tf.saved_model.load("saved")
serve = model.signatures["serving_default"]
np.savez("tours", **{k: serve(points=points)["tours"] for k, points in np.load("sets.npz").items()})
"""


@pytest.mark.parametrize("name", ["multifragment", "lstm"])
def test_a_saved_model_gives_evaluations_tours_without_this_package(cli, name):
    model = Model.load(run := ROOT / "tests" / "stored" / "released" / name)
    shapes = [(5, 20), (3, 70), (4, 3), (3, 1), (1, 600), (0, 9)]
    sets = {str(n): (cities(count, n) * 300 - 9).astype(np.float32) for count, n in shapes}
    np.savez("sets", **sets)
    for _ in range(1 if name == "multifragment" else 2):  # an export may replace an earlier one
        assert cli("export", "--output=saved", f"--load_path={run}")[0] == 0
    subprocess.run(python_running(ALONE), check=True)
    decoder = Decoder(model.engine(100, long=False, name="tensorflow"), Config())
    for key, tours in np.load("tours.npz").items():
        assert tours.shape == sets[key].shape[:2]
        assert not len(tours) or np.array_equal(tours, decoder.decode(sets[key])[:, 0])


@pytest.mark.parametrize("name", ["site/notes.txt", "site/assets/notes.txt"])
def test_an_export_does_not_replace_other_files(cli, name):
    Path(name).parent.mkdir(parents=True)
    Path(name).write_text("mine")
    assert cli("export", "--output=site")[0] == 2
    assert Path(name).read_text() == "mine"


def test_weights_alone_can_be_exported(cli, shipped):
    assert cli("export", "--output=w.npz")[0] == 0
    weights = read_checkpoint(Path("w.npz")).part("model")
    assert all(np.array_equal(weights[k], v) for k, v in to_arrays(shipped.network).items())
