"""A fed array gives the same results wherever and however its elements lie in memory."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import tinytf as tf

NAMES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
DTYPES = [*map(np.dtype, [*NAMES.split(), "complex64", "complex128", ml_dtypes.bfloat16])]
VIEWS = [
    lambda array: array,
    lambda array: array.T,
    lambda array: array[::-1],
    lambda array: array[1:, ::2],
    lambda array: array[:0],
    lambda array: np.broadcast_to(array[:1], array.shape),
]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    offset=st.integers(0, 16),
    swaps=st.booleans(),
    view=st.sampled_from(VIEWS),
    # Below and above the size from which an array is borrowed.
    rows=st.sampled_from([3, 700]),
)
def test_any_offset_stride_and_byte_order(dtype, offset, swaps, view, rows):
    numbers = np.random.RandomState(rows).randint(0, 2 if dtype.kind == "b" else 99, (rows, 6))
    values = (numbers * (1 + 2j) if dtype.kind == "c" else numbers).astype(dtype)
    stored = values.astype(dtype.newbyteorder()) if swaps and dtype.kind != "V" else values
    laid_out = np.frombuffer(bytes(offset) + stored.tobytes(), stored.dtype, offset=offset)
    fed, expected = view(laid_out.reshape(rows, 6)), view(values)
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.as_dtype(dtype), [None, None])
        same = [x, tf.transpose(tf.transpose(x)), tf.concat([x[:1], x[1:]], 0), tf.constant(fed)]
        for result in session.run(same, {x: fed}):
            assert result.dtype == dtype and result.tobytes() == expected.tobytes()
        widened = session.run(tf.cast(x, tf.complex128), {x: fed})
    assert widened.tolist() == expected.astype(complex).tolist()
    assert tf.make_ndarray(tf.make_tensor_proto(fed)).tobytes() == expected.tobytes()


@pytest.mark.parametrize("offset", range(17))
def test_complex_arithmetic_at_any_offset(offset):
    fed = np.frombuffer(
        bytes(offset) + np.full(999, 3 + 4j, "complex64").tobytes(), "complex64", offset=offset
    )
    x = tf.placeholder(tf.complex64)
    assert tf.Session().run(tf.abs(x), {x: fed}).tolist() == [5] * 999


@pytest.mark.parametrize("dtype", ["S3", ">U3", "<U3", object])
@pytest.mark.parametrize("view", VIEWS)
def test_strings_in_any_layout(dtype, view):
    words, x = np.arange(12).reshape(3, 4).astype("S3"), tf.placeholder(tf.string)
    fed = view(words.astype(dtype))
    assert tf.Session().run(tf.identity(x), {x: fed}).tolist() == view(words).tolist()


def test_a_stored_list_does_not_follow_its_feed():
    x, ops = tf.placeholder(tf.float32, [2, 2048]), tf.raw_ops
    handle = ops.VarHandleOp(dtype=tf.variant, shape=[])
    rows = ops.TensorListFromTensor(tensor=x, element_shape=[2048])
    stored = ops.ReadVariableOp(resource=handle, dtype=tf.variant)
    stacked = ops.TensorListStack(input_handle=stored, element_shape=[2048], element_dtype=x.dtype)
    fed = np.ones((2, 2048), "float32")
    with tf.Session() as session:
        session.run(ops.AssignVariableOp(resource=handle, value=rows), {x: fed})
        fed[:] = 7
        np.testing.assert_array_equal(session.run(stacked), 1)
