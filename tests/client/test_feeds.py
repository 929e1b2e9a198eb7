from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import tinytf as tf


def feed(value, dtype, shape=None):
    x = tf.placeholder(dtype, shape, name="tokens")
    return tf.Session().run(tf.identity(x), {x: value})


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        (np.arange(6.0).reshape(2, 3).T[::-1], tf.float32, [[2, 5], [1, 4], [0, 3]]),
        (np.array([1, 2], ">i4"), tf.int32, [1, 2]),
        (np.array([1.0, -2.0]), tf.int8, [1, -2]),
        ([0, 1], tf.bool, [False, True]),
        ([2**53 + 1, 1.0], tf.int64, [2**53 + 1, 1]),
        ([2**63 + 1, np.int64(1)], tf.uint64, [2**63 + 1, 1]),
        ([Decimal("2.0"), Fraction(6, 2)], tf.int32, [2, 3]),
        ([Decimal("0.5")], tf.float32, [0.5]),
        (np.ma.array([1, 2]), tf.int32, [1, 2]),
        (range(2), tf.uint8, [0, 1]),
        ([np.inf], tf.float16, [np.inf]),
        (np.array(["grün"]), tf.string, ["grün".encode()]),
        ([b"a\0"], tf.string, [b"a\0"]),
        (np.zeros((0, 2)), tf.string, []),
    ],
)
def test_values_that_fit_are_converted(value, dtype, expected):
    assert feed(value, dtype).tolist() == expected


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        ([0.5], tf.int32),
        (np.array([2**40]), tf.int32),
        (2**70, tf.int64),
        (-1, tf.uint8),
        ([np.nan], tf.int32),
        ([1.0, None], tf.float32),
        (None, tf.float32),
        ([Decimal("1.5")], tf.int32),
        (Fraction(3, 2), tf.int64),
        ([2**53 + 1, 0.5], tf.int64),
        ([10**40], tf.float32),
        (np.ma.array([1.0, 2.0], mask=[False, True]), tf.float32),
        (np.ma.array([1.0, 2.0], mask=[False, True]), tf.float64),
        (np.array([(1, 2.5)], "i4,f4"), tf.float32),
        ("False", tf.bool),
        ("\ud800", tf.string),
        (1e6, tf.float16),
        ([1j], tf.float32),
        (["a"], tf.float32),
        ([[1], [2, 3]], tf.int32),
        ([3], tf.string),
        ({"a": 1}, tf.float32),
    ],
)
def test_values_that_would_change_are_refused_by_name(value, dtype):
    with pytest.raises((TypeError, ValueError), match="tokens"):
        feed(value, dtype)


def test_a_remembered_call_still_checks_shapes():
    x, session = tf.placeholder(tf.float32, [None, 2], "x"), tf.Session()
    session.run(x, {x: np.zeros((1, 2), "float32")})
    with pytest.raises(ValueError, match=r"\(1, 3\).*'x:0'.*\(None, 2\)"):
        session.run(x, {x: np.zeros((1, 3), "float32")})


def test_constants_and_inner_tensors_can_be_fed():
    sizes = tf.constant([2, 2])
    filled = tf.fill(sizes, 1.0)
    total, session = tf.reduce_sum(filled), tf.Session()
    assert session.run(total) == 4
    assert session.run(total, {sizes: [3, 5]}) == 15
    assert session.run(total, {filled: [[1, 2], [3, 4]]}) == 10


def test_nested_and_sparse_keys():
    a, b, sparse = (
        tf.placeholder(tf.int32),
        tf.placeholder(tf.int32),
        tf.sparse_placeholder(tf.int32),
    )
    feeds = {(a, (b,)): (1, (2,)), sparse: tf.SparseTensorValue([[0]], [4], [1])}
    assert tf.Session().run(a + b + sparse.values, feeds).tolist() == [7]


def test_a_missing_feed_names_the_placeholder():
    x = tf.placeholder(tf.float32, [2], "pixels")
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"feed.*'pixels'") as caught:
        tf.Session().run(x + 1)
    assert caught.value.op is x.op


@pytest.mark.parametrize(
    ("dtype", "value"),
    [("bool", [0, 255]), ("bool", 3), ("int32", 2**40), ("int64", 2**70), ("float32", {1})],
)
def test_odd_values_end_as_in_tensorflow(like_tensorflow, dtype, value):
    def compute(tf):
        x = tf.placeholder(dtype)
        return tf.Session().run(tf.identity(x), {x: value})

    like_tensorflow(compute)


@pytest.mark.parametrize("value", [np.eye(3), None, ([[0]], [1])])
def test_a_wrong_sparse_feed_names_the_placeholder(value):
    x = tf.sparse_placeholder(tf.float32, name="edges")
    with pytest.raises((TypeError, ValueError), match=r"edges.*SparseTensorValue"):
        tf.Session().run(x, {x: value})


def test_a_variable_as_a_feed_is_called_symbolic():
    with pytest.raises(TypeError, match=r"symbolic.*tokens"):
        feed(tf.Variable(1.0), tf.float32)


def test_an_array_in_place_of_the_feed_dict():
    x = tf.placeholder(tf.float32)
    with pytest.raises(TypeError, match="feed_dict must map"):
        tf.Session().run(x, np.ones(3))


def test_a_fed_shape_reaches_zeros():
    size = tf.constant([2])
    assert tf.Session().run(tf.zeros(size * 2), {size: [3]}).shape == (6,)
