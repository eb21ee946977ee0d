"""A first training compiles on two cores, and a later one starts no process for that."""

import operator
import pickle
from functools import partial
from pathlib import Path

import numba
import pytest

from pointer_tsp.methods.multifragment.cpu import gradient
from pointer_tsp.trainer import Trainer
from pointer_tsp.training import compiling
from pointer_tsp.training.compiling import compiling_alongside
from tests.support import tiny


@pytest.mark.parametrize(
    ("cores", "compiles", "ran"), [(2, True, True), (2, False, False), (1, True, False)]
)
def test_the_job_runs_only_beside_compiling_and_on_a_spare_core(monkeypatch, cores, compiles, ran):
    monkeypatch.setattr(compiling, "usable_cores", lambda: cores)
    mark = Path("mark").absolute()
    with compiling_alongside(mark.touch):
        if compiles:
            numba.njit(lambda: 1)()
    assert mark.exists() == ran


def test_a_job_that_fails_is_reported_and_stops_nothing(monkeypatch):
    monkeypatch.setattr(compiling, "usable_cores", lambda: 2)
    said = []
    monkeypatch.setattr(compiling.log, "info", lambda text, error: said.append(text % error))
    with compiling_alongside(partial(operator.truediv, 1, 0)):
        numba.njit(lambda: 1)()
    assert "ZeroDivisionError" in said[0]


def test_the_job_calls_the_kernels_with_the_types_that_training_does(monkeypatch):
    """Numba compiles a kernel again for other types, and then the job would save no time."""
    types = set()

    def watched(kernel):
        def call(*arguments):
            types.add((kernel.__name__, numba.typeof(arguments)))
            return kernel(*arguments)

        return call

    monkeypatch.setattr(gradient, "forward", watched(gradient.forward))
    monkeypatch.setattr(gradient, "backward", watched(gradient.backward))
    trainer = Trainer(tiny(max_step=1, engine="numba"))
    trainer.train()
    in_training = types.copy()
    types.clear()
    job = trainer.objective.compiling_job()
    pickle.loads(pickle.dumps(job))()
    assert len(types) == 2
    assert types == in_training
