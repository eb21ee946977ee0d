import time

import pytest

from pointer_tsp.config import Config
from pointer_tsp.training.callbacks import Report, Run
from pointer_tsp.training.stopping import Clock
from pointer_tsp.training.validation import EarlyStopping


@pytest.mark.parametrize(
    ("settings", "stops"),
    [
        ({}, False),
        ({"target_gap": 2}, True),
        ({"target_gap": 1.9}, False),
        ({"target_loss": 0.6}, True),
        ({"target_loss": 0.4}, False),
        ({"target_accuracy": 0.7}, True),
        ({"target_accuracy": 0.9}, False),
        ({"patience": 3}, True),
        ({"patience": 4}, False),
    ],
)
def test_early_stopping(settings, stops):
    report = Report(5, {"gap": 2.0, "loss": 0.5, "accuracy": 0.8}, [])
    run = Run(Config(**settings), None, None, None, step=5, report=report, stale_reports=3)
    EarlyStopping().on_step_end(run)
    assert bool(run.stop_reason) == stops


def test_progress_follows_the_nearer_limit_and_the_clock_resumes(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 60.0)
    clock = Clock(Config(max_minutes=10, max_step=100), began=0.0)
    assert (clock.progress(0), clock.progress(50)) == (0.1, 0.5)
    clock.resume(300, ended=True)
    assert clock.progress(0) == 0.1
    clock.resume(120, ended=False)
    assert clock.progress(0) == 0.3
