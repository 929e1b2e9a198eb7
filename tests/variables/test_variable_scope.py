import pytest

import tinytf as tf
from oracle import run


def values(tf, fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches)


def where(tf):
    scope = tf.get_variable_scope()
    return scope.name, scope.original_name_scope, str(scope.reuse), tf.no_op().name


def test_nesting_and_reentering(like_tensorflow):
    def compute(tf):
        seen = [where(tf)]
        with tf.name_scope("ops"), tf.variable_scope("a") as a:
            seen += [where(tf), tf.get_variable("v", [1]).name, tf.Variable(1).name]
            with (
                tf.variable_scope("b", reuse=tf.AUTO_REUSE) as b,
                tf.variable_scope("c", reuse=False),
            ):
                seen.append(where(tf))
        with tf.variable_scope("other", reuse=True):
            for scope in (a, b, "", tf.get_variable_scope()):
                with tf.variable_scope(scope):
                    seen.append(where(tf))
        with tf.variable_scope("a"), tf.variable_scope("quiet", auxiliary_name_scope=False):
            seen += [where(tf), tf.get_variable("v", [1]).name]
        with tf.variable_scope(tf.get_variable_scope(), reuse=True):
            seen += [where(tf), tf.get_variable("a/v").name]
        return [*seen, where(tf), [v.name for v in a.trainable_variables()]]

    like_tensorflow(compute)


def test_default_names(like_tensorflow):
    def compute(tf):
        def layer():
            with tf.variable_scope(None, "layer"):
                return where(tf)

        seen = [layer(), layer()]
        for _ in range(2):
            with tf.variable_scope("model") as model:
                seen += [layer(), layer()]
        for _ in range(2):
            with tf.variable_scope(model):
                seen += [layer(), layer()]
        return [*seen, layer()]

    like_tensorflow(compute)


def test_sharing(like_tensorflow):
    def compute(tf):
        with tf.variable_scope("s") as scope:
            first = tf.get_variable("v", [2])
            scope.reuse_variables()
            again = tf.get_variable("v")
        with tf.variable_scope("s", reuse=tf.AUTO_REUSE):
            shared, new = tf.get_variable("v", [None]), tf.get_variable("w", [], "int32")
        return first is again, first is shared, values(tf, new), len(tf.global_variables())

    like_tensorflow(compute)


def test_inherited_settings(like_tensorflow):
    def compute(tf):
        settings = dict(initializer=tf.constant_initializer(3), dtype=tf.float64, use_resource=True)
        with tf.variable_scope("s", regularizer=tf.reduce_sum, **settings), tf.variable_scope("t"):
            made = [
                tf.get_variable("a", [2]),
                tf.get_variable("b", initializer=[1.0, 2.0], regularizer=tf.no_regularizer),
                tf.get_variable("c", [1], "int32", tf.ones_initializer, trainable=False),
                tf.get_variable("d", initializer=lambda: tf.constant(5.0, "float64")),
                tf.get_variable("e", 2, initializer=lambda shape, dtype: tf.ones(shape, dtype)),
                tf.Variable(1),
            ]
            local = tf.get_local_variable("f", [1], regularizer=tf.no_regularizer)
        losses = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)
        facts = [(v.name, v.op.type, v.trainable) for v in [*made, local, *tf.local_variables()]]
        return facts, [loss.name for loss in losses], values(tf, [made, losses])

    like_tensorflow(compute)


def test_custom_getters(like_tensorflow):
    def compute(tf):
        calls = []

        def scaled(factor):
            def getter(getter, name, *args, **kwargs):
                calls.append((factor, name, sorted(kwargs), kwargs["trainable"]))
                return getter(name, *args, **kwargs) * factor

            return getter

        with tf.variable_scope("a", custom_getter=scaled(2)):  # noqa: SIM117
            with tf.variable_scope("b", custom_getter=scaled(3)):
                value = tf.get_variable("v", initializer=1.0)
        return calls, values(tf, value)

    like_tensorflow(compute)


@pytest.mark.parametrize("resource", [False, True])
def test_inside_loop_and_branch(like_tensorflow, resource):
    def compute(tf):
        def weight(name):
            return tf.get_variable(
                name, [], initializer=tf.constant_initializer(2), use_resource=resource
            )

        def body(x):
            return tf.cond(x > 3, lambda: x * weight("big"), lambda: x + weight("small"))

        result = tf.while_loop(lambda x: x < 20, body, [1.0])
        grads = tf.gradients(result, tf.trainable_variables())
        return [v.name for v in tf.global_variables()], values(tf, [result, grads])

    like_tensorflow(compute)


def test_template(like_tensorflow):
    def compute(tf):
        def scale(x, start):
            return x * tf.get_variable("w", initializer=start)

        first, second = (tf.make_template("scale", scale, start=start) for start in (2.0, 3.0))
        results = [first(1.0), second(1.0), first(5.0)]
        return [v.name for v in tf.global_variables() + second.trainable_variables], values(
            tf, results
        )

    like_tensorflow(compute)


def shared(tf, **arguments):
    tf.get_variable("v", [2])
    with tf.variable_scope("", reuse=True):
        return tf.get_variable(**arguments)


MISUSES = {
    "twice": lambda tf: [tf.get_variable("v", [1]) for _ in range(2)],
    "missing": lambda tf: shared(tf, name="w", shape=[2]),
    "other_shape": lambda tf: shared(tf, name="v", shape=[3]),
    "other_dtype": lambda tf: shared(tf, name="v", dtype="int32"),
    "no_shape": lambda tf: tf.get_variable("v"),
    "partial_shape": lambda tf: tf.get_variable("v", [None, 2]),
    "value_and_shape": lambda tf: tf.get_variable("v", [1], initializer=[1.0]),
    "value_of_other_dtype": lambda tf: tf.get_variable("v", dtype="int32", initializer=[1.0]),
    "no_name": lambda tf: tf.variable_scope(None).__enter__(),
    "reuse_default_name": lambda tf: tf.variable_scope(None, "a", reuse=True).__enter__(),
}


@pytest.mark.parametrize("misuse", MISUSES)
def test_misuse(like_tensorflow, misuse):
    like_tensorflow(MISUSES[misuse])


def test_one_context_entered_twice():
    context, made = tf.variable_scope("again", reuse=tf.AUTO_REUSE), []
    for _ in range(2):
        with context:
            made.append(tf.get_variable("v", [1]))
    assert made[0] is made[1]
    assert made[0].name == "again/v:0"


def test_partitioner_is_refused():
    with pytest.raises(NotImplementedError, match="partition"):
        tf.get_variable("v", [4], partitioner=lambda shape, dtype: [2])


INITIALIZERS = {
    "zeros": {},
    "ones": dict(dtype="int32"),
    "constant": dict(value=[1, 2, 3]),
    "random_uniform": dict(minval=-1, maxval=3, seed=1),
    "random_normal": dict(mean=2.0, stddev=0.5, seed=1),
    "truncated_normal": dict(stddev=0.5, seed=1),
    "uniform_unit_scaling": dict(factor=2.0, seed=1),
    "variance_scaling": dict(scale=2.0, mode="fan_out", distribution="untruncated_normal", seed=1),
    "glorot_uniform": dict(seed=1),
    "glorot_normal": dict(seed=1),
    "he_normal": dict(seed=1),
    "he_uniform": dict(seed=1),
    "lecun_normal": dict(seed=1),
    "lecun_uniform": dict(seed=1),
    "orthogonal": dict(gain=2.0, seed=1),
    "identity": dict(gain=2.0),
}


@pytest.mark.parametrize("name", INITIALIZERS)
@pytest.mark.parametrize("shape", [[3], [2, 5], [2, 3, 2]], ids=len)
def test_initializer(like_tensorflow, name, shape):
    def compute(tf):
        initializer = getattr(tf.initializers, name)(**INITIALIZERS[name])
        twin = type(initializer).from_config(initializer.get_config())
        return dict(sorted(initializer.get_config().items())), run(tf, twin(shape))

    like_tensorflow(compute)
