"""What must hold while a network runs on a GPU: full precision, and advice if memory runs out."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import tensorflow as tf

from pointer_tsp.support.errors import RunError
from pointer_tsp.support.threads import process_settings

# For each `full_precision` that is under way: whether TensorFloat-32 was on before the first.
_settings_to_restore: list[bool] = []


@contextmanager
def decoding(on_gpu: bool) -> Iterator[None]:
    """Around each use of a network by a TensorFlow engine."""
    advice = "while decoding: lower --width, or take fewer instances with --test_num"
    with full_precision() if on_gpu else nullcontext(), out_of_memory(advice):
        yield


@contextmanager
def full_precision() -> Iterator[None]:
    """Turn TensorFloat-32 off, which has too few digits for coordinates.

    The command line does that for good. But the setting is the whole process's, so a program that
    calls `load` gets its own back, once the last of its threads has left this block.
    """
    with process_settings:
        if _settings_to_restore:
            before = _settings_to_restore[0]
        else:
            before = tf.config.experimental.tensor_float_32_execution_enabled()
        _settings_to_restore.append(before)
        tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        with process_settings:
            _settings_to_restore.pop()
            if not _settings_to_restore:
                tf.config.experimental.enable_tensor_float_32_execution(before)


@contextmanager
def out_of_memory(advice: str) -> Iterator[None]:
    """Turn a failed allocation into one line, which ends with the advice.

    Where these blocks nest, the outermost advice is given. A training step also decodes, for
    example, but no flag of decoding would make it smaller.
    """
    try:
        yield
    except Exception as error:
        cause = error.__cause__ if isinstance(error, RunError) else error
        if not isinstance(cause, tf.errors.ResourceExhaustedError | MemoryError):
            raise
        raise RunError(f"out of memory {advice}") from cause
