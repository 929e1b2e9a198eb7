"""Ragged tensors in sessions, as Python values, and under specs."""

import numpy as np
import pytest

import tinytf as tf

ROWS = [[[1, 2], []], [], [[3]]]


def test_a_placeholder_is_fed_and_fetched_as_a_value():
    x = tf.ragged.placeholder(tf.int32, 2, [])
    with tf.Session() as session:
        for rows in (ROWS, [[[7]]]):
            feeds = {x: tf.ragged.constant_value(rows, np.int32)}
            got = session.run({"same": x, "sum": tf.reduce_sum(x * 2)}, feeds)
            assert got["same"].to_list() == rows
            assert got["sum"] == 2 * feeds[x].flat_values.sum()
        with pytest.raises(ValueError, match="constant_value"):
            session.run(x, {x: ROWS})


def test_rows_that_only_a_run_knows():
    text = tf.placeholder(tf.string, [None])
    words = tf.strings.split(text, result_type="RaggedTensor")
    marks = tf.fill([words.nrows(), 1], "<s>")
    padded = tf.concat([marks, words[:, :2]], 1).to_tensor("", shape=[None, 3])
    assert padded.shape.as_list() == [None, 3]
    with tf.Session() as session:
        got = session.run(padded, {text: ["a b c", ""]})
        assert got.tolist() == [[b"<s>", b"a", b"b"], [b"<s>", b"", b""]]
        assert session.run(padded, {text: []}).shape == (0, 3)


def test_python_forms(like_tensorflow2):
    def compute(tf):
        deep, words = tf.ragged.constant(ROWS), tf.strings.split(["a b", "c"])
        even = tf.ragged.constant([[1.0, 2.5], [3.0, 4.0]])
        texts = [repr(x) for x in (deep, words, even, tf.RaggedTensorSpec.from_value(deep))]
        rows = [row.to_list() for row in deep], list(words), list(words.numpy()), even.numpy()
        return texts, deep.to_list(), rows, words == "a", deep != deep, words == None  # noqa: E711

    like_tensorflow2(compute)


def test_specs(like_tensorflow2):
    def compute(tf):
        rows = tf.ragged.constant([[1], []])
        specs = [
            tf.RaggedTensorSpec([None, None], tf.int32),
            tf.RaggedTensorSpec([3, None], tf.int32),
            tf.RaggedTensorSpec(None, tf.int32, 2),
            tf.RaggedTensorSpec([2, None], tf.int32, row_splits_dtype=tf.int32),
        ]
        return [spec.is_compatible_with(rows) for spec in specs], specs[0] == specs[1]

    like_tensorflow2(compute)


def test_a_table_looks_up_ragged_keys(tf2):
    initializer = tf2.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2])
    table = tf2.lookup.StaticHashTable(initializer, -1)
    assert table.lookup(tf2.strings.split(["b x", "a"])).to_list() == [[2, -1], [1]]


def test_gradients_pass_through_rows(tf2):
    values = tf2.constant([1.0, 2.0, 3.0])
    with tf2.GradientTape() as tape:
        tape.watch(values)
        rows = tf2.RaggedTensor.from_row_lengths(values, [2, 1])
        loss = tf2.reduce_sum(tf2.reduce_mean(rows * [[2.0], [5.0]], 1))
    assert tf2.convert_to_tensor(tape.gradient(loss, values)).numpy().tolist() == [1, 1, 5]


def test_a_mask_flattens_as_it_does_for_dense_tensors(tf2):
    rows = tf2.ragged.constant([[1, 2], [3]])
    assert tf2.boolean_mask(rows, rows > 1).numpy().tolist() == [2, 3]
    assert tf2.boolean_mask(rows, [False, True]).to_list() == [[3]]


def test_an_index_cannot_reach_into_the_next_row(tf2):
    rows = tf2.ragged.constant([[1], [2, 3]])
    with pytest.raises(tf2.errors.InvalidArgumentError, match="outside its ragged row"):
        tf2.gather(rows, [[1], [0]], batch_dims=1)


def test_a_function_of_dense_tensors_names_the_way_out(tf2):
    with pytest.raises(ValueError, match="to_tensor"):
        tf2.sort(tf2.ragged.constant([[1], []]))
