"""Operations on int64 indices, in forms that stay on a GPU.

TensorFlow keeps most int32 tensors on the host, so each use of one costs a copy in both directions.
But some operations have no GPU kernel for int64 either. Those go through float64 here, which holds
every whole number up to 2**53. tests/training/test_gpu.py names any that would leave the GPU.
"""

import tensorflow as tf


def row_count(x: tf.Tensor) -> tf.Tensor:
    return tf.shape(x, tf.int64)[0]


def row_numbers(x: tf.Tensor) -> tf.Tensor:
    """0, 1, 2 and so on: one number for each row of x."""
    return tf.range(row_count(x))


def argsort(keys: tf.Tensor) -> tf.Tensor:
    """The order in which the keys ascend. Equal keys keep their order."""
    if keys.dtype.is_integer:
        keys = tf.cast(keys, tf.float64)
    return tf.cast(tf.argsort(keys, stable=True), tf.int64)


def places_in(order: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """(count,): where each number below `count` stands in `order`, or 0 if it is not there."""
    return tf.scatter_nd(order[:, None], row_numbers(order), [count])
