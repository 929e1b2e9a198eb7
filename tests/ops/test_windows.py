import numpy as np
import pytest

import tinytf as tf
from oracle import run, run_op, sample


def window(stride, padding, attrs, axes=2):
    spatial = [stride] * axes if isinstance(stride, int) else list(stride)
    first = attrs.get("data_format", "").startswith("NC")
    strides = [1, 1, *spatial] if first else [1, *spatial, 1]
    if not isinstance(padding, str):
        attrs = attrs | dict(explicit_paddings=padding)
    return (
        dict(strides=strides, padding=padding if isinstance(padding, str) else "EXPLICIT") | attrs
    )


def conv(image, taps, stride=1, padding="SAME", op="Conv2D", dtype="float32", **attrs):
    arrays = dict(input=sample(*image, dtype=dtype), filter=sample(*taps, dtype=dtype, seed=1))
    return op, arrays | window(stride, padding, attrs, 3 if op == "Conv3D" else 2)


def depthwise(*arguments, **attrs):
    return conv(*arguments, op="DepthwiseConv2dNative", **attrs)


def backprops(op, image, taps, output, stride=1, padding="SAME", dtype="float32", **attrs):
    shared = window(stride, padding, attrs, len(image) - 2)
    shared["out_backprop"] = sample(*output, dtype=dtype, seed=2)
    suffix = "V2" if op == "Conv3D" else ""
    of_input = dict(input_sizes=np.int32(image), filter=sample(*taps, dtype=dtype))
    of_filter = dict(input=sample(*image, dtype=dtype), filter_sizes=np.int32(taps))
    yield f"{op}BackpropInput{suffix}", of_input | shared
    yield f"{op}BackpropFilter{suffix}", of_filter | shared


def pool(op, image, size, stride, padding="SAME", dtype="float32", **attrs):
    name = "value" if op == "AvgPool" else "input"
    arguments = {name: sample(*image, dtype=dtype, low=-9, high=9), "ksize": size}
    return op, arguments | window(stride, padding, attrs, len(size) - 2)


def pool_gradient(op, image, output, size, stride, padding="SAME", dtype="float32", **attrs):
    gradient = sample(*output, dtype=dtype, seed=3)
    if op.startswith("Avg"):
        arguments = dict(orig_input_shape=np.int32(image))
    else:
        values = sample(*image, dtype=dtype)
        arguments = dict(orig_input=values, orig_output=np.zeros(output, dtype))
    return op, arguments | dict(grad=gradient, ksize=size) | window(
        stride, padding, attrs, len(size) - 2
    )


def dilation(image, taps, stride, rate, padding, dtype="float32"):
    return conv(image, taps, stride, padding, "Dilation2D", dtype, rates=[1, rate, rate, 1])


CONVOLUTIONS = [
    conv((2, 9, 8, 3), (3, 3, 3, 20)),
    conv((1, 13, 14, 24), (3, 3, 24, 40)),
    conv((2, 10, 7, 16), (3, 3, 16, 17), padding="VALID"),
    conv((1, 12, 11, 3), (7, 7, 3, 8), 2),
    conv((1, 9, 9, 20), (1, 1, 20, 33), 2),
    conv((1, 9, 10, 33), (5, 5, 33, 1)),
    conv((1, 8, 9, 6), (2, 4, 2, 9), (3, 1)),
    conv((1, 8, 9, 4), (3, 3, 1, 8)),
    conv((1, 12, 9, 2), (3, 2, 2, 3), padding="VALID", dilations=[1, 3, 2, 1]),
    conv((1, 5, 4, 2), (2, 2, 2, 3), 2, [0, 0, 4, 0, 1, 3, 0, 0]),
    conv((2, 3, 6, 5), (3, 3, 3, 4), 2, data_format="NCHW"),
    conv((1, 2, 5, 2), (3, 3, 2, 4), padding="VALID"),
    conv((1, 1, 5, 2), (3, 3, 2, 4), padding="VALID"),
    *(conv((1, 5, 6, 2), (3, 2, 2, 3), dtype=dtype) for dtype in ("float16", "float64", "int32")),
    conv((1, 5, 5, 4), (3, 3, 2, 3)),
    conv((1, 5, 5, 2), (3, 3, 2, 0)),
    conv((1, 5, 5, 2), (3, 3, 2, 3), strides=[2, 1, 1, 1]),
    conv((1, 5, 5, 2), (3, 3, 2, 3), dilations=[1, 1, 1, 2]),
    conv((1, 5, 5, 2), (3, 3, 2, 3), padding=[0, 0, 1, 1, 1, 1, 0, 1]),
    conv((5, 5, 2), (3, 3, 2, 3)),
    conv((2, 4, 5, 6, 3), (2, 3, 3, 3, 5), (2, 1, 2), op="Conv3D"),
    conv((1, 4, 5, 6, 2), (2, 2, 3, 2, 3), 1, "VALID", "Conv3D", "float64"),
    depthwise((2, 9, 19, 21), (3, 3, 21, 1)),
    depthwise((1, 9, 20, 16), (5, 5, 16, 1), 2),
    depthwise((1, 8, 9, 3), (2, 4, 3, 3), 1, "VALID"),
    depthwise((1, 6, 6, 1), (3, 3, 1, 4), 2, [0, 0, 2, 1, 0, 2, 0, 0]),
    depthwise((1, 6, 6, 3), (3, 3, 3, 2), dtype="float64"),
    dilation((2, 7, 8, 3), (3, 2, 3), 2, 1, "SAME"),
    dilation((1, 7, 8, 2), (2, 2, 2), 1, 3, "VALID", "int32"),
    dilation((1, 7, 8, 2), (2, 2, 3), 1, 1, "VALID"),
]
GRADIENTS = [
    *backprops("Conv2D", (2, 7, 6, 3), (3, 3, 3, 5), (2, 7, 6, 5)),
    *backprops("Conv2D", (2, 8, 9, 17), (4, 3, 17, 6), (2, 4, 5, 6), 2),
    *backprops("Conv2D", (1, 9, 8, 2), (2, 1, 2, 3), (1, 3, 3, 3), 3, "VALID"),
    *backprops("Conv2D", (1, 8, 8, 2), (3, 3, 2, 3), (1, 8, 8, 3), dilations=[1, 2, 3, 1]),
    *backprops("Conv2D", (1, 5, 5, 2), (3, 3, 2, 3), (1, 3, 2, 3), 2, [0, 0, 2, 1, 0, 1, 0, 0]),
    *backprops("Conv2D", (1, 2, 5, 6), (3, 3, 2, 3), (1, 3, 3, 3), 2, data_format="NCHW"),
    *backprops("Conv2D", (1, 5, 5, 2), (3, 3, 2, 3), (1, 3, 3, 3), 2, dtype="float64"),
    *backprops("Conv2D", (1, 5, 5, 2), (3, 3, 2, 3), (1, 3, 3, 3), 2, dtype="float16"),
    *backprops("Conv2D", (0, 5, 5, 2), (3, 3, 2, 3), (0, 5, 5, 3)),
    *backprops("DepthwiseConv2dNative", (2, 7, 6, 5), (3, 3, 5, 1), (2, 7, 6, 5)),
    *backprops("DepthwiseConv2dNative", (1, 7, 6, 3), (2, 3, 3, 2), (1, 3, 2, 6), 2, "VALID"),
    *backprops("Conv3D", (2, 4, 5, 3, 2), (2, 3, 2, 2, 3), (2, 2, 3, 2, 3), 2),
]
POOLS = [
    pool("MaxPool", (2, 9, 8, 70), [1, 3, 3, 1], 2),
    pool("MaxPool", (1, 6, 7, 3), [1, 3, 2, 1], 2, [0, 0, 2, 1, 0, 1, 0, 0]),
    pool("MaxPool", (1, 3, 6, 7), [1, 1, 2, 3], 2, "VALID", data_format="NCHW"),
    pool("MaxPool", (1, 2, 3, 6), [1, 1, 1, 3], 1, strides=[1, 1, 1, 3]),
    pool("MaxPool", (1, 2, 3, 6), [1, 2, 1, 3], 1, strides=[1, 1, 1, 3]),
    pool("MaxPool", (2, 4, 4, 1), [2, 1, 1, 1], 1),
    pool("MaxPool", (0, 4, 4, 3), [1, 2, 2, 1], 2),
    pool("MaxPool", (4, 4, 3), [1, 2, 2, 1], 2),
    *(
        pool("MaxPool", (1, 5, 4, 2), [1, 2, 3, 1], 2, dtype=t)
        for t in ("float16", "float64", "int8")
    ),
    pool("MaxPoolV2", (1, 5, 6, 4), np.int32([1, 3, 2, 1]), 2),
    pool("MaxPoolWithArgmax", (2, 5, 6, 3), [1, 2, 3, 1], 2),
    pool(
        "MaxPoolWithArgmax",
        (2, 5, 6, 3),
        [1, 3, 3, 1],
        1,
        dtype="int32",
        include_batch_in_index=True,
    ),
    pool("AvgPool", (2, 9, 8, 70), [1, 3, 4, 1], (1, 2)),
    pool("AvgPool", (1, 7, 7, 5), [1, 7, 7, 1], 1, "VALID"),
    pool("AvgPool", (1, 5, 4, 2), [1, 9, 3, 1], 2, dtype="float64"),
    pool("MaxPool3D", (2, 5, 4, 6, 3), [1, 3, 2, 2, 1], 2),
    pool("AvgPool3D", (2, 5, 4, 6, 3), [1, 3, 2, 3, 1], (1, 2, 2)),
    pool_gradient("MaxPoolGrad", (2, 6, 7, 3), (2, 3, 4, 3), [1, 3, 3, 1], 2, dtype="float64"),
    pool_gradient("MaxPoolGrad", (2, 6, 7, 3), (2, 3, 3, 3), [1, 3, 3, 1], 2, dtype="float64"),
    pool_gradient("MaxPoolGradV2", (1, 6, 6, 2), (1, 3, 3, 2), np.int32([1, 2, 2, 1]), 2),
    pool_gradient("AvgPoolGrad", (2, 6, 7, 3), (2, 3, 4, 3), [1, 3, 3, 1], 2),
    pool_gradient("AvgPool3DGrad", (1, 3, 4, 5, 2), (1, 2, 2, 3, 2), [1, 2, 3, 2, 1], 2),
]


@pytest.mark.parametrize(("op", "arguments"), CONVOLUTIONS + GRADIENTS + POOLS)
def test_op(like_tensorflow, op, arguments):
    like_tensorflow(lambda tf: run_op(tf, op, **arguments))


@pytest.mark.parametrize(("op", "arguments"), CONVOLUTIONS + GRADIENTS[::2])
def test_constant_filter(like_tensorflow, op, arguments):
    def compute(tf):
        name = "input" if "input" in arguments else "out_backprop"
        image = arguments[name]
        fed = tf.placeholder(image.dtype, [None, *image.shape[1:]])
        result = getattr(tf.raw_ops, op)(**arguments | {name: fed})
        shape = result.shape
        if op == "Conv2DBackpropInput":
            # As in TensorFlow 1, the batch is also known from `input_sizes`.
            shape = tf.TensorShape([None]).concatenate(shape[1:])
        return str(shape), run(tf, result, {fed: image})

    like_tensorflow(compute)


@pytest.mark.parametrize(
    ("pooling", "axes"), [("MaxPool{}", 2), ("MaxPool{}V2", 2), ("MaxPool3D{}", 3)]
)
@pytest.mark.parametrize("order", ["Grad", "GradGrad"])
def test_maximum_gradients(like_tensorflow, pooling, axes, order):
    def compute(tf):
        image = sample(2, *[5] * axes, 3)
        attrs = window(2, "SAME", dict(ksize=[1, *[3] * axes, 1]), axes)
        pooled = getattr(tf.raw_ops, pooling.format(""))(input=image, **attrs)
        gradient = sample(*(pooled.shape if order == "Grad" else image.shape), seed=1)
        inputs = dict(orig_input=image, orig_output=pooled, grad=gradient)
        return run(tf, getattr(tf.raw_ops, pooling.format(order))(**inputs, **attrs))

    like_tensorflow(compute)


@pytest.mark.parametrize("includes_batch", [False, True])
def test_gradient_from_argmax(like_tensorflow, includes_batch):
    def compute(tf):
        image = sample(2, 5, 6, 3)
        attrs = window(2, "SAME", dict(ksize=[1, 3, 3, 1], include_batch_in_index=includes_batch))
        pooled, argmax = tf.raw_ops.MaxPoolWithArgmax(input=image, **attrs)
        return run(
            tf, tf.raw_ops.MaxPoolGradWithArgmax(input=image, grad=pooled, argmax=argmax, **attrs)
        )

    like_tensorflow(compute)


def test_maximum_of_special_values(like_tensorflow):
    image = np.float32([np.nan, 1, 2, np.nan, -np.inf, -np.inf, np.inf, 0]).reshape(1, 1, 8, 1)
    attrs = window((1, 2), "VALID", dict(ksize=[1, 1, 2, 1]))
    like_tensorflow(lambda tf: run_op(tf, "MaxPool", input=image, **attrs))


def test_transposed_convolution_takes_height_and_width_alone(like_tensorflow):
    op, arguments = next(backprops("Conv2D", (2, 5, 6, 3), (3, 3, 3, 4), (2, 3, 3, 4), 2))
    like_tensorflow(lambda tf: run_op(tf, op, **arguments | dict(input_sizes=np.int32([5, 6]))))


@pytest.mark.parametrize(
    ("case", "channels"),
    [(conv((0, 5, 5, 2), (3, 3, 2, 7)), 7), (depthwise((0, 5, 5, 3), (3, 3, 3, 2)), 6)],
)
def test_an_empty_batch_keeps_the_filters_channels(case, channels):
    assert run_op(tf, case[0], **case[1])["results"][0].shape == (0, 5, 5, channels)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (depthwise((1, 6, 6, 4), (3, 3, 2, 2)), "depth 4, but the filter has 2"),
        *(
            (case, r"out_backprop has shape \[1, 4, 5, 3\]")
            for case in backprops("Conv2D", (1, 5, 5, 2), (3, 3, 2, 3), (1, 4, 5, 3))
        ),
        (pool("AvgPool", (1, 4, 4, 2), [1, 1, 1, 2], 1, strides=[1, 1, 1, 2]), "only max pooling"),
        (conv((1, 4, 4, 1), (3, 3, 1, 1), dilations=[1, 2**30, 2**30, 1]), "out of memory"),
    ],
)
def test_errors_name_their_cause(case, message):
    with pytest.raises(tf.errors.OpError, match=message):
        run_op(tf, case[0], **case[1])


def test_same_padding_in_three_dimensions_starts_at_the_first_pixel():
    line, strides = tf.reshape(tf.range(8.0), [1, 1, 1, 8, 1]), [1, 1, 1, 4, 1]
    pooled = tf.nn.max_pool3d(line, [1, 1, 1, 2, 1], strides, "SAME")
    summed = tf.nn.conv3d(line, tf.ones([1, 1, 2, 1, 1]), strides, "SAME")
    results = tf.Session().run([pooled, summed, *tf.gradients(pooled, line)])
    assert [x.ravel().tolist() for x in results] == [[1, 5], [1, 9], [0, 1, 0, 0, 0, 1, 0, 0]]
