import pickle

import numpy as np
import pytest

import tinytf as tf
from oracle import sample

KINDS = pytest.mark.parametrize("resource", [False, True], ids=["legacy", "resource"])


def in_turn(tf, *fetches):
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        return [session.run(fetch) for fetch in fetches]


@KINDS
def test_names_and_attributes(like_tensorflow, resource):
    def compute(tf):
        with tf.name_scope("outer"):
            made = [
                tf.Variable([1, 2], use_resource=resource),
                tf.Variable(lambda: tf.constant(1.5), False, name="w", use_resource=resource),
                tf.Variable("text", name="w", collections=["own"], use_resource=resource),
            ]
        described = [
            (repr(v), v.op.name, v.op.type, v.initializer.name, v.trainable, v.value().dtype.name)
            for v in made
        ]
        collections = [
            tf.global_variables(),
            tf.trainable_variables("outer/w"),
            tf.get_collection("own"),
        ]
        return described, [[v.name for v in listed] for listed in collections]

    like_tensorflow(compute)


@KINDS
def test_updates(like_tensorflow, resource):
    def compute(tf):
        v = tf.Variable([1.0, 2.0], use_resource=resource)
        with tf.control_dependencies([v.assign_add([1, 1], read_value=False)]):
            after = v.read_value() * 2
        updates = [
            v.assign([5, 6]),
            tf.assign_sub(v, [1, 2]),
            tf.assign_add(v, v),
            tf.assign(v, -v),
        ]
        return in_turn(tf, v, *updates, after, v[1].assign(7.0), v + 1)

    like_tensorflow(compute)


@KINDS
@pytest.mark.parametrize("kind", ["update", "add", "sub", "mul", "div", "min", "max"])
def test_scatter(like_tensorflow, resource, kind):
    def compute(tf):
        v, rows = tf.Variable(sample(3, 2), use_resource=resource), sample(2, 2)
        by_method = getattr(v, f"scatter_{kind}")(tf.IndexedSlices(tf.constant(rows), [1, 2]))
        return in_turn(tf, getattr(tf, f"scatter_{kind}")(v, [2, 0], rows), by_method)

    like_tensorflow(compute)


@KINDS
@pytest.mark.parametrize("kind", ["update", "add", "sub"])
def test_scatter_nd(like_tensorflow, resource, kind):
    def compute(tf):
        v = tf.Variable(sample(3, 2), use_resource=resource)
        return in_turn(tf, getattr(tf, f"scatter_nd_{kind}")(v, [[2, 1], [0, 0]], [5.0, 6.0]))

    like_tensorflow(compute)


@KINDS
def test_uninitialized(like_tensorflow, resource):
    def compute(tf):
        a, b = (tf.Variable(1, name=name, use_resource=resource) for name in "ab")
        tf.Variable(1, name="c", collections=[tf.GraphKeys.LOCAL_VARIABLES])
        report = [tf.report_uninitialized_variables(), tf.is_variable_initialized(b)]
        with tf.Session() as session:
            session.run(tf.variables_initializer([a]))
            before = session.run(report)
            b.load(7, session)
            return (
                before,
                session.run(report),
                b.eval(),
                tf.report_uninitialized_variables([]).eval(),
            )

    like_tensorflow(compute)
    like_tensorflow(lambda tf: tf.Session().run(tf.Variable(1, use_resource=resource) + 1))


@KINDS
def test_initial_values_may_read_variables(resource):
    first = tf.Variable(tf.random_normal([3]), use_resource=resource)
    second = tf.Variable(tf.reshape(first * 2, [1, 3]), use_resource=resource)
    third = tf.Variable(second + first.initialized_value(), use_resource=resource)
    [(a, b, c)] = in_turn(tf, [first, second, third])
    np.testing.assert_allclose([b[0], c[0]], [2 * a, 3 * a], 1e-6)


def test_shape_may_change_without_validation(like_tensorflow):
    def compute(tf):
        v = tf.Variable([1], validate_shape=False)
        return str(v.shape), in_turn(tf, tf.assign(v, [2, 3], validate_shape=False), v)

    like_tensorflow(compute)


@KINDS
def test_proto(like_tensorflow, resource):
    def compute(tf):
        with tf.name_scope("scope"):
            v = tf.Variable([3], name="v", trainable=False, use_resource=resource)
        proto = v.to_proto("scope")
        twin = type(v).from_proto(proto, import_scope="scope")
        return str(proto), v.to_proto("other"), twin.name, in_turn(tf, twin.assign_add([1]), v)

    like_tensorflow(compute)


MISUSES = {
    "no_value": lambda tf: tf.Variable(),
    "unknown_shape": lambda tf: tf.Variable(tf.placeholder("float32", [None])),
    "collections": lambda tf: tf.Variable(1, collections="one"),
    "constraint": lambda tf: tf.Variable(1, constraint=3),
    "assign_shape": lambda tf: tf.Variable([1]).assign([1, 2]),
    "assign_resource_shape": lambda tf: tf.Variable([1], use_resource=True).assign([1, 2]),
    "assign_dtype": lambda tf: tf.Variable([1]).assign(tf.constant([1.0])),
    "convert_dtype": lambda tf: tf.convert_to_tensor(tf.Variable(1), "float32"),
    "scatter": lambda tf: tf.Variable([1]).scatter_add([1]),
    "in_loop": lambda tf: tf.while_loop(lambda i: i < 1, lambda i: tf.Variable(i) + 1, [0]),
}


@pytest.mark.parametrize("misuse", MISUSES)
def test_misuse(like_tensorflow, misuse):
    like_tensorflow(MISUSES[misuse])


def test_resource_variables_by_default():
    tf.enable_resource_variables()
    try:
        made = [tf.Variable(1), tf.get_variable("v", []), tf.Variable(1, use_resource=False)]
    finally:
        tf.disable_resource_variables()
    assert [v.op.type for v in made] == ["VarHandleOp", "VarHandleOp", "VariableV2"]
    assert not tf.resource_variables_enabled()


@KINDS
def test_pickle(resource):
    copy = pickle.loads(pickle.dumps(tf.Variable([4], use_resource=resource)))
    with copy.graph.as_default():
        assert in_turn(tf, copy)[0].tolist() == [4]
