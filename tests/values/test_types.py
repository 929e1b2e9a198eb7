import copy
import multiprocessing
import operator
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import tinytf as tf

NAMES = [
    *("float16", "float32", "float64", "bfloat16", "complex64", "complex128", "bool", "string"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("qint8", "qint16", "qint32", "quint8", "quint16", "resource", "variant"),
]
SHAPES = [None, [], [5], [None], [5, None], [None, 7], [5, 7], [5, 0, 1]]


def shown(value):
    """A repr that numpy 1 and 2 agree on."""
    if isinstance(value, np.generic):
        return f"{value.dtype}({value.item()})"
    return repr(value).replace("numpy.bool_", "numpy.bool")


def outcome(function, *arguments):
    try:
        return shown(function(*arguments))
    except Exception as error:
        return next(c.__name__ for c in type(error).__mro__ if c.__module__ == "builtins")


@pytest.fixture
def v2_shapes():
    tf.enable_v2_tensorshape()
    yield
    tf.disable_v2_tensorshape()


@pytest.mark.parametrize("name", NAMES)
def test_dtype_properties(like_tensorflow, name):
    fields = "name as_datatype_enum base_dtype real_dtype size min max"
    flags = "bool complex floating integer numeric numpy_compatible quantized unsigned"
    wanted = fields.split() + [f"is_{flag}" for flag in flags.split()]
    if tf.as_dtype(name).size:
        wanted += ["as_numpy_dtype", "limits"]

    def compute(tf):
        both = tf.as_dtype(name), tf.as_dtype(f"{name}_ref")
        return [" ".join(outcome(getattr, dtype, field) for field in wanted) for dtype in both]

    like_tensorflow(compute)


def test_what_as_dtype_takes(like_tensorflow):
    import ml_dtypes

    values = [float, bool, object, int, str, "float", "double_ref", 103, 0.5, [], "f4", np.intc]
    values += [np.longlong, np.str_, np.bytes_, np.dtype(">i2"), np.zeros(2, "u1"), np.float16(0.5)]
    values += [np.dtype([("quint8", "u1")]), np.dtype("M8[s]"), ml_dtypes.bfloat16, np.longdouble]
    like_tensorflow(lambda tf: [outcome(tf.as_dtype, value) for value in values])


def test_dtype_is_one_immutable_object():
    assert tf.DType(3) is tf.as_dtype(np.int32) is tf.int32
    assert {tf.int32: "found"}[tf.as_dtype("int32")] == "found"
    with pytest.raises(AttributeError):
        tf.int32.name = "other"


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "floordiv", "truediv", "mod", "eq", "ne", "lt", "le", "gt", "ge"]
)
def test_dimension_operators(like_tensorflow, name):
    def compute(tf):
        sizes = [tf.Dimension(size) for size in (None, 0, 9)]
        others, function = [*sizes, 4, None, -1, 2.0, "x"], getattr(operator, name)
        forward = [outcome(function, size, other) for size in sizes for other in others]
        return " ".join(forward + [outcome(function, 20, size) for size in sizes])

    like_tensorflow(compute)


@pytest.mark.parametrize(
    "method",
    [
        *("merge_with", "concatenate", "is_compatible_with", "assert_same_rank", "is_subtype_of"),
        *("most_specific_compatible_shape", "__eq__", "__radd__"),
    ],
)
def test_shape_pairs(like_tensorflow, method):
    def compute(tf):
        shapes = [tf.TensorShape(dims) for dims in SHAPES]
        return [outcome(lambda: str(getattr(a, method)(b))) for a in shapes for b in shapes]  # noqa: B023

    like_tensorflow(lambda tf: " ".join(compute(tf)))


def test_shape_indexing(like_tensorflow):
    keys = [0, -1, 2, slice(1, None), slice(None, 2), slice(1, 3), slice(-2, 1), slice(0, 2, 1)]

    def compute(tf):
        shapes = [tf.TensorShape(dims) for dims in SHAPES]
        return [" ".join(outcome(shape.__getitem__, key) for key in keys) for shape in shapes]

    like_tensorflow(compute)


def test_v2_shapes_give_plain_ints(v2_shapes):
    shape = tf.placeholder(tf.float32, [None, 3]).shape
    assert (shape[0], shape[1], list(shape)) == (None, 3, [None, 3])
    assert (repr(shape), str(shape)) == ("TensorShape([None, 3])", "(None, 3)")
    assert tf.dimension_at_index(shape, 1).value == tf.dimension_value(shape[1]) == 3
    tf.disable_v2_behavior()
    assert isinstance(shape[1], tf.Dimension)


def reducibles():
    sizes = [tf.Dimension(None), tf.Dimension(4)]
    return [*map(tf.as_dtype, [*NAMES, "int32_ref"]), *map(tf.TensorShape, SHAPES), *sizes]


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_pickle_protocol(protocol):
    assert repr(pickle.loads(pickle.dumps(reducibles(), protocol))) == repr(reducibles())


def test_copies():
    for clone in (copy.copy, copy.deepcopy):
        assert repr([*map(clone, reducibles())]) == repr(reducibles())
        assert clone(tf.qint8) is tf.qint8


def test_a_spawned_process_gets_and_returns_them():
    values = [*reducibles(), tf.DeviceSpec(job="w"), tf.TensorShape([2, None]).as_proto()]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        returned = pool.submit(copy.copy, values).result(60)
    assert repr(returned) == repr(values)
    assert returned[1] is tf.float32
