import numpy as np
import pytest

import gradient_programs
import tinytf as tf
from oracle import run, sample, tensorflow


def evaluated(tf, grads):
    """Each gradient's kind and dense value."""
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [
            grad
            if grad is None
            else (isinstance(grad, tf.IndexedSlices), tf.convert_to_tensor(grad).eval())
            for grad in grads
        ]


def stopped(tf, x, y):
    middle = x * y
    return tf.gradients(middle * x, [x, y, middle], stop_gradients=[middle])


def overridden(tf, x, y):
    with x.graph.gradient_override_map({"Round": "Identity"}):
        return tf.gradients(tf.round(x) * y, [x])


def clipped(tf, x, y):
    @tf.custom_gradient
    def pair(a, b):
        return (a * b, a + b), lambda first, second: (tf.sign(first) + second, None)

    return tf.gradients(pair(x, y)[0] * 5, [x, y])


def with_variable(tf, x, y):
    w = tf.Variable([2.0, 3.0], use_resource=True)

    @tf.custom_gradient
    def scaled(a):
        return a * w, lambda grad, variables: (grad * 7, [grad * a * 9 for _ in variables])

    return tf.gradients(scaled(x), [x, w])


def embedded(resource, use):
    def compute(tf, x, y):
        table = tf.Variable(sample(4, 2), use_resource=resource)
        return tf.gradients(use(tf, table) * x, [table])

    return compute


def in_branch(tf, table):
    flag = tf.placeholder_with_default(True, [])
    return tf.cond(flag, lambda: tf.gather(table, [1]), lambda: tf.zeros([1, 2]))


def in_loop(tf, table):
    return gradient_programs.repeat(tf, 3, lambda i, h: h * tf.gather(table, [i]), tf.ones([1, 2]))


def taped(tf, x, y):
    w, frozen = (tf.Variable(2.0, trainable, use_resource=True) for trainable in (True, False))
    before = x * x
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        middle = x * y * w * frozen
        with tape.stop_recording():
            hidden = x * 3
        result = middle * before * hidden
    first = tape.gradient(result, [x, y, w, frozen, middle, before])
    second = tape.gradient(middle, {"x": x, "y": y}, y, unconnected_gradients="zero")
    return [*first, *second.values(), *tape.watched_variables()]


def nested_tapes(tf, x, y):
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            cube = x**3
        slope = inner.gradient(cube, x)
    return [slope, outer.gradient(slope, x)]


def spent_tape(tf, x, y):
    with tf.GradientTape() as tape:
        tape.watch(x)
    return [tape.gradient(x, x) for _ in range(2)]


def quantized(tf, x, y):
    values, low, high = tf.constant(sample(9, 2)), tf.constant([-1.1, 0.2]), tf.constant([0.9, 1.5])
    results = [
        tf.raw_ops.FakeQuantWithMinMaxArgs(inputs=values, min=-0.7, max=1.0, num_bits=2),
        tf.raw_ops.FakeQuantWithMinMaxVars(
            inputs=values, min=low[0], max=high[0], narrow_range=True
        ),
        tf.raw_ops.FakeQuantWithMinMaxVarsPerChannel(inputs=values, min=low, max=high, num_bits=3),
    ]
    return [grad for result in results for grad in tf.gradients(result * y, [values, low, high])]


def at_corners(tf, x, y):
    v = tf.constant([0.0, 1.0, 1.0, -2.0])
    results = [abs(v), tf.nn.relu(v), tf.maximum(v, 1), tf.minimum(1.0, v), tf.reduce_max(v), v**2]
    results += [
        tf.clip_by_value(v, 0, 1),
        0.0 ** tf.exp(v),
        tf.div_no_nan(1.0, v),
        tf.nn.top_k(v)[0],
    ]
    return [tf.gradients(result, v)[0] for result in results]


CASES = {
    "sum_of_results": lambda tf, x, y: tf.gradients([x * y, x], [x, y]),
    "weights": lambda tf, x, y: tf.gradients([x * y, x], x, [y, None]),
    "itself": lambda tf, x, y: tf.gradients(x, [x, x]),
    "unconnected": lambda tf, x, y: tf.gradients(x * 2, [y]),
    "zeros": lambda tf, x, y: tf.gradients(
        x, [y, tf.Variable([1.0], use_resource=True)], unconnected_gradients="zero"
    ),
    "bad_unconnected": lambda tf, x, y: tf.gradients(x, y, unconnected_gradients="one"),
    "stop_gradient": lambda tf, x, y: tf.gradients(tf.stop_gradient(x) * y, [x, y]),
    "stop_gradients": stopped,
    "through_ints": lambda tf, x, y: tf.gradients(
        tf.to_float(tf.to_int32(x)) + tf.floor(y), [x, y]
    ),
    "third_order": lambda tf, x, y: tf.gradients(tf.gradients(tf.gradients(tf.tanh(x), x), x), x),
    "hessians": lambda tf, x, y: tf.hessians(tf.reduce_sum(x * y) ** 3, [x, y]),
    "undefined": lambda tf, x, y: tf.gradients(tf.unique(x)[0], x),
    "prevented": lambda tf, x, y: tf.gradients(tf.raw_ops.PreventGradient(input=x), x),
    "py_func": lambda tf, x, y: tf.gradients(tf.py_func(np.sin, [x], "float32"), x),
    "too_many_weights": lambda tf, x, y: tf.gradients(x, x, [y, y]),
    "complex_result": lambda tf, x, y: tf.gradients(tf.complex(x, y), x),
    "no_back_prop": lambda tf, x, y: tf.gradients(tf.map_fn(tf.sin, x, back_prop=False), x),
    "overridden": overridden,
    "custom": clipped,
    "custom_with_variable": with_variable,
    "tape": taped,
    "nested_tapes": nested_tapes,
    "spent_tape": spent_tape,
    "quantized": quantized,
    "at_corners": at_corners,
}
for kind, is_resource in [("legacy", False), ("resource", True)]:
    CASES |= {
        f"rows_{kind}": embedded(
            is_resource, lambda tf, t: tf.gather(t, [[1], [1]]) + tf.gather(t, 0)
        ),
        f"rows_and_all_{kind}": embedded(is_resource, lambda tf, t: tf.gather(t, 1) + t),
        f"rows_in_branch_{kind}": embedded(is_resource, in_branch),
        f"rows_in_loop_{kind}": embedded(is_resource, in_loop),
    }


@pytest.mark.parametrize("name", CASES)
def test_gradients(like_tensorflow, name):
    def compute(tf):
        return evaluated(tf, CASES[name](tf, tf.constant([1.5, -2.0]), tf.constant([3.0, 0.5])))

    like_tensorflow(compute)


def test_registered_gradient():
    @tf.RegisterGradient("ReversedForTest")
    def _(op, first, second):
        return None, tf.concat([second, -first], 0)

    tf.NotDifferentiable("NoneForTest")
    x = tf.constant([1.0, 2.0])
    with x.graph.gradient_override_map({"Split": "ReversedForTest", "Sin": "NoneForTest"}):
        result = tf.split(x, 2)[0] + tf.reduce_sum(tf.sin(x))
    assert run(tf, tf.gradients(result, x))[0].tolist() == [0, -1]
    with pytest.raises(KeyError, match="already registered"):
        tf.RegisterGradient("Sin")(_)


def test_overrides_survive_export(fresh_graph):
    x = tf.constant([1.5], name="x")
    with fresh_graph.gradient_override_map({"Round": "Identity"}):
        tf.round(x, name="rounded")
    tf.identity(tf.custom_gradient(lambda a: (a * 2, tf.negative))(x), name="custom")
    names = ["x:0", "rounded:0", "custom:0"]
    x, rounded, custom = tf.import_graph_def(fresh_graph.as_graph_def(), return_elements=names)
    assert run(tf, tf.gradients(rounded, x)) == [1]
    with pytest.raises(LookupError, match="CustomGradient"):
        tf.gradients(custom, x)


def test_function_with_random_op_is_refused():
    library, double = tf.GraphDef(), gradient_programs.DOUBLE
    gradient_programs.add_function(
        library, "shuffled", {"x": double}, {"y": ("RandomShuffle", "x")}, {"y:output:0": double}
    )
    tf.import_graph_def(library)
    x = tf.ones([2], "float64")
    [y] = tf.raw_ops.StatefulPartitionedCall(args=[x], Tout=["float64"], f="shuffled")
    with pytest.raises(LookupError, match="RandomShuffle"):
        tf.gradients(y, x)


def test_jacobian():
    x, unused = tf.constant([1.0, 2.0]), tf.constant(3.0)
    with tf.GradientTape() as tape:
        tape.watch([x, unused])
        y = x * x[0]
    for_x, for_unused = tape.jacobian(y, [x, unused])
    assert run(tf, for_x).tolist() == [[2, 0], [2, 1]]
    assert for_unused is None


def test_long_chain():
    x = y = tf.constant(1.0)
    for _ in range(3000):
        y = -y
    looped = gradient_programs.repeat(tf, 2, lambda i, h: h * y, y)
    assert run(tf, tf.gradients(looped, x)) == [3]


def test_known_shapes_need_no_broadcast_ops(fresh_graph):
    x, bias = tf.placeholder("float32", [None, 4]), tf.zeros([4])
    tf.gradients(tf.tanh(x + bias) * 2, [x, bias])
    assert "BroadcastGradientArgs" not in {op.type for op in fresh_graph.get_operations()}


CONTROL_FLOW = [
    gradient_programs.nested_branches,
    gradient_programs.loop_that_gathers,
    gradient_programs.loops_in_branches_in_loop,
    gradient_programs.nested_maps,
]


def built(program):
    sources = [tf.identity(sample(*shape, dtype="float64")) for shape in [(3, 2), (2,)]]
    return tf.nest.flatten(program(tf, *sources)), sources


def dense_gradients(results, sources):
    return [tf.convert_to_tensor(grad) for grad in tf.gradients(results, sources)]


@pytest.mark.parametrize("program", CONTROL_FLOW)
def test_imported_graph(program, fresh_graph):
    results, sources = built(program)
    names = [tensor.name for tensor in results + sources]
    copies = tf.import_graph_def(fresh_graph.as_graph_def(), return_elements=names)
    expected = run(tf, dense_gradients(results, sources))
    for pair in zip(run(tf, dense_gradients(copies[:-2], copies[-2:])), expected, strict=True):
        np.testing.assert_allclose(*pair)


@pytest.mark.parametrize("program", CONTROL_FLOW)
def test_tensorflow_runs_the_graph(program, fresh_graph):
    pytest.importorskip("tensorflow")
    real = tensorflow()
    results, sources = built(program)
    fetches = results + dense_gradients(results, sources)
    with real.Graph().as_default():
        wire = fresh_graph.as_graph_def().SerializeToString()
        real.import_graph_def(real.GraphDef.FromString(wire), name="")
        expected = run(real, [tensor.name for tensor in fetches])
    for pair in zip(run(tf, fetches), expected, strict=True):
        np.testing.assert_allclose(*pair)


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_tape_in_a_loop_that_has_read_the_variable_already(use_resource):
    w = tf.Variable(3.0, use_resource=use_resource)

    def body(total):
        total += w
        with tf.GradientTape() as tape:
            loss = w * w
        return total + tape.gradient(loss, w)

    total = tf.while_loop(lambda total: total < 10, body, [0.0])
    with tf.Session() as session:
        session.run(w.initializer)
        assert session.run(total) == 18
