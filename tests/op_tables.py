"""Checks a table of op calls against TensorFlow: results, errors and static shapes."""

import numpy as np

from oracle import run_op


def ints(*values, dtype="int32"):
    return np.array(values, dtype)


def longs(*values):
    return np.array(values, "int64")


def scalar(value, dtype="int32"):
    return np.array(value, dtype)


def words(*shape):
    count = int(np.prod(shape))
    return np.array([b"w%d" % (index * 7 % 5) for index in range(count)], object).reshape(shape)


def named(cases):
    """Test ids that stay the same when another op's cases change."""
    ops = [op for op, _ in cases]
    return [f"{op}-{ops[:index].count(op)}" for index, op in enumerate(ops)]


def static_shapes(tf, op, arguments):
    """The outputs' shapes when floats, then integers too, are only partly known."""

    def shapes(float_shape, keeps_integers):
        def given(value):
            if isinstance(value, list) and value and isinstance(value[0], np.ndarray):
                return [given(array) for array in value]
            if not isinstance(value, np.ndarray):
                return value
            if value.dtype.kind not in "iu":
                return tf.placeholder(value.dtype, float_shape(list(value.shape)))
            return (
                tf.constant(value) if keeps_integers else tf.placeholder(value.dtype, value.shape)
            )

        outputs = getattr(tf.raw_ops, op)(**{key: given(item) for key, item in arguments.items()})
        return " ".join(str(output.shape) for output in tf.nest.flatten(outputs))

    return [
        shapes(lambda shape: shape and [None, *shape[1:]], True),
        shapes(lambda shape: None, True),
        shapes(lambda shape: shape, False),
    ]


def check_op(like_tensorflow, op, arguments):
    def compute(tf):
        return {**run_op(tf, op, **arguments), "partial": static_shapes(tf, op, arguments)}

    like_tensorflow(compute)
