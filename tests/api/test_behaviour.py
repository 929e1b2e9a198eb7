"""What a recorded value cannot show: distributions, output streams, saving and refusals."""

import sys

import numpy as np
import pytest

import tinytf as tf
from oracle import run, sample


def test_a_tensor_of_known_length_unpacks():
    first, second = tf.constant([[1, 2], [3, 4]])
    assert run(tf, first + second).tolist() == [4, 6]


def test_log_uniform_candidates_follow_their_expected_counts():
    sampled, expected, _ = run(
        tf, tf.nn.log_uniform_candidate_sampler([[0, 1, 2, 3, 4]], 5, 20000, False, 5, seed=1)
    )
    np.testing.assert_allclose(np.bincount(sampled), expected[0], rtol=0.06)


def test_unique_candidates_are_distinct_and_fresh_in_each_run():
    sampler = tf.nn.log_uniform_candidate_sampler([[3]], 1, 30, True, 30, seed=1)
    with tf.Session() as session:
        first, second = session.run(sampler), session.run(sampler)
    assert sorted(first.sampled_candidates) == list(range(30))
    assert first.sampled_candidates.tolist() != second.sampled_candidates.tolist()
    assert 0.9 < first.true_expected_count[0, 0] <= 1


@pytest.mark.parametrize("loss_of", [tf.nn.nce_loss, tf.nn.sampled_softmax_loss])
def test_a_sampled_loss_learns_its_labels(loss_of):
    tf.set_random_seed(0)
    weights, biases = tf.Variable(tf.zeros([20, 4])), tf.Variable(tf.zeros([20]))
    inputs, labels = 2 * tf.eye(4), [[3], [11], [7], [0]]
    loss = tf.reduce_mean(loss_of(weights, biases, labels, inputs, 5, 20))
    step = tf.train.GradientDescentOptimizer(0.5).minimize(loss)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for _ in range(60):
            session.run(step)
        best = tf.argmax(tf.matmul(inputs, weights, transpose_b=True) + biases, 1)
        assert session.run(best).tolist() == [3, 11, 7, 0]


def test_print_writes_nested_tensors(capfd):
    run(tf, tf.print("{} is", {"a": tf.range(3)}, 2, output_stream=sys.stdout, end="!"))
    run(tf, tf.print("plain"))
    assert capfd.readouterr() == ("{} is {'a': [0 1 2]} 2!", "plain\n")


@pytest.mark.filterwarnings("ignore:The collection 'saveable_objects'")
def test_a_mutable_table_is_saved(tmp_path):
    table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0, name="ids")
    saver = tf.train.Saver()
    with tf.Session() as session:
        session.run(table.insert(["a", "b"], [4, 5]))
        path = saver.save(session, tmp_path / "model")
    assert [key for key, _ in tf.train.list_variables(path)] == ["ids-keys", "ids-values"]
    with tf.Session() as session:
        saver.restore(session, path)
        assert session.run(table.lookup(["b", "c"])).tolist() == [5, 0]


def test_a_subclassed_layer(like_tensorflow):
    def compute(tf):
        class ScaledDense(tf.layers.Layer):
            def build(self, input_shape):
                start = tf.constant_initializer(3)
                self.gain = self.add_weight("gain", input_shape[-1:], initializer=start)
                self.inner = tf.layers.Dense(2, kernel_initializer=tf.ones_initializer())

            def call(self, inputs, shift=0.0):
                return self.inner(inputs * self.gain) + shift

        layer, x = ScaledDense(), tf.constant(sample(2, 3))
        outputs = [layer(x), layer(x, shift=1.0), ScaledDense()(x)]
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            return session.run(outputs), [variable.name for variable in tf.global_variables()]

    like_tensorflow(compute)


def test_a_subclassed_cell_trains_through_dynamic_rnn(like_tensorflow):
    def compute(tf):
        class Leaky(tf.nn.rnn_cell.RNNCell):
            state_size = output_size = 4

            def call(self, inputs, state):
                leak = tf.get_variable("leak", [4], initializer=tf.constant_initializer(0.5))
                return (tf.tanh(leak * state + inputs),) * 2

        x = tf.constant(sample(2, 3, 4))
        outputs, _ = tf.nn.dynamic_rnn(Leaky(), x, [3, 2], dtype=tf.float32)
        [leak] = tf.trainable_variables()
        with tf.Session() as session:
            session.run(leak.initializer)
            return leak.name, session.run(tf.gradients(outputs, [leak, x]))

    like_tensorflow(compute)


@pytest.mark.parametrize(
    "build",
    [
        lambda x: tf.layers.batch_normalization(x, renorm=True),
        lambda x: tf.nn.rnn_cell.LSTMCell(2, num_unit_shards=2),
        lambda x: tf.random.stateless_normal([1], [1, 2], alg="threefry"),
    ],
)
def test_an_unsupported_option_is_refused(build):
    with pytest.raises(NotImplementedError, match="tinytf"):
        build(tf.zeros([1, 4, 4, 1]))


def test_a_layers_weights_are_read_and_replaced(like_tensorflow):
    def compute(tf):
        layer = tf.layers.Dense(2)
        output = layer(tf.ones([1, 1]))
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            layer.set_weights([np.float32([[1, 2]]), np.float32([3, 4])])
            with pytest.raises(ValueError, match="shape"):
                layer.set_weights([np.float32([[5, 6]]), np.float32([7])])
            return layer.get_weights(), session.run(output)

    like_tensorflow(compute)


def test_a_cell_follows_a_getter_that_freezes_its_weights():
    def frozen(getter, *args, **kwargs):
        return getter(*args, **kwargs | {"trainable": False})

    with tf.variable_scope("frozen", custom_getter=frozen):
        cell = tf.nn.rnn_cell.BasicRNNCell(2)
        cell(tf.ones([1, 3]), tf.ones([1, 2]))
    assert (len(cell.trainable_variables), len(cell.non_trainable_variables)) == (0, 2)


@pytest.mark.parametrize("axis", [2, -3, 100])
def test_a_fed_softmax_axis_is_checked(axis):
    result = tf.nn.softmax([[1.0, 2.0]], tf.placeholder_with_default(axis, []))
    with pytest.raises(tf.errors.InvalidArgumentError, match="out of range"):
        tf.Session().run(result)
