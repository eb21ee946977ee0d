"""Starting TensorFlow: quietly, with the GPU memory and execution mode that the flags ask for."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pointer_tsp.config import Config
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.threads import usable_cores

# A graph that runs in order (see training/update.py) holds one of TensorFlow's threads for each
# loop or branch that it is inside, and hangs if there is none left.
THREADS_PER_CORE = 4

log = logging.getLogger(__name__)


@contextmanager
def _native_stderr_muted() -> Iterator[None]:
    """TensorFlow's C++ banners ignore every log setting, and go straight to the descriptor."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def start_tensorflow(config: Config, own_threads: bool = True) -> None:
    """Import TensorFlow and set it up. Call this before any module that imports it.

    Without `own_threads`, a host program's thread pools and graph optimisations are left alone.
    """
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "0" if config.log_level == "DEBUG" else "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # a fifth off the training step
    first = "tensorflow" not in sys.modules
    with _native_stderr_muted():
        import tensorflow as tf

        gpus = tf.config.list_physical_devices("GPU")
    if first and config.log_level != "DEBUG":  # a host program's own settings are left alone
        tf.get_logger().setLevel(logging.ERROR)
    # Leave the intra-op pool alone: XLA runs in it, so with one thread all decoding shares a core.
    if own_threads and config.strategy == "auto":
        with suppress(RuntimeError):  # too late, if a host program has already run an operation
            tf.config.threading.set_inter_op_parallelism_threads(THREADS_PER_CORE * usable_cores())
    if own_threads:  # this pass would merge sums that training/update.py keeps IN_PAIRS
        tf.config.optimizer.set_experimental_options({"arithmetic_optimization": False})
    if "debug" in config.given:
        tf.config.run_functions_eagerly(config.debug)
    try:
        for index, gpu in enumerate(gpus):
            if config.gpu_memory_fraction == 1:
                tf.config.experimental.set_memory_growth(gpu, True)
            else:
                limit = int(config.gpu_memory_fraction * _gpu_megabytes(index))
                tf.config.set_logical_device_configuration(
                    gpu, [tf.config.LogicalDeviceConfiguration(limit)]
                )
    except RuntimeError:
        if "gpu_memory_fraction" in config.given:
            log.warning("--gpu_memory_fraction has no effect: this process already uses the GPU")
    if gpus:  # TensorFloat-32 has too few digits for coordinates
        tf.config.experimental.enable_tensor_float_32_execution(False)
    elif "gpu_memory_fraction" in config.given:
        log.warning("--gpu_memory_fraction has no effect: there is no GPU")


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
