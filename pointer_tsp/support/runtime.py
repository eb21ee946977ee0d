"""Starting TensorFlow: as the owner of the process, or as a guest that changes nothing in it."""

import logging
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Protocol

from pointer_tsp.support.errors import InputError
from pointer_tsp.support.threads import usable_cores

# A graph that runs in order (see training/update.py) holds one of TensorFlow's threads for each
# loop or branch that it is inside, and hangs if there is none left.
THREADS_PER_CORE = 4

log = logging.getLogger(__name__)
_starting = threading.RLock()
_eager: list[None] = []  # one entry while --debug has made TensorFlow eager
_commands: list[None] = []  # one entry while the command line runs


class RuntimeSettings(Protocol):
    """The flags that decide how TensorFlow starts. A `Config` has them."""

    @property
    def debug(self) -> bool: ...
    @property
    def gpu_memory_fraction(self) -> float: ...
    @property
    def log_level(self) -> str: ...
    @property
    def strategy(self) -> str: ...
    @property
    def given(self) -> Container[str]:
        """The names of those that the user set."""


@contextmanager
def owning_the_process() -> Iterator[None]:
    """For the command line, where there is no host program to consider."""
    _commands.append(None)
    try:
        yield
    finally:
        _commands.pop()


@contextmanager
def _native_stderr_muted() -> Iterator[None]:
    """With oneDNN on, importing TensorFlow writes four lines of banners to the descriptor.

    They come before it has read TF_CPP_MIN_LOG_LEVEL, so no setting silences them.
    """
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def start_tensorflow(config: RuntimeSettings, own_threads: bool = True) -> None:
    """Import TensorFlow and set it up. Call this before any module that imports it.

    Without `own_threads`, thread pools and graph optimisations are left alone; outside the command
    line, so is all else of the host program's.
    """
    with _starting:
        if own_threads or _commands:
            _start_as_owner(config, own_threads)
        else:
            _start_as_guest(config)


def _start_as_guest(config: RuntimeSettings) -> None:
    first = "tensorflow" not in sys.modules
    before = set(os.environ)
    import tensorflow  # noqa: F401

    if first:
        for name in os.environ.keys() - before:  # TensorFlow's notes to itself
            if name.startswith(("TF", "TPU_", "ENABLE_RUNTIME_")):
                del os.environ[name]
    if first or "gpu_memory_fraction" in config.given:  # or TensorFlow would take all the memory
        _limit_gpu_memory(config)


def _start_as_owner(config: RuntimeSettings, own_threads: bool) -> None:
    verbose = config.log_level == "DEBUG"
    first = "tensorflow" not in sys.modules
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "0" if verbose else "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # a fifth off the training step
    with nullcontext() if verbose else _native_stderr_muted():
        import tensorflow as tf

        gpus = tf.config.list_physical_devices("GPU")
    if first and not verbose:  # a host program's own settings are left alone
        tf.get_logger().setLevel(logging.ERROR)
    # Leave the intra-op pool alone: XLA runs in it, so with one thread all decoding shares a core.
    if own_threads and config.strategy == "auto":
        with suppress(RuntimeError):  # too late, if a host program has already run an operation
            tf.config.threading.set_inter_op_parallelism_threads(THREADS_PER_CORE * usable_cores())
    if own_threads:  # this pass would merge sums that training/update.py keeps IN_PAIRS
        tf.config.optimizer.set_experimental_options({"arithmetic_optimization": False})
    if "debug" in config.given or (own_threads and _eager):  # an earlier run's must not last
        tf.config.run_functions_eagerly(config.debug)
        _eager[:] = [None] * config.debug
    _limit_gpu_memory(config)
    if gpus:  # TensorFloat-32 has too few digits for coordinates
        tf.config.experimental.enable_tensor_float_32_execution(False)
    elif _has_driver():
        log.warning(
            "TensorFlow found no GPU, though there is an NVIDIA driver. Is the gpu extra "
            "installed? --log_level=DEBUG shows TensorFlow's reason"
        )


def _limit_gpu_memory(config: RuntimeSettings) -> None:
    import tensorflow as tf

    gpus = tf.config.list_physical_devices("GPU")
    reason = "there is no GPU"
    for index, gpu in enumerate(gpus):
        whole = config.gpu_memory_fraction == 1
        limit = 0 if whole else int(config.gpu_memory_fraction * _gpu_megabytes(index))
        try:
            if whole:
                tf.config.experimental.set_memory_growth(gpu, True)
            else:
                tf.config.set_logical_device_configuration(
                    gpu, [tf.config.LogicalDeviceConfiguration(limit)]
                )
            reason = ""
        except (RuntimeError, ValueError):
            reason = "this process has already set up the GPU"
    if reason and "gpu_memory_fraction" in config.given:
        log.warning("--gpu_memory_fraction has no effect: %s", reason)


def _has_driver() -> bool:
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and shutil.which("nvidia-smi") is not None


def has_gpu(config: RuntimeSettings) -> bool:
    """Whether TensorFlow would use one. Without a driver, it is not imported to find out."""
    if "tensorflow" not in sys.modules and not _has_driver():
        return False
    start_tensorflow(config, own_threads=False)
    return bool(sys.modules["tensorflow"].config.get_visible_devices("GPU"))


def _gpu_megabytes(index: int) -> float:
    """TensorFlow takes a limit in megabytes, but does not say how many a GPU has."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    name = visible.split(",")[index] if visible else index
    query = [
        "nvidia-smi",
        f"--id={name}",
        "--query-gpu=memory.total",
        "--format=csv,noheader,nounits",
    ]
    try:
        return float(subprocess.run(query, capture_output=True, check=True, text=True).stdout)
    except (OSError, subprocess.CalledProcessError, ValueError) as error:
        raise InputError(f"--gpu_memory_fraction needs nvidia-smi to work: {error}") from error


def device_name() -> str:
    import tensorflow as tf

    gpus = tf.config.get_visible_devices("GPU")
    if not gpus:
        return f"CPU ({usable_cores()} cores)" if usable_cores() > 1 else "CPU (1 core)"
    return f"GPU ({tf.config.experimental.get_device_details(gpus[0]).get('device_name', '?')})"
