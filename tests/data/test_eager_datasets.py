"""Datasets as TensorFlow 2 programs use them."""

import numpy as np
import pytest

import tinytf

PIPELINES = """
D.range(7).window(3).flat_map(lambda w: w.batch(3))
D.range(7).window(3, 2, drop_remainder=True).flat_map(lambda w: w.batch(3))
D.range(9).window(2, 4, 2).flat_map(lambda w: w.batch(9))
D.range(9).window(2, 5).flat_map(lambda w: w.map(lambda x: x * 2).batch(9))
D.zip(D.range(4), D.range(4, 8)).window(2).flat_map(lambda x, y: D.zip(x, y).batch(2))
D.from_tensor_slices({'a': [1, 2, 3]}).window(2).flat_map(lambda w: D.zip(w).batch(2))
D.range(5).window(2).map(lambda w: w.reduce(np.int64(0), lambda total, x: total + x))
D.range(5).window(2).map(lambda w: w.batch(2)).flat_map(lambda w: w)
D.range(4).scan(np.int64(1), lambda state, x: (state + x, {'before': state}))
D.range(3).scan(tf.zeros([0], tf.int64), lambda s, x: (tf.concat([s, [x]], 0), s))
D.from_tensor_slices([3, 1, 3, 2, 1]).unique()
D.counter(5, -2).take(3).enumerate(1)
D.range(6).group_by_window(lambda x: x % 2, lambda key, w: w.batch(2), 2)
D.range(1, 6).map(tf.range).bucket_by_sequence_length(tf.size, [3], [2, 2])
D.from_tensor_slices(['1', 'x', '2']).map(tf.strings.to_number).ignore_errors()
D.from_tensor_slices([D.range(2), D.range(5, 7)]).flat_map(lambda d: d)
D.range(3).with_options(tf.data.Options())
D.from_tensor_slices(rows)
D.from_tensor_slices(rows).batch(2)
D.from_tensor_slices(rows).batch(2).map(lambda batch: (batch * 2, batch.to_tensor()))
D.from_tensor_slices(rows[1:]).batch(1).batch(2)
D.from_tensor_slices(tf.stack([rows, rows[:1]])).batch(2).unbatch().unbatch()
D.from_tensor_slices(['a b', '', 'c']).batch(2).map(tf.strings.split)
D.from_tensor_slices(['a b', '', 'c']).map(tf.strings.split).ragged_batch(2)
D.range(3).map(lambda n: (n, tf.ones([2, n], tf.int32), tf.ones([n, 2]))).ragged_batch(2)
D.from_tensor_slices(tf.sparse.from_dense([[0, 1], [2, 0]])).batch(2).map(tf.sparse.to_dense)
D.from_generator(lambda: [rows], output_signature=tf.RaggedTensorSpec([3, None], tf.int32))
D.range(7).batch(2, True).skip(1).repeat(2).shard(3, 1).prefetch(1).cache()
D.range(7).batch(2).concatenate(D.range(2).batch(1)).take(9)
D.range(6).batch(2, True).unbatch()
D.range(3).filter(lambda x: x != 1)
D.zip(D.range(2).repeat(), D.range(3))
"""


@pytest.mark.parametrize("pipeline", PIPELINES.strip().splitlines())
def test_pipeline(like_tensorflow2, pipeline):
    def compute(tf):
        rows = tf.ragged.constant([[1, 2], [], [3]])
        dataset = eval(pipeline, {"D": tf.data.Dataset, "tf": tf, "np": np, "rows": rows})
        kinds = [type(spec).__name__ for spec in tf.nest.flatten(dataset.element_spec)]
        return list(dataset), dataset.cardinality(), kinds

    like_tensorflow2(compute)


def test_lengths(like_tensorflow2):
    def compute(tf):
        seven = tf.data.Dataset.range(7)
        known = [seven.window(3, 2, 2, drops) for drops in (True, False)]
        known += [seven.take(0), seven.skip(-1), seven.repeat().take(9), seven.repeat(0)]
        known += [seven.shuffle(seven.cardinality()), tf.data.Dataset.range(9, 0, -4)]
        return [*map(len, known)], seven.repeat().batch(2).cardinality(), bool(seven.take(0))

    like_tensorflow2(compute)


def test_a_length_that_is_not_known_is_refused(tf2):
    numbers = tf2.data.Dataset.range(3)
    with pytest.raises(TypeError, match="infinite"):
        len(numbers.repeat())
    with pytest.raises(TypeError, match="unknown"):
        len(numbers.filter(lambda x: x > 0))


def test_reductions_and_numpy_values(like_tensorflow2):
    def compute(tf):
        numbers = tf.data.Dataset.range(4)
        pair = numbers.reduce((0, np.int64(0)), lambda s, x: (s[0] + 1, s[1] + x))
        words = tf.data.Dataset.from_tensor_slices({"w": ["a", "b"]}).as_numpy_iterator()
        return pair, numbers.batch(4).get_single_element(), words.next(), list(words)

    like_tensorflow2(compute)


@pytest.mark.parametrize("count", [0, 2])
def test_a_single_element_must_be_single(tf2, count):
    with pytest.raises(tf2.errors.InvalidArgumentError, match="one element"):
        tf2.data.Dataset.range(count).get_single_element()


def test_a_scan_keeps_the_dtype_of_its_state(tf2):
    with pytest.raises(TypeError, match="The state starts as"):
        tf2.data.Dataset.range(2).scan(0, lambda state, x: (x, x))


def test_windows_reductions_and_ragged_batches_in_a_graph():
    count = tinytf.placeholder(tinytf.int64, [])
    numbers = tinytf.data.Dataset.range(count)
    sums = numbers.window(2).flat_map(lambda window: window.batch(2)).map(tinytf.reduce_sum)
    largest = sums.reduce(np.int64(-1), tinytf.maximum)
    batch = numbers.map(tinytf.range).ragged_batch(9).get_single_element()
    with tinytf.Session() as session:
        assert [session.run(largest, {count: n}) for n in (0, 5)] == [-1, 5]
        assert session.run(batch, {count: 3}).to_list() == [[], [0], [0, 1]]
