import numpy as np
import pytest

import tinytf as tf

ROW = np.float32([[1, 2]])


def test_layers_of_one_name_have_their_own_variables():
    first, second = (tf.layers.Dense(1, name="head") for _ in range(2))
    first(ROW), second(ROW)
    assert first.kernel is not second.kernel


def test_get_variable_shares_only_when_asked():
    assert tf.get_variable("w", []) is not tf.get_variable("w", [])
    scale = tf.make_template("scale", lambda x: x * tf.get_variable("w", initializer=2.0))
    assert float(scale(1.0)) == 2
    (w,) = scale.trainable_variables
    w.assign(3)
    assert float(scale(1.0)) == 3


def test_a_layers_losses_follow_its_variables_and_last_call():
    layer = tf.layers.Dense(
        1,
        kernel_initializer="ones",
        kernel_regularizer=tf.nn.l2_loss,
        activity_regularizer=tf.reduce_sum,
    )
    layer(ROW)
    layer.kernel.assign([[2], [2]])
    with tf.GradientTape() as tape:
        layer(ROW)
        losses = layer.losses
    assert [float(loss) for loss in losses] == [4, 6]
    assert tape.gradient(losses[0], layer.kernel).numpy().tolist() == [[2], [2]]


def test_collections_do_not_grow_with_each_step():
    tf.summary.scalar("loss", tf.losses.mean_squared_error([1.0], [2.0]))
    assert tf.losses.get_losses() == [] and tf.summary.merge_all() is None


def test_a_layer_is_restored_when_it_is_built(tmp_path):
    def cells():
        return tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.GRUCell(2) for _ in range(2)])

    def output(cell):
        return cell(tf.constant(ROW), cell.zero_state(1, tf.float32))[0].numpy()

    old, new = cells(), cells()
    expected = output(old)
    path = tf.train.Checkpoint(cell=old).save(tmp_path / "model")
    tf.train.Checkpoint(cell=new).restore(path)
    np.testing.assert_array_equal(output(new), expected)


def test_a_saver_writes_what_a_graph_restores(tmp_path):
    w, step = tf.Variable([1.0, 2.0], name="w"), tf.Variable(3, name="step")
    saver = tf.train.Saver([w, step])
    path = saver.save(None, tmp_path / "model", step)
    w.assign([0, 0])
    saver.restore(None, tf.train.latest_checkpoint(tmp_path))
    assert path.endswith("model-3") and w.numpy().tolist() == [1, 2]
    with pytest.raises(tf.errors.InvalidArgumentError, match="w has shape"):
        tf.train.Saver({"w": tf.Variable([0.0])}).restore(None, path)
    with tf.Graph().as_default(), tf.Session() as session:
        copy = tf.get_variable("w", [2])
        tf.train.Saver().restore(session, path)
        assert session.run(copy).tolist() == [1, 2]


def test_a_manager_keeps_the_newest_across_restarts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(3):
        checkpoint = tf.train.Checkpoint(count=tf.Variable(0))
        manager = tf.train.CheckpointManager(checkpoint, "run", 2)
        manager.restore_or_initialize()
        checkpoint.count.assign_add(1)
        manager.save()
    assert int(checkpoint.count) == 3
    assert sorted(path.stem for path in tmp_path.glob("run/*.index")) == ["ckpt-2", "ckpt-3"]


@pytest.mark.parametrize(
    ("mistake", "error", "advice"),
    [
        (lambda: tf.gradients(tf.ones([]), tf.ones([])), RuntimeError, "GradientTape"),
        (lambda: tf.metrics.mean([1.0]), RuntimeError, "needs a graph"),
        (lambda: tf.train.Saver(), RuntimeError, "var_list"),
        (lambda: tf.constant(1) + tf.constant(1.0), tf.errors.InvalidArgumentError, "tf.cast"),
    ],
)
def test_mistakes_say_the_way_out(mistake, error, advice):
    with pytest.raises(error, match=advice):
        mistake()


def test_a_checkpoint_holds_every_variable_of_a_cell(tmp_path):
    cell = tf.nn.rnn_cell.GRUCell(2)
    cell(tf.constant(ROW), tf.zeros([1, 2]))
    stored = dict(tf.train.list_variables(tf.train.Checkpoint(cell=cell).write(tmp_path / "cell")))
    assert stored["cell/gates.Skernel/.ATTRIBUTES/VARIABLE_VALUE"] == [4, 4]
    assert stored["cell/candidate.Skernel/.ATTRIBUTES/VARIABLE_VALUE"] == [4, 2]


def test_weights_are_copied_between_layers():
    first, second = tf.layers.Dense(1), tf.layers.Dense(1)
    first(ROW), second(ROW)
    second.set_weights(first.get_weights())
    assert second(ROW).numpy() == first(ROW).numpy()
