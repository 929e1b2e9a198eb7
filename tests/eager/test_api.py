import gc
import pickle
import weakref

import numpy as np
import pytest

import tinytf as tf


def test_tensors_have_values():
    x = tf.constant([[1.0, 2.0]]) @ np.array([[3.0], [4.0]], "float32") + 1
    assert tf.executing_eagerly() and isinstance(x, tf.Tensor)
    assert (float(x), len(x), bool(x > 11), f"{x[0, 0]:.1f}") == (12, 1, True, "12.0")
    assert str(x[0]) == "tf.Tensor([12.], shape=(1,), dtype=float32)"
    for array in (
        np.asarray(x),
        np.from_dlpack(x),
        pickle.loads(pickle.dumps(x)).numpy(),
        tf.constant(x).numpy(),
    ):
        assert array.tolist() == [[12]]
    assert "abc"[tf.constant(1)] == "b" and tf.strings.join(["a", "b"]).numpy() == b"ab"


def test_a_graph_can_still_be_built_and_take_eager_values():
    two = tf.constant(2)
    with tf.Graph().as_default():
        assert not tf.executing_eagerly()
        assert tf.Session().run(tf.constant(3) * two) == 6
    with pytest.raises(RuntimeError, match="eager"):
        tf.placeholder(tf.float32)


def test_variables_are_separate_and_die_with_their_last_reference():
    one, other = tf.Variable([1.0, 2.0], name="v"), tf.Variable([0.0, 0.0], name="v")
    before = one.read_value()
    one.assign_add([1, 1]).scatter_sub(tf.IndexedSlices([3.0], [0]))
    assert [v.numpy().tolist() for v in (before, one, other)] == [[1, 2], [-1, 3], [0, 0]]
    with pytest.raises(ValueError, match="compatible"):
        one.assign([1.0])
    watcher = weakref.ref(one)
    del one
    gc.collect()
    assert watcher() is None


def test_control_flow_and_python_functions():
    assert tf.cond(tf.constant(3) > 2, lambda: tf.constant(1), lambda: 1 / 0).numpy() == 1
    assert tf.while_loop(lambda x: x < 100, lambda x: x * 2, [1], maximum_iterations=3).numpy() == 8
    assert tf.scan(tf.add, tf.range(4)).numpy().tolist() == [0, 1, 3, 6]
    assert tf.map_fn(tf.square, tf.range(3)).numpy().tolist() == [0, 1, 4]
    assert (
        tf.switch_case(tf.constant(1), [lambda: tf.constant(5), lambda: tf.constant(6)]).numpy()
        == 6
    )
    assert tf.py_func(np.negative, [tf.constant(2)], tf.int32).numpy() == -2


def test_a_seed_restarts_the_random_sequence():
    def draws():
        tf.set_random_seed(1)
        return [float(tf.random_uniform([], seed=seed)) for seed in (None, None, 5, 5)]

    assert draws() == draws() and len(set(draws())) == 4
    # From TensorFlow 2.22.
    np.testing.assert_allclose(draws()[:2], [0.16513085, 0.51010704], rtol=1e-6)


def test_nested_tapes_and_custom_gradients():
    weight = tf.Variable(2.0)

    @tf.custom_gradient
    def scaled(x):
        return x * weight, lambda upstream, variables: (upstream * 10, [upstream * 100])

    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            cube = weight**3
        slope = inner.gradient(cube, weight)
    assert (float(slope), float(outer.gradient(slope, weight))) == (12, 12)
    x = tf.constant(1.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = scaled(x)
    assert [float(gradient) for gradient in tape.gradient(y, [x, weight])] == [10, 100]


def test_training_from_a_dataset():
    table, step = tf.Variable(tf.zeros([3])), tf.train.get_or_create_global_step()
    offset = tf.Variable(0.0, trainable=False)
    optimizer = tf.train.AdamOptimizer(tf.train.exponential_decay(0.3, step, 100, 0.1))
    examples = tf.data.Dataset.range(3).map(lambda i: (i, tf.cast(i, tf.float32) + offset))
    for index, target in examples.shuffle(3, seed=0).repeat(150).batch(3):
        optimizer.minimize(lambda: tf.nn.l2_loss(tf.gather(table, index) - target), step)  # noqa: B023
    np.testing.assert_allclose(table.numpy(), [0, 1, 2], atol=0.02)
    assert step.numpy() == 150


@pytest.mark.parametrize(
    ("value", "shape", "gradient"), [([1, 2], None, [1, 1]), ([1, 2], [2, 1], [1, 1]), (1, [3], 3)]
)
def test_a_constant_of_a_tensor_stays_on_the_tape(value, shape, gradient):
    x = tf.constant(value, tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.constant(x, tf.float64, shape)
    assert y.shape == (shape or x.shape)
    assert tape.gradient(y, x).numpy().tolist() == gradient
    assert tf.constant(x, tf.int32).numpy().tolist() == value


def test_a_number_on_the_left_follows_the_tensor():
    x = tf.constant([-1.5, 2.0], tf.float64)
    results = tf.maximum(0, x), tf.subtract(1, x), tf.less(0, x), tf.where_v2(x > 0, 1, x)
    assert [result.numpy().tolist() for result in results] == [
        [0, 2],
        [2.5, -1],
        [False, True],
        [-1.5, 1],
    ]
