"""Seeded random graphs of branches, loops and fusable ops give the same with and without passes."""

import random

import numpy as np
import pytest

import tinytf as tf
from oracle import sample

WIDTH = 4


def grow(choose, values, flags, depth):
    """Adds a few operations on `values`, and returns the last."""
    values = list(values)

    def pick():
        return choose.choice(values)

    def inner(*extra):
        return grow(choose, [*values, *extra], flags, depth - 1)

    def loop():
        count = choose.choice([0, 2, tf.cast(flags[0], tf.int32)])
        start = (0, pick(), pick())
        return tf.while_loop(
            lambda i, *_: i < count,
            lambda i, a, b: (
                i + 1,
                choose.choice([b, inner(a, b)]),
                choose.choice([a, b, values[0]]),
            ),
            start,
            (tf.TensorShape([]), *[tf.TensorShape([None, WIDTH])] * 2),
        )[choose.choice([1, 2])]

    def ordered():
        with tf.control_dependencies([pick()]):
            return tf.identity(pick())

    def gates():
        left, right = tf.split(pick() @ sample(WIDTH, 2 * WIDTH), 2, 1)
        return tf.tanh(left) * tf.sigmoid(right) + pick()

    steps = [
        lambda: tf.tanh(pick() @ sample(WIDTH, WIDTH) + pick()),
        lambda: tf.nn.relu(pick() * sample(WIDTH) - 0.5),
        lambda: (x := pick()) * tf.sigmoid(x),
        lambda: tf.tanh(pick() * pick()) + pick(),
        lambda: tf.constant(sample(3, WIDTH)),
        lambda: tf.ones(tf.shape(pick())) * tf.cast(tf.shape(pick())[1], tf.float32),
        ordered,
        gates,
    ]
    if depth:
        steps += [
            loop,
            lambda: tf.cond(choose.choice(flags), inner, choose.choice([inner, pick])),
        ] * 2
    for _ in range(choose.randint(1, 4)):
        value = choose.choice(steps)()
        value.set_shape([None, WIDTH])
        values.append(value)
    return values[-1]


@pytest.mark.parametrize("seed", range(150))
def test_passes_keep_results_and_gradients(seed):
    x, flag = tf.placeholder(tf.float32, [None, WIDTH]), tf.placeholder(tf.bool, [])
    weights = tf.Variable(sample(3, WIDTH), use_resource=bool(seed % 2))
    flags, choose = [flag, tf.constant(True), tf.constant(False)], random.Random(seed)
    values = [x, tf.convert_to_tensor(weights)]
    for _ in range(3):
        values.append(grow(choose, values, flags, 2))
    fetches = values[-2:] + tf.gradients(values[-1], x, unconnected_gradients="zero")

    plain = tf.ConfigProto()
    plain.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    outcomes = []
    for config in (plain, None):
        with tf.Session(config=config) as session:
            session.run(weights.initializer)
            outcomes.append(
                [
                    session.run(fetches, {x: sample(3, WIDTH, seed=1), flag: on})
                    for on in (False, True)
                ]
            )
    np.testing.assert_allclose(*outcomes, rtol=1e-3, atol=1e-3)
