"""Checks a table of op calls against TensorFlow: results, errors and static shapes."""

import contextlib

import numpy as np

import tinytf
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


def spoiled(array):
    """Versions of an input with another shape, or with extreme integers."""
    flat = np.resize(array, 3) if array.size else np.zeros(3, array.dtype)
    yield from [
        flat[0, ...],
        flat[:0],
        flat,
        array[None],
        flat[:0].reshape(0, 2),
        flat[:0].reshape(2, 0),
    ]
    if array.ndim:
        yield from [array[:0], array[..., :0], array[1:], array[..., 1:]]
    if array.dtype.kind == "i" and array.size:
        # An extreme of 32 bits could ask for gigabytes that are really there.
        for extreme in [0, -1, -2, 11, *([-(2**63), 2**63 - 1] if array.itemsize == 8 else [])]:
            for position in [0, -1]:
                changed = array.copy()
                changed.flat[position] = extreme
                yield changed


def check_bad_inputs(op, arguments):
    """Whatever is fed to one input, the op gives a result or an ordinary error."""
    feeds = {}

    def fed(value):
        if isinstance(value, list) and value and isinstance(value[0], np.ndarray):
            return [fed(array) for array in value]
        if not isinstance(value, np.ndarray):
            return value
        placeholder = tinytf.placeholder(value.dtype)
        feeds[placeholder] = value
        return placeholder

    outputs = getattr(tinytf.raw_ops, op)(**{key: fed(item) for key, item in arguments.items()})
    errors = tinytf.errors
    expected = (
        errors.InvalidArgumentError,
        errors.ResourceExhaustedError,
        errors.UnimplementedError,
    )
    with tinytf.Session() as session:
        for placeholder, array in feeds.items():
            for version in spoiled(array):
                with contextlib.suppress(*expected):
                    session.run(outputs, {**feeds, placeholder: version})


def first_of_each(cases):
    return list(dict(reversed(cases)).items())


def check_op(like_tensorflow, op, arguments):
    def compute(tf):
        return {**run_op(tf, op, **arguments), "partial": static_shapes(tf, op, arguments)}

    like_tensorflow(compute)
