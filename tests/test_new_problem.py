"""A kind of problem needs only new files: those in new_problem/, as if they lay in the package."""

import json
import subprocess
import sys

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.support import ROOT, length, tiny_flags

WITH_NEW_FILES = """
import json, sys
from importlib.machinery import PathFinder

class MoreFiles:
    def find_spec(self, name, path=None, target=None):
        folder = name.rpartition(".")[2]
        if name.startswith("pointer_tsp.") and folder in ("kinds", "labellers", "features"):
            spec = PathFinder.find_spec(name, path)
            if spec.submodule_search_locations:
                spec.submodule_search_locations.append(f"{sys.argv[1]}/tests/new_problem/{folder}")
            return spec

sys.meta_path.insert(0, MoreFiles())
sys.path.insert(0, sys.argv[1])
from pointer_tsp.main import main
sys.exit(max(map(main, json.loads(sys.argv[2]))))
"""


def test_it_is_generated_learned_decoded_and_scored_without_its_infeasible_tours():
    test = ["--test_data=a.npz", "--test_num=24", "--json"]
    commands = [
        [
            "generate",
            "--distribution=marked",
            "--output=a.npz",
            "--max_data_length=6",
            "--test_num=24",
        ],
        [
            *tiny_flags(model="apart", min_data_length=6, max_data_length=7, max_step=3),
            *test,
            "--tours_out=greedy.npy",
        ],
        [
            "--load_path=run",
            "--decode=reconstruct",
            "--time_limit=0.02",
            *test,
            "--tours_out=rebuilt.npy",
        ],
    ]
    commands[1].append("--fix_share=1")  # so hasty that some tours are crowded
    command = [sys.executable, "-c", WITH_NEW_FILES, ROOT, json.dumps(commands)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "crowded" in EventAccumulator("run/validation").Reload().Tags()["tensors"]

    points, marks = np.load("a.npz")["locs"], np.load("a.npz")["marks"][..., 0]
    results = list(map(json.loads, done.stdout.splitlines()[1:]))
    for result, name in zip(results, ("greedy.npy", "rebuilt.npy"), strict=True):
        along = np.take_along_axis(marks, tours := np.load(name), 1)
        crowded = (along * np.roll(along, 1, 1)).any(1)
        assert result["crowded"] == crowded.sum() < 24
        assert result["length"] == pytest.approx(
            np.mean([*map(length, points[~crowded], tours[~crowded])])
        )
        assert result["gap"] > -1e-9
    assert results[1]["crowded"] <= results[0]["crowded"] > 0
