import os
import subprocess
import sys

import pytest

import tinytf as tf
from model_files import new_session


def objects(tf, first=1.0):
    w, b = tf.Variable([first, 2.0], name="w"), tf.Variable(3, name="b", use_resource=True)
    optimizer = tf.train.AdamOptimizer()
    step = optimizer.apply_gradients([(tf.constant([1.0, 1.0]), w)])
    nest = {"a/b.c": [b], "again": w}
    return tf.train.Checkpoint(w=w, inner=tf.train.Checkpoint(nest=nest), optimizer=optimizer), step


def test_keys_and_numbering(like_tensorflow, tmp_path):
    def compute(tf):
        checkpoint, step = objects(tf)
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            session.run(step)
            prefix = [checkpoint.save(str(tmp_path / "c")) for _ in range(2)][-1]
        with new_session(tf) as session:
            checkpoint, _ = objects(tf, first=9.0)
            checkpoint.restore(
                tf.train.latest_checkpoint(str(tmp_path))
            ).assert_consumed().run_restore_ops()
            values = session.run([checkpoint.w, checkpoint.optimizer.variables()])
            later = os.path.basename(checkpoint.save(str(tmp_path / "c")))
        return tf.train.list_variables(prefix), values, later

    like_tensorflow(compute)


@pytest.fixture
def prefix(tmp_path):
    with new_session() as session:
        checkpoint, _ = objects(tf)
        session.run(tf.global_variables_initializer())
        return checkpoint.save(tmp_path / "c")


def test_partial_matches(prefix):
    w, extra = tf.Variable([0.0, 0.0]), tf.Variable(7)
    tf.train.Checkpoint(w=w).restore(prefix).assert_existing_objects_matched()
    status = tf.train.Checkpoint(w=w, extra=extra).restore(prefix).assert_nontrivial_match()
    unrelated = tf.train.Checkpoint(v=w).restore(prefix).assert_nontrivial_match
    for check in (status.assert_consumed, status.assert_existing_objects_matched, unrelated):
        with pytest.raises(AssertionError, match="checkpoint"):
            check()
    with tf.Session():
        status.initialize_or_restore()
        assert (w.eval().tolist(), extra.eval()) == ([1, 2], 7)
        tf.train.Checkpoint(w=w).restore(None).initialize_or_restore()
        assert w.eval().tolist() == [0, 0]


def test_a_wrong_shape_names_the_key(prefix):
    status = tf.train.Checkpoint(w=tf.Variable([0.0])).restore(prefix)
    with tf.Session(), pytest.raises(ValueError, match=r"w/.ATTRIBUTES.*\(2,\)"):
        status.run_restore_ops()


def test_savers_and_checkpoints_read_each_other(prefix, tmp_path):
    w = tf.Variable([0.0, 0.0], name="w")
    saver = tf.train.Saver()
    with tf.Session() as session:
        saver.restore(session, prefix)
        by_name = saver.save(session, tmp_path / "named")
        w.initializer.run()
        tf.train.Checkpoint(anything=w).restore(by_name).run_restore_ops()
        assert w.eval().tolist() == [1, 2]


def test_layers(tmp_path):
    layer = tf.layers.Dense(2)
    layer(tf.ones([1, 3]))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        prefix = tf.train.Checkpoint(layer=layer).write(tmp_path / "c")
    assert ("layer/kernel/.ATTRIBUTES/VARIABLE_VALUE", [3, 2]) in tf.train.list_variables(prefix)


EAGER_SCRIPT = """
import sys, tinytf as tf
tf.enable_eager_execution()

def start():
    w, optimizer = tf.Variable([1.0, 2.0]), tf.train.AdamOptimizer(0.1)
    step = lambda: optimizer.apply_gradients([(w * w, w)])
    return tf.train.Checkpoint(w=w, optimizer=optimizer), step

first, step = start()
first.late = tf.Variable("text")
step()
prefix = first.save(sys.argv[1])
step()
second, step = start()
status = second.restore(prefix)
step()
second.late = tf.Variable("")
status.assert_consumed()
print((first.w.numpy() == second.w.numpy()).all(), second.late.numpy())
"""


def test_eager_training_resumes_exactly(tmp_path):
    command = [sys.executable, "-c", EAGER_SCRIPT, tmp_path / "c"]
    assert subprocess.check_output(command, text=True) == "True b'text'\n"


def test_other_values_are_refused():
    with pytest.raises(ValueError, match="step=3"):
        tf.train.Checkpoint(step=3)


def test_tables(like_tensorflow, tmp_path):
    def compute(tf):
        module, words = tf.Module(), tf.constant(["a", "b"])
        module.table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
        module.static = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1], [2]), 0)
        checkpoint = tf.train.Checkpoint(module=module)
        with tf.Session() as session:
            session.run(module.table.insert(words[:1], tf.constant([5], tf.int64)))
            prefix = checkpoint.save(str(tmp_path / "c"))
            session.run(module.table.insert(words, tf.constant([6, 7], tf.int64)))
            checkpoint.restore(prefix).assert_consumed().run_restore_ops()
            return tf.train.list_variables(prefix), session.run(module.table.lookup(words))

    like_tensorflow(compute)


def test_state_that_cannot_be_saved_is_named(tmp_path):
    module = tf.Module()
    for part in tf.data.Dataset.range(3).make_one_shot_iterator(), {tf.Variable(1.0)}:
        module.parts = [part]
        with pytest.raises(ValueError, match="cannot hold 'module/parts/0'"):
            tf.train.Checkpoint(module=module).write(tmp_path / "c")
    assert not os.listdir(tmp_path)
