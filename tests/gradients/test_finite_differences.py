"""Every registered gradient and composite function against central differences, to second order."""

import numpy as np
import pytest

import tinytf as tf
from gradient_cases import OP_CASES, PROGRAMS
from gradient_composites import COMPOSITES
from oracle import sample
from tinytf._gradients import registry

# Their gradients are by definition not those of their results, and are checked elsewhere.
NOT_DERIVATIVES = {
    "PreventGradient",
    "QuantizeAndDequantizeV2",
    "QuantizeAndDequantizeV3",
    "FakeQuantWithMinMaxArgs",
    "FakeQuantWithMinMaxVars",
    "FakeQuantWithMinMaxVarsPerChannel",
}
ONLY_FIRST_ORDER = ["CTCLoss", "CTCLossV2"]
# These take a gradient within, so their first order is already a second.
DIFFERENTIATE_THEMSELVES = {
    "gradient_in_loop",
    "gradient_of_loop",
    "resource_variable",
    "legacy_variable",
}


def is_inexact(value):
    return isinstance(value, np.ndarray) and value.dtype.kind in "fc"


def random_like(array, seed):
    return sample(*array.shape, dtype=array.dtype, low=-1.0, high=1.0, seed=seed)


def gradients_of(results, sources, weights):
    grads = tf.gradients(results, sources, weights, unconnected_gradients="zero")
    return [tf.convert_to_tensor(grad) for grad in grads]


def assert_order_matches(order, results, feeds):
    """For the second order, the results are gradients, and their weights are sources too."""
    results = [tensor for tensor in tf.nest.flatten(results) if not tensor.dtype.is_integer]
    if order == 2:
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            values = [np.asarray(value) for value in session.run(results, feeds)]
        weights = {
            tf.placeholder(value.dtype, result.shape): random_like(value, f"inner{index}")
            for index, (result, value) in enumerate(zip(results, values, strict=True))
        }
        results, feeds = gradients_of(results, list(feeds), list(weights)), feeds | weights
    assert_matches_differences(results, feeds)


def assert_matches_differences(results, feeds):
    """Compares along one random direction for each fed tensor, with random weights on results."""
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        values = [np.asarray(value) for value in session.run(results, feeds)]
        weights = [random_like(value, f"weights{index}") for index, value in enumerate(values)]
        is_single = any(array.real.dtype == np.float32 for array in [*values, *feeds.values()])
        step, tolerance = (2e-3, 2e-2) if is_single else (1e-6, 1e-5)

        def loss(changed):
            pairs = zip(weights, session.run(results, feeds | changed), strict=True)
            return sum(np.vdot(weight.astype(complex), value).real for weight, value in pairs)

        grads = session.run(gradients_of(results, list(feeds), weights), feeds)
        for index, ((source, value), grad) in enumerate(zip(feeds.items(), grads, strict=True)):
            assert grad.shape == value.shape
            direction = random_like(value, f"direction{index}")
            rise = loss({source: value + step * direction}) - loss(
                {source: value - step * direction}
            )
            expected = pytest.approx(rise / (2 * step), rel=tolerance, abs=tolerance / 10)
            assert np.vdot(grad, direction).real == expected


@pytest.mark.parametrize("knows_shapes", [True, False])
@pytest.mark.parametrize(("op", "arguments"), OP_CASES)
@pytest.mark.parametrize("order", [1, 2])
def test_op(op, arguments, knows_shapes, order):
    feeds = {}

    def given(value):
        if isinstance(value, list) and value and isinstance(value[0], np.ndarray):
            return [given(item) for item in value]
        if is_inexact(value):
            keeps_shape = knows_shapes or op == "Dilation2D"
            placeholder = tf.placeholder(value.dtype, value.shape if keeps_shape else None)
            feeds[placeholder] = value
            return placeholder
        if isinstance(value, np.ndarray) and not knows_shapes:
            return tf.placeholder_with_default(value, None)
        return value

    arguments = {key: given(value) for key, value in arguments.items()}
    outputs = arguments.pop("used", slice(None))
    results = tf.nest.flatten(getattr(tf.raw_ops, op)(**arguments))[outputs]
    assert_order_matches(order, [t for t in results if t.dtype != tf.bool], feeds)


@pytest.mark.parametrize("knows_shapes", [True, False])
@pytest.mark.parametrize(
    ("program", "order"),
    [(program, 1) for program in PROGRAMS]
    + [(program, 2) for program in PROGRAMS if program.__name__ not in DIFFERENTIATE_THEMSELVES],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_program(program, knows_shapes, order, monkeypatch):
    used, function_for = set(), registry.function_for
    monkeypatch.setattr(registry, "function_for", lambda op: used.add(op.type) or function_for(op))
    values = [sample(3, 2, dtype="float64"), sample(2, dtype="float64")]
    sources = [
        tf.placeholder("float64", v.shape if knows_shapes else [None] * v.ndim) for v in values
    ]
    assert_order_matches(order, program(tf, *sources), dict(zip(sources, values, strict=True)))
    assert used >= set(PROGRAMS[program])


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("expression", COMPOSITES)
def test_composite(expression, order):
    shapes = dict(x=(3, 4), y=(3, 4), v=(4,), cube=(2, 3, 4), images=(2, 4, 4, 3))
    used = compile(expression, "composite", "eval").co_names
    values = {
        name: sample(*shape, dtype="float64", seed=name)
        for name, shape in shapes.items()
        if name in used
    }
    values |= {"zero": np.zeros(4)} if "zero" in used else {}
    sources = {name: tf.placeholder("float64", value.shape) for name, value in values.items()}
    tf.set_random_seed(1)
    results = eval(expression, {"tf": tf, "np": np, "nn": tf.nn, "f": tf.to_float, **sources})
    assert_order_matches(order, results, {sources[name]: values[name] for name in sources})


@pytest.mark.parametrize("op", ONLY_FIRST_ORDER)
def test_ctc_loss(op):
    logits = tf.placeholder("float32", [5, 2, 4])
    labels = dict(labels_indices=[[0, 0], [0, 1], [1, 0]], labels_values=[1, 1, 2])
    loss, _ = getattr(tf.raw_ops, op)(inputs=logits, sequence_length=[5, 3], **labels)
    assert_matches_differences([loss], {logits: sample(5, 2, 4)})


def test_no_gradient_is_left_out():
    built_in = {
        op for op, function in registry.functions().items() if function and hasattr(tf.raw_ops, op)
    }
    checked = {op for op, _ in OP_CASES}.union(ONLY_FIRST_ORDER, *PROGRAMS.values())
    assert built_in - checked == NOT_DERIVATIVES
