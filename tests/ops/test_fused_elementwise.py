"""The internal ops that fusion passes emit, against the ops that they replace."""

import random

import numpy as np
import pytest

import tinytf as tf
from oracle import run, run_op, sample
from tinytf._framework.op_call import op_function

BINARY = {"AddV2": np.add, "Sub": np.subtract, "Mul": np.multiply, "Maximum": np.maximum}
UNARY = {"Neg": np.negative, "Tanh": np.tanh, "Relu6": lambda x: np.clip(x, 0, 6)}
UNARY["hard_sigmoid"] = lambda x: np.clip(x + 3, 0, 6) / 6
SHAPES = [(), (128,), (2, 0), (5, 7, 3), (3, 120, 40), (2, 3, 5000), (4, 2, 9, 200)]


def fused(inputs, ops, operands, results):
    call = op_function("_FusedElementwise")
    return call(inputs=inputs, M=len(results), ops=ops, operands=operands, results=results)


def random_input(generator, shape):
    if generator.random() < 0.5:
        shape = [generator.choice([1, size]) for size in shape[generator.randint(0, len(shape)) :]]
    return sample(*shape, seed=generator.random())


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_random_programs_agree_with_numpy(shape):
    generator = random.Random(str(shape))
    for _ in range(25):
        arrays = [random_input(generator, shape) for _ in range(generator.randint(1, 4))]
        values, ops, operands = list(arrays), [], []
        for _ in range(generator.randint(1, 7)):
            op = generator.choice([*BINARY, *BINARY, *UNARY])
            unused = [value for value in range(len(values)) if value not in operands]
            pair = [generator.choice(unused), generator.randrange(len(values))]
            generator.shuffle(pair)
            used = pair if op in BINARY else pair[:1]
            values.append((BINARY | UNARY)[op](*[values[value] for value in used]))
            ops.append(op)
            operands += [*used, -1][:2]
        results = [value for value in range(len(values)) if value not in operands]
        results += generator.sample(range(len(values)), generator.randint(0, 1))

        feeds = {tf.placeholder(tf.float32, array.shape): -array for array in arrays}
        # A computed input may be overwritten, which a fed one may not.
        outputs = fused([tf.raw_ops.Neg(x=x) for x in feeds], ops, operands, results)
        for output, got, value in zip(outputs, run(tf, outputs, feeds), results, strict=True):
            assert tuple(output.shape.as_list()) == np.shape(got) == values[value].shape
            np.testing.assert_allclose(got, values[value], 1e-4, 1e-5)


@pytest.mark.parametrize(
    ("ops", "operands", "results"),
    [(["Sin"], [0, -1], [1]), (["Neg"], [1, -1], [1]), (["Mul"], [0, -1], [1]), ([], [], [1])],
)
def test_a_bad_program_is_refused(ops, operands, results):
    with pytest.raises(ValueError, match=r"cannot|do not name"):
        fused([sample(2)], ops, operands, results)


def test_layer_norm():
    x, scale, offset = sample(3, 90, 70), sample(70), sample(70, seed=1)
    [got] = run_op(tf, "_LayerNorm", x=x, scale=scale, offset=offset, epsilon=0.1)["results"]
    standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 0.1)
    np.testing.assert_allclose(got, standard * scale + offset, 1e-5, 1e-6)


def test_activation_by_name():
    x = sample(50)
    [got] = run_op(tf, "_Activation", x=x, activation="leaky_relu", alpha=0.5)["results"]
    np.testing.assert_array_equal(got, np.where(x > 0, x, x / 2))
