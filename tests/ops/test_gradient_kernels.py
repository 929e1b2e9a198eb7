"""A gradient kernel whose inputs disagree fails, even where its result would be empty."""

import numpy as np
import pytest

import tinytf as tf
from oracle import run_op


def ones(*shape):
    return np.ones(shape, "float32")


def sizes(*shape):
    return np.array(shape, "int32")


WINDOW = {"strides": [1] * 4, "padding": "SAME"}
RESIZED = {"grads": ones(1, 2, 2, 1), "original_image": ones(2, 3, 3, 4)}
CASES = {
    "ResizeBilinearGrad": RESIZED,
    "ResizeBicubicGrad": RESIZED,
    "Conv2DBackpropInput": dict(
        input_sizes=sizes(3, 2, 2, 1),
        filter=ones(1, 1, 1, 0),
        out_backprop=ones(5, 2, 2, 0),
        **WINDOW,
    ),
    "Conv2DBackpropFilter": dict(
        input=ones(1, 2, 2, 1), filter_sizes=sizes(0), out_backprop=ones(1, 2, 2, 1), **WINDOW
    ),
}


@pytest.mark.parametrize("op", CASES)
def test_mismatched_shapes_are_refused(op):
    with tf.Graph().as_default(), pytest.raises(tf.errors.InvalidArgumentError, match=op):
        run_op(tf, op, **CASES[op])
