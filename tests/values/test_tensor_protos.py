import enum
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra import numpy as arrays

import oracle
import tinytf as tf
from tinytf import protos

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
CODES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
shapes = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=5)
dtypes = st.builds(
    np.dtype.newbyteorder, st.sampled_from(CODES).map(np.dtype), st.sampled_from("<>")
)
numbers = arrays.arrays(dtypes, shapes)
layouts = st.sampled_from([np.asarray, np.transpose, lambda x: np.atleast_1d(x)[::-2]])
python_scalars = st.sampled_from(
    [
        *(
            st.booleans(),
            st.integers(-(2**40), 2**40),
            st.floats(width=64),
            st.binary(max_size=200),
        ),
        *(st.one_of(st.booleans(), st.integers(-9, 9), st.floats(-9, 9)), st.text(max_size=3)),
    ]
)


def wire(proto):
    return proto.SerializeToString(deterministic=True)


def round_trip(*arguments, **keywords):
    return tf.make_ndarray(tf.make_tensor_proto(*arguments, **keywords))


@pytest.fixture(scope="module")
def tensorflow():
    pytest.importorskip("tensorflow")
    return oracle.tensorflow()


@seeded
@given(numbers, layouts)
def test_arrays_round_trip(array, layout):
    array = layout(array)
    result = round_trip(array)
    assert (result.shape, result.dtype) == (array.shape, array.dtype.newbyteorder("="))
    np.testing.assert_array_equal(result, array)
    assert result.flags.writeable and not np.shares_memory(result, array)


@seeded
@given(numbers, layouts, st.booleans())
def test_arrays_have_tensorflows_bytes(tensorflow, array, layout, is_padded):
    array = layout(array)
    # TensorFlow's lists pass through Python floats, which changes the payload of a NaN.
    array = np.nan_to_num(array) if array.dtype.kind in "fc" else array
    shape = [array.size + 2] if is_padded else None
    ours, theirs = (m.make_tensor_proto(array, shape=shape) for m in (tf, tensorflow))
    assert wire(ours) == wire(theirs)
    np.testing.assert_array_equal(tf.make_ndarray(theirs), tensorflow.make_ndarray(theirs))


@pytest.mark.filterwarnings("ignore:.*encountered in cast")
@seeded
@given(python_scalars.flatmap(lambda item: st.lists(st.tuples(item, item), max_size=3)))
def test_lists_have_tensorflows_bytes(tensorflow, rows):
    assert wire(tf.make_tensor_proto(rows)) == wire(tensorflow.make_tensor_proto(rows))


@seeded
@given(st.integers(0, 0x7BFE), st.sampled_from([-1, 0, 1]))
def test_float16_is_rounded_once(bits, side):
    low, high = np.array([bits, bits + 1], "u2").view("f2").astype(float)
    value = float((low + high) / 2 * (1 + side * 2.0**-40))
    assert round_trip(value, tf.float16) == np.float64(value).astype("f2")


class Level(enum.IntEnum):
    HIGH = 2


def case_id(value):
    # numpy 1 prints a scalar without its type.
    if isinstance(value, list):
        value = [f"{v.dtype.char}{v}" if isinstance(v, np.generic) else v for v in value]
    return "".join(filter(str.isalnum, ascii(value)))[:24]


@pytest.mark.parametrize(
    ("values", "dtype", "shape"),
    [
        ([np.float16(1), np.float16(2)], None, None),
        ([np.float64(1), 2], None, None),
        ([np.int8(1), np.uint8(2)], None, None),
        ([np.int64(1), True], None, None),
        ([np.float32(1), 1j], None, None),
        ([np.str_("é"), "b"], None, None),
        ([np.array(1.5), np.array(2.5)], None, None),
        ([Level.HIGH, 1], None, None),
        ([Fraction(1, 4)], "float32", None),
        ([2**63], None, None),
        ([2**70], "float64", None),
        (bytearray(b"ab"), None, None),
        (np.array([b"a\0b", b""]), None, [3]),
        (np.array([1.9, -1.9]), "int32", None),
        (np.array([0, 5]), "bool", None),
        (np.zeros((2, 0), "U1"), None, None),
        (np.array([(1,), (-2,)], [("qint16", "i2")]), None, None),
        ((7,), "quint8", [3]),
        ([0.1, 1e30], "bfloat16", [3]),
        (1, None, [0, 2]),
        ([], "string", [2]),
        ([1, 2], "int32_ref", None),
        ([1.5], "resource", None),
        (1, None, [None]),
        (1, None, [-1]),
        ({1, 2}, None, None),
    ],
    ids=case_id,
)
def test_unusual_values(like_tensorflow, values, dtype, shape):
    like_tensorflow(lambda tf: wire(tf.make_tensor_proto(values, dtype, shape)).hex())


def test_values_that_tensorflow_turns_down():
    assert round_trip([tf.Dimension(2), 3]).tolist() == [2, 3]
    assert round_trip([range(2), np.arange(2)]).dtype == np.int32
    assert round_trip([np.ones(2, "u1")] * 3).dtype == np.uint8
    assert round_trip([1, 2**63 + 1]).tolist() == [1, 2**63 + 1]
    assert round_trip([np.True_], tf.bool).tolist() == [True]
    assert round_trip(["é", b"\xff"], tf.string).tolist() == ["é".encode(), b"\xff"]


@pytest.mark.parametrize(
    ("values", "dtype", "error", "message"),
    [
        ([[1, 2], [3, 4.5]], tf.int64, TypeError, r"int64.*4\.5.*'float'.*\[1\]\[1\]"),
        ([[1.0], [None]], None, TypeError, r"None.*\[1\]\[0\]"),
        ([3, 4], tf.quint8, TypeError, r"\[\(1,\), \(2,\)\]"),
        ([(3,), (4.0,)], tf.quint8, TypeError, r"quint8.*\[1\]"),
        ([0, 256], tf.uint8, ValueError, r"256 at \[1\].*uint8"),
        ([(-129,)], tf.qint8, ValueError, "qint8"),
        (-1, tf.uint64, ValueError, "uint64"),
        ([10**5000], None, ValueError, "bits"),
        (np.array([[0, 2**31]]), tf.int32, ValueError, r"\[0\]\[1\].*int32"),
        (np.array([np.nan]), tf.int32, ValueError, "nan"),
        (np.array([1j]), tf.float32, TypeError, "complex"),
        (np.array(["2020"], "M8[Y]"), None, TypeError, "datetime64"),
        ([[1, 2], [3]], None, ValueError, r"ragged.*\[1\]"),
        ([1, [2]], None, ValueError, r"ragged.*\[1\]"),
        ([np.ones(2), np.ones(3)], None, ValueError, "ragged"),
        (["\ud800"], None, ValueError, "UTF-8"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_refusals_name_the_value(values, dtype, error, message):
    for build in (tf.make_tensor_proto, tf.constant):
        with pytest.raises(error, match=message):
            build(values, dtype)


def test_a_list_that_contains_itself():
    for loop in ([], [np.float32(1)]):
        loop.append(loop)
        with pytest.raises(ValueError, match="themselves"):
            tf.make_tensor_proto(loop)


def test_shape_arguments():
    assert round_trip([3], shape=[2, 2], allow_broadcast=True).tolist() == [[3, 3], [3, 3]]
    assert round_trip([1, 2], shape=tf.TensorShape([2, 1]), allow_broadcast=True).shape == (2, 1)
    for flag in ("verify_shape", "allow_broadcast"):
        with pytest.raises(ValueError, match=r"\(3,\).*\(2,\)") as caught:
            tf.make_tensor_proto([1, 2], shape=[3], **{flag: True})
        assert isinstance(caught.value, TypeError)


@pytest.mark.parametrize(
    "make",
    [
        lambda: [[0.0] * 2**15] * 2**15,
        lambda: [b"x" * 2**20] * 2**11,
        lambda: [np.zeros(2**18, "f4")] * 2**11,
        lambda: np.broadcast_to(np.float16(0), [2**40]),
        lambda: range(2**40),
    ],
)
def test_two_gigabytes_are_refused(make):
    with pytest.raises(ValueError, match="2 GB"):
        tf.make_tensor_proto(make())


def message(dtype, shape, **fields):
    shape = tf.TensorShape(shape).as_proto()
    return protos.TensorProto(dtype=dtype.as_datatype_enum, tensor_shape=shape, **fields)


def test_encodings_that_other_writers_use():
    packed = message(tf.string, [2], tensor_content=b"\x01\x02abc")
    assert tf.make_ndarray(packed).tolist() == [b"a", b"bc"]
    assert tf.make_ndarray(message(tf.bool, [2], tensor_content=b"\0\1")).tolist() == [False, True]
    assert tf.make_ndarray(message(tf.int64, [99], int64_val=range(99))).tolist() == [*range(99)]
    assert tf.make_ndarray(message(tf.float64, [99])).tolist() == [0.0] * 99
    assert round_trip([(1,)] * 99, tf.qint8).dtype == round_trip((1,), tf.qint8).dtype


@pytest.mark.parametrize(
    "build",
    [
        lambda: message(tf.float32, [100], tensor_content=b"short"),
        lambda: message(tf.int32, [1], int_val=[1, 2]),
        lambda: message(tf.int32, [None], int_val=[1]),
        lambda: message(tf.string, [2**40], tensor_content=b"\1a"),
    ],
)
def test_broken_messages(build):
    with pytest.raises(ValueError):
        tf.make_ndarray(build())


def test_constants_export_as_they_were_written(like_tensorflow):
    def compute(tf):
        values = [(0.5, [3]), ([1, 2], [3]), ([1.0, 1.0], None), ([True, False], None), ("s", [2])]
        tensors = [tf.constant(value, shape=shape) for value, shape in values]
        stored = [wire(tensor.op.get_attr("value")).hex() for tensor in tensors]
        return stored, oracle.run(tf, tensors)

    like_tensorflow(compute)


def test_a_huge_repeated_constant_stays_small(fresh_graph):
    assert tf.constant(1.0, shape=[2**20, 2**20]).shape == [2**20, 2**20]
    assert fresh_graph.as_graph_def().ByteSize() < 200


def test_a_proto_is_a_value():
    proto = tf.make_tensor_proto([1, 2], shape=[3])
    tensors = [tf.constant(proto), tf.raw_ops.Const(value=proto, dtype=tf.int32)]
    assert [value.tolist() for value in oracle.run(tf, tensors)] == [[1, 2, 2]] * 2


def test_an_ops_default_dtype_does_not_narrow_an_array():
    total = tf.raw_ops.Fill(dims=np.array([2]), value=1.0)
    assert total.op.inputs[0].dtype is tf.int64


def test_static_values(like_tensorflow):
    def compute(tf):
        x, known = tf.placeholder(tf.int32, [2, 3]), tf.constant([4, 5])
        tensors = [x, known + 1, tf.shape(x), tf.size(x), tf.rank(x), tf.cast(known, tf.float32)]
        tensors += [tf.concat([known, known], 0), tf.unstack(known)[1], tf.identity("text")]
        tensors += [tf.range(1000), tf.fill([600], 2), tf.constant(3, shape=[5000]), "plain"]
        partial = tf.get_static_value(tf.stack([x[0, 0], 7]), partial=True)
        values = [tf.get_static_value(tensor) for tensor in tensors]
        return values, partial[0], int(partial[1]), known.graph.is_feedable(known)

    like_tensorflow(compute)


@pytest.mark.parametrize("values", [[1.5, 2], ["a", b"b"], [[1], ["x"]], [2**80], [np.ones(1), 1]])
def test_no_reference_leaks(values):
    def counts():
        for _ in range(20):
            try:
                tf.make_tensor_proto(values)
            except (TypeError, ValueError):
                continue
        return sys.getrefcount(values), sys.getrefcount(values[0])

    assert counts() == counts()


def test_messages_pickle_with_their_nested_classes():
    values = [protos.TensorShapeProto.Dim(size=3), tf.GraphDef(node=[{"name": "n"}]), tf.NodeDef]
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert pickle.loads(pickle.dumps(values, protocol)) == values
    assert protos.DataType.Name(protos.DT_FLOAT) == "DT_FLOAT"


def test_a_proto_fits_in_serving_requests_and_in_our_own_messages():
    predict = pytest.importorskip("tensorflow_serving.apis.predict_pb2")
    proto, request, node = tf.make_tensor_proto([1, 2]), predict.PredictRequest(), tf.NodeDef()
    request.inputs["x"].CopyFrom(proto)
    node.attr["value"].tensor.CopyFrom(proto)
    for copy in (request.inputs["x"], node.attr["value"].tensor, tf.AttrValue(tensor=proto).tensor):
        assert tf.make_ndarray(copy).tolist() == [1, 2]


def test_constants_need_no_protobuf():
    program = (
        "import sys, tinytf as tf\n"
        "with tf.colocate_with(tf.constant([1, 2], shape=[4])): x = tf.constant(1.0, shape=[2])\n"
        "tf.Session().run(x), tf.get_static_value(x)\n"
        "sys.exit('google.protobuf' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0
