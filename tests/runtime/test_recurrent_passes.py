"""The passes that turn a recurrent loop into a scan."""

import numpy as np
import pytest

import tinytf as tf
from oracle import sample
from planning import fed, is_the_same_on_any_threads, optimised


def test_a_simple_rnn_is_a_hoisted_projection_and_one_scan():
    (x, feeds), ops = fed(5, 2, 3, declared=[None, 2, 3]), tf.raw_ops
    steps = ops.TensorListFromTensor(tensor=x, element_shape=[2, 3])

    def cell(i, h):
        item = ops.TensorListGetItem(
            input_handle=steps, index=i, element_shape=[2, 3], element_dtype=tf.float32
        )
        return i + 1, tf.tanh(item @ sample(3, 4) + h @ sample(4, 4))

    _, y = tf.while_loop(lambda i, _: i < 5, cell, (0, tf.zeros([2, 4])))
    assert optimised(y, feeds)[:2] == ["_FusedDense", "_GatedScan"]


@pytest.mark.parametrize(
    ("rows", "state_rows", "units"), [(1, 1, 128), (3, 3, 70), (1, 4, 5), (2, 1, 1), (0, 0, 8)]
)
def test_a_recurrent_cell_is_one_kernel(rows, state_rows, units):
    x, feeds = fed(rows, 4 * units)
    (h, h_feed), (c, c_feed) = fed(state_rows, units), fed(state_rows, units, seed=1)

    def cell(step, h, c):
        i, j, f, o = tf.split(x + h @ (sample(units, 4 * units) / 8) + sample(4 * units), 4, 1)
        c = c * tf.sigmoid(f + 1.0) + tf.sigmoid(i) * tf.tanh(j)
        return step + 1, tf.tanh(c) * tf.sigmoid(o) * sample(units), c

    ops = optimised(
        tf.while_loop(lambda step, *_: step < 3, cell, (0, h, c)), feeds | h_feed | c_feed
    )
    assert (ops.count("_GatedDense"), ops.count("Split")) == (3, 0)


@pytest.mark.parametrize(("first", "end", "scans"), [(0, 6, 1), (0, 2, 1), (0, 0, 1), (1, 6, 0)])
@pytest.mark.parametrize(("rows", "units"), [(1, 128), (3, 100), (2, 3)])
def test_a_cell_that_walks_a_sequence_from_its_start_is_one_scan(first, end, scans, rows, units):
    x, feeds = fed(6, rows, 5, declared=[None, None, 5])
    step, limit = walker(x), tf.placeholder(tf.int32, [])

    def cell(t, h, c, total):
        i, f, j, o = tf.split(
            step(t) @ sample(5, 4 * units) + h @ (sample(units, 4 * units) / 8), 4, 1
        )
        c = c * tf.sigmoid(f + 1.0) + tf.sigmoid(i) * tf.tanh(j)
        h = tf.tanh(c) * tf.sigmoid(o)
        return t + 1, h, c, total + tf.reduce_sum(h)

    states = [
        tf.placeholder_with_default(sample(1, units, seed=seed), [None, units]) for seed in (1, 2)
    ]
    results = tf.while_loop(lambda t, *_: t < limit, cell, (first, *states, 0.0))
    assert optimised(results, {**feeds, limit: end}).count("_GatedScan") == scans
    assert is_the_same_on_any_threads(results[1:], {**feeds, limit: end})


@pytest.mark.parametrize("is_tiled", [False, True])
@pytest.mark.parametrize(
    ("rows", "mask_rows", "output_rows", "units"),
    [(1, 1, 1, 128), (3, 3, 3, 100), (4, 4, 4, 4), (1, 3, 1, 5), (1, 1, 3, 5), (2, 1, 2, 1)],
)
def test_a_masked_cell_is_one_scan(is_tiled, rows, mask_rows, output_rows, units):
    x, feeds = fed(6, rows, 5, declared=[None, None, 5])
    mask = tf.placeholder(tf.bool, [None, None, 1])
    feeds[mask] = sample(6, mask_rows, 1, seed=3) > 0
    # What a masked step computes must not reach the states.
    feeds[x] = np.where(feeds[mask].any(1, keepdims=True), feeds[x], np.nan)
    step, flags = walker(x), walker(mask)

    def cell(t, h, c, output):
        i, f, j, o = tf.split(
            step(t) @ sample(5, 4 * units) + h @ (sample(units, 4 * units) / 8), 4, 1
        )
        new_c = c * tf.sigmoid(f) + tf.sigmoid(i) * tf.tanh(j)
        new_h = tf.tanh(new_c) * tf.sigmoid(o)
        kept = tf.tile(flags(t), [1, units]) if is_tiled else flags(t)
        pairs = (new_h, h), (new_c, c), (new_h, output)
        return t + 1, *(tf.where_v2(kept, new, old) for new, old in pairs)

    states = [
        tf.placeholder_with_default(sample(count, units, seed=seed), [None, units])
        for seed, count in enumerate([1, 1, output_rows])
    ]
    results = tf.while_loop(lambda t, *_: t < tf.shape(x)[0], cell, (0, *states))
    assert optimised(results, feeds).count("_GatedScan") == 1
    assert is_the_same_on_any_threads(results[1:], feeds)
    assert all(np.isfinite(result).all() for result in tf.Session().run(results, feeds))


def walker(x, rows=-1):
    """A function that gives step `t` of a sequence, through a list as Keras does."""
    shape = [rows, int(x.shape[-1])]
    steps = tf.raw_ops.TensorListFromTensor(tensor=x, element_shape=shape)
    return lambda t: tf.raw_ops.TensorListGetItem(
        input_handle=steps, index=t, element_shape=shape, element_dtype=x.dtype
    )


@pytest.mark.parametrize(("rows", "units"), [(1, 128), (1, 150), (1, 1), (4, 100), (0, 20)])
def test_a_gru_is_one_scan(rows, units):
    (x, feeds), (first, state) = fed(7, rows, 5, declared=[None, None, 5]), fed(rows, units)
    step = walker(x)

    def cell(t, h):
        z, r, n = tf.split(tf.nn.bias_add(step(t) @ sample(5, 3 * units), sample(3 * units)), 3, 1)
        inner = h @ (sample(units, 3 * units) / 8) + sample(3 * units, seed=1)
        z, r = tf.sigmoid(z + inner[:, :units]), tf.sigmoid(r + inner[:, units : 2 * units])
        return t + 1, z * h + (1.0 - z) * tf.tanh(n + r * inner[:, 2 * units :])

    _, y = tf.while_loop(lambda t, _: t < tf.shape(x)[0], cell, (0, first))
    ops = optimised(y, feeds | state)
    assert (ops.count("_GatedScan"), ops.count("_FusedDense"), ops.count("Split")) == (1, 1, 1)
    assert is_the_same_on_any_threads([y], feeds | state)


@pytest.mark.parametrize(
    ("cuts", "splits"),
    [
        (np.s_[0:3, 3:6], 1),
        (np.s_[3:, :3], 1),
        (np.s_[:2, 2:], 0),
        (np.s_[-3:, 1:4], 0),
        (np.s_[::2, 1::2], 0),
    ],
)
def test_only_equal_groups_of_columns_become_a_split(cuts, splits):
    x, feeds = fed(4, 6)
    assert optimised([x[:, cut] for cut in cuts], feeds).count("Split") == splits
    assert "Split" not in optimised([x[1:, cut] for cut in cuts], feeds)


@pytest.mark.parametrize("limit", [0, 1, 3, 4])
def test_a_loop_that_only_keeps_the_last_item_is_dropped(limit):
    x, feeds = fed(4, 1, 2, declared=[4, 1, 2])
    step, kind = walker(x, rows=1), {"element_shape": [1, 2], "element_dtype": tf.float32}

    def keep(t, _, items):
        item = step(t)
        return t + 1, item, tf.raw_ops.TensorListSetItem(input_handle=items, index=1, item=item)

    empty = tf.raw_ops.TensorListReserve(num_elements=2, **kind)
    _, last, items = tf.while_loop(lambda t, *_: t < limit, keep, (0, tf.ones([1, 2]), empty))
    ops = optimised([last, tf.raw_ops.TensorListStack(input_handle=items, **kind)], feeds)
    assert ops.count("TensorListSetItem") == min(limit, 1)


@pytest.mark.parametrize(
    ("limit", "reserved", "copies"), [(4, 4, 0), (3, 4, 3), (4, 5, 4), (3, 3, 3)]
)
def test_a_loop_that_only_copies_a_whole_list_is_dropped(limit, reserved, copies):
    (x, feeds), ops = fed(4, 2, declared=[4, 2]), tf.raw_ops
    kind = {"element_shape": [2], "element_dtype": tf.float32}
    source = ops.TensorListFromTensor(tensor=x, element_shape=[2])

    def copy(i, items):
        item = ops.TensorListGetItem(input_handle=source, index=i, **kind)
        return i + 1, ops.TensorListSetItem(input_handle=items, index=i, item=item)

    empty = ops.TensorListReserve(num_elements=reserved, **kind)
    _, items = tf.while_loop(lambda i, _: (i < 9) & (i < limit), copy, (0, empty))
    assert (
        optimised(ops.TensorListStack(input_handle=items, **kind), feeds).count("TensorListSetItem")
        == copies
    )
