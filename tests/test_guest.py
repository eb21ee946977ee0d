import os
import subprocess
import sys

import numpy as np
import pytest

from tests.support import ROOT, cities, python_running

GUEST = """
import logging, os, sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np, pointer_tsp

def traces():
    root, ours = logging.getLogger(), logging.getLogger("pointer_tsp")
    loggers = [(list(log.handlers), log.level, log.propagate) for log in (root, ours)]
    return dict(os.environ), os.fstat(2)[1:3], sys.stderr, loggers, sys.excepthook

before, points = traces(), np.load("points.npy")
def solve(cities):
    return pointer_tsp.solve(cities, model="stepwise", polish=False, decode="greedy")
solutions = list(ThreadPoolExecutor(4).map(solve, points))
assert all(solution.stages[0].method == "network: greedy" for solution in solutions)
assert dict(os.environ) == before[0], os.environ.items() ^ before[0].items()
assert traces() == before, (traces()[1:], before[1:])
assert sys.modules["tensorflow"].config.experimental.tensor_float_32_execution_enabled()
"""


def test_solving_from_four_threads_leaves_no_trace_on_the_process(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("TF", "TPU", "ENABLE"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    np.save("points.npy", cities(4, 9))
    done = subprocess.run(python_running(GUEST), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("arguments", ["--help | true", "--help >&-", "--bach_size=4 2>&-"])
def test_a_closed_output_ends_without_a_traceback(arguments):
    script = f'set -o pipefail; "$0" "$1" {arguments}'
    command = ["bash", "-c", script, sys.executable, ROOT / "main.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0 if "help" in arguments else 2, "", "")
