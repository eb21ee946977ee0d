import functools
import gc
import os
import signal
from pathlib import Path

import pytest
import xdist
from hypothesis import settings

from pointer_tsp.config import Config
from pointer_tsp.support.runtime import start_tensorflow

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# A shell's background jobs ignore Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The tests' graphs run too briefly to repay optimised machine code.
QUICK_COMPILING = (
    "--xla_backend_optimization_level=0",
    "--xla_llvm_disable_expensive_passes=true",
    "--xla_cpu_opt_preset=FAST_COMPILE",
    "--xla_cpu_parallel_codegen_split_count=1",
    "--xla_backend_extra_options=xla_cpu_disable_new_fusion_emitters",
)
os.environ.setdefault("XLA_FLAGS", " ".join(QUICK_COMPILING))

# As in main.py: tracing makes millions of lasting objects, which the collector would keep visiting.
gc.set_threshold(100_000)

ROOT = Path(__file__).resolve().parent.parent


def pytest_configure(config):
    config.addinivalue_line("markers", "optimised: keep TensorFlow's graph optimiser, Grappler")


def pytest_sessionstart(session):
    """Start TensorFlow before any test imports it, so that rounding matches main.py's."""
    if not xdist.is_xdist_controller(session):  # which runs no test
        start_tensorflow(Config())
        gc.freeze()


@pytest.fixture(scope="session")
def public_data():
    """The folder of public test data (TSPLIB and others), which the repository does not carry."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is not in ../shared/data; see docs/development.md")
    return folder


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    """Default paths are relative, so no test can write into the checkout."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def quick_tracing():
    """TensorFlow notes Python's stack for each operation, and pytest's stacks are deep.

    So an error's "defined at" is not to be trusted here. Its traceback is whole.
    """
    import tensorflow as tf
    from tensorflow.python.util import tf_stack

    tf_stack.extract_stack = functools.cache(tf_stack.extract_stack)
    tf.debugging.disable_traceback_filtering()


def pytest_runtest_setup(item):
    """Grappler takes longer than the tests' graphs run. A test marked `optimised` keeps it."""
    import tensorflow as tf

    wanted = item.get_closest_marker("optimised") is not None
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": not wanted})


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: cli("--flag") -> (status, stdout, stderr)."""
    from pointer_tsp.main import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return (status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def shipped():
    from pointer_tsp.checkpoints.finding import find_checkpoint
    from pointer_tsp.model import Model

    return Model.load(find_checkpoint(Config()))


@pytest.fixture(scope="session")
def shipped_cascade():
    import pointer_tsp

    return pointer_tsp.load(model="cascade")


@pytest.fixture
def registries():
    """Forget what a test registers."""
    from pointer_tsp import config
    from pointer_tsp.problem.registry import DISTRIBUTIONS, PROBLEMS

    tables = config.MODELS, config.OBJECTIVES, DISTRIBUTIONS, PROBLEMS, config.OPTIONS, config.TYPES
    before = [set(table) for table in tables]
    yield
    for table, names in zip(tables, before, strict=True):
        for name in table.keys() - names:
            del table[name]


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes as a file, and return its path."""

    def save(content, name="cities.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    """Read an instance from a file with the given content."""
    from tests.support import read_with

    return lambda content, **options: read_with(saved(content), **options)
