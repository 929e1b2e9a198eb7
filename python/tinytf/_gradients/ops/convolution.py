"""Convolutions, pools and other ops over sliding windows."""

from __future__ import annotations

import math
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, attrs, reshape_like, where
from tinytf._gradients.registry import gradient
from tinytf._ops import array_ops, math_ops


def _convolution(forward: str, for_input: str, for_filter: str, attr_names: str) -> None:
    """Register three ops that are each other's gradients."""

    def convolve(op: Op, x: Tensor, weights: Tensor) -> Any:
        return lambda: getattr(raw_ops, forward)(input=x, filter=weights, **attrs(op, attr_names))

    def input_grad(op: Op, like: Tensor, weights: Tensor, grad: Tensor) -> Any:
        return lambda: getattr(raw_ops, for_input)(
            input_sizes=array_ops.shape(like),
            filter=weights,
            out_backprop=grad,
            **attrs(op, attr_names),
        )

    def filter_grad(op: Op, x: Tensor, like: Tensor, grad: Tensor) -> Any:
        return lambda: getattr(raw_ops, for_filter)(
            input=x, filter_sizes=array_ops.shape(like), out_backprop=grad, **attrs(op, attr_names)
        )

    @gradient(forward)
    def _forward(op: Op, grad: Tensor) -> Any:
        x, weights = op.inputs
        return input_grad(op, x, weights, grad), filter_grad(op, x, weights, grad)

    @gradient(for_input)
    def _for_input(op: Op, grad: Tensor) -> Any:
        _, weights, backprop = op.inputs
        return None, filter_grad(op, grad, weights, backprop), convolve(op, grad, weights)

    @gradient(for_filter)
    def _for_filter(op: Op, grad: Tensor) -> Any:
        x, _, backprop = op.inputs
        return input_grad(op, x, grad, backprop), None, convolve(op, x, grad)


_WINDOW = "strides padding data_format dilations"
_convolution(
    "Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter", f"{_WINDOW} explicit_paddings"
)
_convolution("Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2", _WINDOW)
_convolution(
    "DepthwiseConv2dNative",
    "DepthwiseConv2dNativeBackpropInput",
    "DepthwiseConv2dNativeBackpropFilter",
    f"{_WINDOW} explicit_paddings",
)

_POOL = "ksize strides padding data_format"


@gradient("AvgPool", "AvgPool3D")
def _average_pool(op: Op, grad: Tensor) -> Tensor:
    return getattr(raw_ops, f"{op.type}Grad")(
        orig_input_shape=array_ops.shape(op.inputs[0]), grad=grad, **attrs(op, _POOL)
    )


@gradient("AvgPoolGrad")
def _average_pool_grad(op: Op, grad: Tensor) -> Any:
    return None, raw_ops.AvgPool(value=grad, **attrs(op, _POOL))


@gradient("AvgPool3DGrad")
def _average_pool_3d_grad(op: Op, grad: Tensor) -> Any:
    return None, raw_ops.AvgPool3D(input=grad, **attrs(op, _POOL))


@gradient("MaxPool", "MaxPool3D")
def _max_pool(op: Op, grad: Tensor) -> Tensor:
    names = f"{_POOL} explicit_paddings" if op.type == "MaxPool" else _POOL
    return getattr(raw_ops, f"{op.type}Grad")(
        orig_input=op.inputs[0], orig_output=op.outputs[0], grad=grad, **attrs(op, names)
    )


@gradient("MaxPoolV2")
def _max_pool_v2(op: Op, grad: Tensor) -> Any:
    x, ksize, strides = op.inputs
    window = {"ksize": ksize, "strides": strides, **attrs(op, "padding data_format")}
    result = raw_ops.MaxPoolGradV2(orig_input=x, orig_output=op.outputs[0], grad=grad, **window)
    return result, None, None


@gradient("MaxPoolGrad", "MaxPool3DGrad", "MaxPoolGradV2")
@gradient("MaxPoolGradGrad", "MaxPool3DGradGrad", "MaxPoolGradGradV2")
def _max_pool_grad(op: Op, grad: Tensor) -> Any:
    """Spreading to the maxima and picking from them are each other's gradients."""
    x, y, _, *window = op.inputs
    is_picking = "GradGrad" in op.type
    other = op.type.replace(*("GradGrad", "Grad") if is_picking else ("Grad", "GradGrad"))
    if window:
        arguments = dict(attrs(op, "padding data_format"), ksize=window[0], strides=window[1])
    else:
        arguments = attrs(op, _POOL)
    passed = getattr(raw_ops, other)(orig_input=x, orig_output=y, grad=grad, **arguments)
    zeros = [lambda: array_ops.zeros_like(x), lambda: array_ops.zeros_like(y)]
    return [*zeros, passed, *[None] * len(window)]


@gradient("MaxPoolGradWithArgmax")
def _max_pool_grad_with_argmax(op: Op, grad: Tensor) -> Any:
    x, _, positions = op.inputs
    if op.get_attr("include_batch_in_index"):
        picked = array_ops.gather(array_ops.reshape(grad, [-1]), positions)
    else:
        count = array_ops.shape(x)[0]
        rows, places = (array_ops.reshape(tensor, [count, -1]) for tensor in (grad, positions))
        picked = reshape_like(array_ops.gather(rows, places, axis=1, batch_dims=1), positions)
    return lambda: array_ops.zeros_like(x), picked, None


@gradient("MaxPoolWithArgmax")
def _max_pool_with_argmax(op: Op, grad: Tensor, _: None) -> Tensor:
    return raw_ops.MaxPoolGradWithArgmax(
        input=op.inputs[0],
        grad=grad,
        argmax=op.outputs[1],
        **attrs(op, "ksize strides padding include_batch_in_index"),
    )


def _pixel_numbers(images: Tensor, window: dict[str, Any]) -> Tensor:
    """For each output position and window tap, the pixel that it reads; -1 in the padding."""
    shape = array_ops.shape(images)
    numbers = array_ops.reshape(
        array_ops.range(shape[1] * shape[2]) + 1, [1, shape[1], shape[2], 1]
    )
    return raw_ops.ExtractImagePatches(images=numbers, **window)[0] - 1


def _sum_into_pixels(taps: Tensor, numbers: Tensor, images: Tensor) -> Tensor:
    """Sum `taps`, of shape [batch, rows, columns, taps, channels], into the shape of `images`."""
    shape = array_ops.shape(images)
    sums = raw_ops.UnsortedSegmentSum(
        data=array_ops.transpose(taps, [1, 2, 3, 0, 4]),
        segment_ids=numbers,
        num_segments=shape[1] * shape[2],
    )
    return array_ops.reshape(array_ops.transpose(sums, [1, 0, 2]), shape)


@gradient("ExtractImagePatches")
def _image_patches(op: Op, grad: Tensor) -> Tensor:
    images, window = op.inputs[0], attrs(op, "ksizes strides rates padding")
    per_tap = [math.prod(window["ksizes"]), array_ops.shape(images)[3]]
    taps = array_ops.reshape(grad, array_ops.concat([array_ops.shape(grad)[:3], per_tap], 0))
    return _sum_into_pixels(taps, _pixel_numbers(images, window), images)


@gradient("Dilation2D")
def _dilation(op: Op, grad: Tensor) -> Any:
    images, weights = op.inputs
    sizes = weights._sizes()
    if sizes is None or None in sizes[:2]:
        raise ValueError(f"The gradient of '{op.name}' needs its filter's size: use set_shape")
    window = {"ksizes": [1, *sizes[:2], 1], **attrs(op, "strides rates padding")}
    numbers, shape, count = (
        _pixel_numbers(images, window),
        array_ops.shape(images),
        sizes[0] * sizes[1],
    )
    pixels = array_ops.reshape(images, [shape[0], shape[1] * shape[2], shape[3]])
    values = array_ops.gather(pixels, math_ops.maximum(numbers, 0), axis=1)
    values += array_ops.reshape(weights, [count, shape[3]])
    values = where(array_ops.expand_dims(numbers, -1) >= 0, values, -math.inf)
    best = math_ops.argmax(values, 3, output_type=dtypes.int32)
    taps = array_ops.one_hot(best, count, axis=3, dtype=grad.dtype) * array_ops.expand_dims(grad, 3)
    return (
        lambda: _sum_into_pixels(taps, numbers, images),
        lambda: reshape_like(math_ops.reduce_sum(taps, [0, 1, 2]), weights),
    )


@gradient("LRN")
def _local_response_normalization(op: Op, grad: Tensor) -> Tensor:
    x, y = op.inputs[0], op.outputs[0]
    radius, bias, alpha, beta = attrs(op, "depth_radius bias alpha beta").values()
    channels = array_ops.range(array_ops.shape(x)[3])
    band = math_ops.cast(abs(channels - array_ops.expand_dims(channels, 1)) <= radius, x.dtype)
    norm = bias + alpha * raw_ops.BatchMatMulV2(x=x * x, y=band)
    shared = raw_ops.BatchMatMulV2(x=grad * y / norm, y=band)
    return grad * norm**-beta - 2 * alpha * beta * x * shared
