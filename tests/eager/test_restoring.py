"""What is made after a restore gets its value, wherever it is put."""

import copy
import gc
import signal
import weakref

import pytest

import tinytf as tf
from tinytf.compat import v2


class Lazy(tf.Module):
    def __init__(self):
        super().__init__()
        self.listed, self.keyed, self.layer = [], {"w": None}, tf.layers.Dense(1, use_bias=False)
        self.template = tf.make_template("t", lambda: tf.get_variable("w", initializer=0.0))


def as_attribute(model):
    model.w = tf.Variable(0.0)
    return model.w


def in_a_new_module(model):
    inner = tf.Module()
    inner.w = tf.Variable(0.0)
    model.inner = inner
    return inner.w


def in_a_list(model):
    w = tf.Variable(0.0)
    w.assign(1.0)
    model.listed.append(w)
    return w


def in_a_dict(model):
    model.keyed["w"] = tf.Variable(0.0)
    return model.keyed["w"]


def in_a_layer(model):
    model.layer(tf.ones([1, 1]))
    return model.layer.kernel


def in_a_template(model):
    return model.template()


@pytest.mark.parametrize(
    "make", [as_attribute, in_a_new_module, in_a_list, in_a_dict, in_a_layer, in_a_template]
)
def test_a_later_variable_gets_its_value_once(tmp_path, make):
    trained, fresh = Lazy(), Lazy()
    w = make(trained)
    w.assign(tf.fill(w.shape, 3.0))
    tf.train.Checkpoint(model=fresh).restore(
        tf.train.Checkpoint(model=trained).save(tmp_path / "c")
    )
    gc.collect()
    w = make(fresh)
    w.assign_add(tf.ones_like(w))
    fresh.anything = 1
    assert float(w) == 4


def test_slots_of_a_later_variable(tmp_path):
    def train(steps, prefix=None):
        model, optimizer = Lazy(), tf.train.AdamOptimizer(0.1)
        checkpoint = tf.train.Checkpoint(model=model, optimizer=optimizer)
        status = checkpoint.restore(prefix)
        w = in_a_list(model)
        for _ in range(steps):
            optimizer.minimize(lambda: w * w)
        if prefix:
            status.assert_consumed()
        return float(w), checkpoint.save(tmp_path / str(steps))

    assert train(3, train(2)[1])[0] == train(5)[0]


def test_the_newest_restore_wins_and_keeps_nothing_alive(tmp_path):
    trained, fresh = tf.Module(), tf.Module()
    statuses = []
    for value in 1.0, 2.0:
        trained.w = tf.Variable(value)
        prefix = tf.train.Checkpoint(model=trained).write(tmp_path / str(value))
        statuses.append(tf.train.Checkpoint(model=fresh).read(prefix))
    assert float(as_attribute(copy.deepcopy(fresh))) == 0
    assert float(as_attribute(fresh)) == 2
    watcher = weakref.ref(fresh)
    del fresh, statuses
    gc.collect()
    assert watcher() is None


def test_a_table(tmp_path):
    saved, fresh = (
        tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, [0.0] * 2) for _ in "12"
    )
    saved.insert(["a"], [[1.0, 2.0]])
    tf.train.Checkpoint(table=fresh).restore(tf.train.Checkpoint(table=saved).save(tmp_path / "c"))
    assert fresh.lookup(["a", "b"]).numpy().tolist() == [[1, 2], [0, 0]]


def test_ctrl_c_waits_for_the_rest_of_a_step():
    def interrupting(value):
        signal.raise_signal(signal.SIGINT)
        return value

    first, second = tf.Variable(1.0, constraint=interrupting), tf.Variable(1.0)
    with pytest.raises(KeyboardInterrupt):
        tf.train.GradientDescentOptimizer(1.0).minimize(lambda: first + second)
    assert (float(first), float(second)) == (0, 0)


def module_with(**values):
    module = tf.Module()
    for name, value in values.items():
        setattr(module, name, tf.Variable(value))
    return module


def test_a_root_s_attributes_start_the_paths(tmp_path):
    checkpoint = v2.train.Checkpoint(module_with(a=1.0), extra=tf.Variable(3.0))
    prefix = checkpoint.save(tmp_path / "model", None)
    paths = {key.partition("/")[0] for key, _ in tf.train.list_variables(prefix)}
    assert paths == {"a", "extra", "save_counter", "_CHECKPOINTABLE_OBJECT_GRAPH"}
    fresh = module_with(a=0.0)
    v2.train.Checkpoint(root=fresh).restore(prefix).assert_existing_objects_matched()
    assert fresh.a.numpy() == 1


def test_what_is_attached_to_a_root_later_is_restored(tmp_path):
    prefix = v2.train.Checkpoint(module_with(a=1.0, b=2.0)).write(tmp_path / "model")
    fresh = module_with(a=0.0)
    v2.train.Checkpoint(fresh).read(prefix)
    fresh.b = tf.Variable(0.0)
    assert fresh.b.numpy() == 2


def test_a_root_that_would_lose_values_is_refused():
    with pytest.raises(ValueError, match="by another keyword"):
        v2.train.Checkpoint(tf.Variable(1.0))
    with pytest.raises(ValueError, match=r"other objects under \['a'\]"):
        v2.train.Checkpoint(module_with(a=1.0), a=tf.Variable(2.0))
