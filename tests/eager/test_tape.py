"""The corners of `GradientTape`. The expected values are TensorFlow's."""

import copy

import pytest

import tinytf as tf


def test_only_what_follows_watch_counts():
    x = tf.constant(3.0)
    with tf.GradientTape() as tape:
        square = x * x
        tape.watch(x)
        cube = square * x
    assert float(tape.gradient(cube, x)) == 9


@pytest.mark.parametrize("make", [tf.Variable, tf.constant, lambda v: tf.Variable(v, False)])
def test_a_target_that_is_its_own_source(make):
    x = make([3.0])
    with tf.GradientTape(persistent=True) as tape:
        pass
    assert (float(tape.gradient(x, x)), float(tape.jacobian(x, x))) == (1, 1)


def test_a_persistent_tape_passes_tensor_arrays_twice_and_records_its_jacobian():
    x = tf.Variable([1.0, 2.0])
    with tf.GradientTape(persistent=True) as tape:
        y = tf.map_fn(lambda item: item**3, x)
        jacobian = tape.jacobian(y, x)
    assert [tape.gradient(y, x).numpy().tolist() for _ in range(2)] == [[3, 12]] * 2
    assert tape.gradient(jacobian, x).numpy().tolist() == [6, 12]


def test_copies_complex_targets_and_sparse_tensors():
    x, z, sparse = tf.constant(3.0), tf.constant(1 + 2j), tf.SparseTensor([[1]], [2.0], [2])
    with tf.GradientTape() as tape:
        tape.watch([x, z, sparse])
        targets = copy.deepcopy(x) * x, z * z, sparse.values * 5
    for_x, for_z, for_sparse = tape.gradient(targets, [x, z, sparse])
    assert (float(for_x), complex(for_z), float(for_sparse.values)) == (6, 2 - 4j, 5)


def test_a_custom_gradient_takes_keywords_and_is_not_called_in_vain():
    calls, x = [], tf.Variable(2.0)

    @tf.custom_gradient
    def scaled(x, factor):
        return x * factor, lambda dy: calls.append(factor) or dy

    with tf.GradientTape() as tape:
        y = scaled(x, factor=3.0) + scaled(tf.stop_gradient(x), factor=4.0)
    assert (float(tape.gradient(y, x)), calls, tape.watched_variables()) == (1, [3], (x,))


def test_output_gradients_of_another_shape_are_refused():
    x = tf.Variable(2.0)
    with tf.GradientTape() as tape:
        y = x * x
    with pytest.raises(tf.errors.InvalidArgumentError):
        tape.gradient(y, x, tf.ones([2]))
