"""Seeded random recurrent loops give the same with and without passes, on any number of threads."""

import random

import numpy as np
import pytest

import tinytf as tf
from oracle import sample

ops = tf.raw_ops


def recurrent_loop(choose):
    """The results of a loop over two sequences, and its feeds."""
    steps, rows = choose.choice([1, 2, 5]), choose.choice([1, 1, 2, 17])
    units, gates = choose.choice([1, 7, 16, 33, 65, 96]), choose.randint(2, 4)
    feeds = {}

    def fed(*shape):
        x = tf.placeholder(
            tf.float32, [choose.choice([n, n, None]) for n in shape[:-1]] + [shape[-1]]
        )
        feeds[x] = sample(*shape, seed=len(feeds))
        return x

    def walker(x):
        kind = {"element_shape": [-1, int(x.shape[-1])]}
        items = ops.TensorListFromTensor(tensor=x, **kind)
        return lambda t: ops.TensorListGetItem(
            input_handle=items, index=t, element_dtype=tf.float32, **kind
        )

    def cut(x):
        if choose.random() < 0.5:
            return tf.split(x, gates, choose.choice([1, -1]))
        return [x[:, gate * units : (gate + 1) * units] for gate in range(gates)]

    words = walker(fed(steps, rows, 3))
    hints = walker(fed(steps + choose.randint(0, 1), choose.choice([1, rows]), units))
    kind = {"element_shape": [-1, units], "element_dtype": tf.float32}
    keeps_all = choose.random() < 0.5

    def cell(t, h, c, outputs):
        given = words(t) @ sample(3, gates * units)
        given = choose.choice([given, given + sample(gates * units)])
        inner = h @ (sample(units, gates * units) / units**0.5)
        if choose.random() < 0.5:
            parts = cut(given + inner)
        else:
            parts = [a + b for a, b in zip(cut(given), cut(inner), strict=True)]
        value = tf.tanh(parts[0])
        for part in parts[1:]:
            other = choose.choice([h, c, hints(t), tf.constant(sample(units)), 0.5])
            value = value * tf.sigmoid(part) + other / 2
        h, c = choose.choice(
            [(tf.tanh(value), value)] * 3 + [(value, value), (value, c), (value, h)]
        )
        item, index = choose.choice([h, h, c]), t if keeps_all else 0
        return t + 1, h, c, ops.TensorListSetItem(input_handle=outputs, index=index, item=item)

    limit = choose.choice([steps, steps, max(steps - 1, 1), tf.shape(next(iter(feeds)))[0]])
    outputs = ops.TensorListReserve(num_elements=limit if keeps_all else 1, **kind)
    shapes = [tf.TensorShape(shape) for shape in ([], [None, units], [None, units], [])]
    start = [0, fed(rows, units), fed(rows, units), outputs]
    _, h, c, outputs = tf.while_loop(lambda t, *_: t < limit, cell, start, shapes)
    results = [h, c, ops.TensorListStack(input_handle=outputs, **kind)]
    return choose.sample(results, choose.randint(1, 3)), feeds


@pytest.mark.parametrize("seed", [*range(150), 684, 728])
def test_passes_and_threads_keep_results(seed):
    fetches, feeds = recurrent_loop(random.Random(seed))
    plain = tf.ConfigProto()
    plain.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    configs = [plain, *(tf.ConfigProto(intra_op_parallelism_threads=n) for n in (1, 5))]
    outcomes = [tf.Session(config=config).run(fetches, feeds) for config in configs]
    for expected, alone, shared in zip(*outcomes, strict=True):
        assert alone.shape == expected.shape
        np.testing.assert_allclose(alone, expected, atol=1e-4)
        np.testing.assert_array_equal(shared, alone)
