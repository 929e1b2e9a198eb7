"""Every registered gradient against central differences."""

import numpy as np
import pytest

import tinytf as tf
from gradient_cases import OP_CASES, PROGRAMS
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


def is_inexact(value):
    return isinstance(value, np.ndarray) and value.dtype.kind in "fc"


def random_like(array, seed):
    return sample(*array.shape, dtype=array.dtype, low=-1.0, high=1.0, seed=seed)


def assert_matches_differences(results, feeds):
    """Compares along one random direction for each fed tensor, with random weights on results."""
    results = [tensor for tensor in tf.nest.flatten(results) if not tensor.dtype.is_integer]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        values = [np.asarray(value) for value in session.run(results, feeds)]
        weights = [random_like(value, f"weights{index}") for index, value in enumerate(values)]
        is_single = any(array.real.dtype == np.float32 for array in [*values, *feeds.values()])
        step, tolerance = (2e-3, 2e-2) if is_single else (1e-6, 1e-5)

        def loss(changed):
            pairs = zip(weights, session.run(results, feeds | changed), strict=True)
            return sum(np.vdot(weight.astype(complex), value).real for weight, value in pairs)

        grads = tf.gradients(results, list(feeds), weights)
        grads = session.run([tf.convert_to_tensor(grad) for grad in grads], feeds)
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
def test_op(op, arguments, knows_shapes):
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
    assert_matches_differences([t for t in results if t.dtype != tf.bool], feeds)


@pytest.mark.parametrize("knows_shapes", [True, False])
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.__name__)
def test_program(program, knows_shapes, monkeypatch):
    used, function_for = set(), registry.function_for
    monkeypatch.setattr(registry, "function_for", lambda op: used.add(op.type) or function_for(op))
    values = [sample(3, 2, dtype="float64"), sample(2, dtype="float64")]
    sources = [
        tf.placeholder("float64", v.shape if knows_shapes else [None] * v.ndim) for v in values
    ]
    assert_matches_differences(program(tf, *sources), dict(zip(sources, values, strict=True)))
    assert used >= set(PROGRAMS[program])


def test_no_gradient_is_left_out():
    built_in = {
        op for op, function in registry.functions().items() if function and hasattr(tf.raw_ops, op)
    }
    checked = {op for op, _ in OP_CASES}.union(*PROGRAMS.values())
    assert built_in - checked == NOT_DERIVATIVES
