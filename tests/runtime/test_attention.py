"""Attention becomes one kernel, in each spelling, and gives what its ops give."""

import numpy as np
import pytest

import tinytf as tf
from oracle import sample
from planning import is_the_same_on_any_threads, optimised


def placeholders(*shapes):
    """Only their last sizes are known."""
    ports = [tf.placeholder(tf.float32, [None] * (len(it) - 1) + [it[-1]]) for it in shapes]
    values = [sample(*shape, seed=seed) for seed, shape in enumerate(shapes)]
    return ports, dict(zip(ports, values, strict=True))


@pytest.mark.parametrize(
    "shapes",
    [
        [(2, 3, 5, 8), (2, 3, 7, 8), (2, 3, 7, 4), (2, 1, 1, 7)],
        [(3, 1, 64), (3, 90, 64), (3, 90, 64), (90,)],
        [(1, 301, 16), (1, 700, 16), (1, 700, 33), (301, 700)],
        [(2, 4, 5, 8), (2, 1, 6, 8), (1, 1, 6, 1), (5, 1)],
        [(1, 1, 3), (1, 1, 3), (2, 4, 2), (2, 6, 4)],
        [(2, 3, 4), (2, 0, 4), (2, 0, 5), (1,)],
        [(0, 3, 4), (0, 2, 4), (0, 2, 5), (1,)],
    ],
)
def test_batched_products_with_any_broadcast(shapes):
    (queries, keys, values, mask), feeds = placeholders(*shapes)
    result = tf.nn.softmax(mask + tf.matmul(queries, keys, transpose_b=True) / 3) @ values
    assert optimised(result, feeds) == ["_Attention"]
    assert is_the_same_on_any_threads([result], feeds)


def test_heads_are_read_where_they_lie():
    (queries, keys, values), feeds = placeholders((2, 5, 3, 8), (2, 6, 3, 8), (2, 6, 3, 4))
    scores = tf.transpose(queries, [0, 2, 1, 3]) @ tf.transpose(keys, [0, 2, 3, 1])
    result = tf.nn.softmax(0.25 * scores) @ tf.transpose(values, [0, 2, 1, 3])
    assert optimised(result, feeds) == ["_Attention"]


def test_the_einsums_of_keras():
    (queries, keys, values), feeds = placeholders((2, 5, 3, 8), (2, 6, 3, 8), (2, 6, 3, 4))
    shares = tf.nn.softmax(tf.einsum("aecd,abcd->acbe", keys, queries))
    result = tf.einsum("acbe,aecd->abcd", shares, values)
    assert optimised(result, feeds) == ["_Attention", "Transpose"]


def test_shares_that_are_fetched_stay():
    (queries, keys), feeds = placeholders((2, 5, 8), (2, 6, 8))
    shares = tf.nn.softmax(tf.matmul(queries, keys, transpose_b=True))
    assert "_Attention" not in optimised([shares, shares @ keys], feeds)


def test_sizes_that_do_not_fit_are_an_error():
    (queries, keys, values), feeds = placeholders((2, 5, 8), (2, 6, 8), (2, 7, 8))
    result = tf.nn.softmax(tf.matmul(queries, keys, transpose_b=True)) @ values
    with pytest.raises(tf.errors.InvalidArgumentError, match="size-incompatible"):
        tf.Session().run(result, feeds)
    feeds[values] = np.zeros((3, 6, 8))
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.Session().run(result, feeds)
