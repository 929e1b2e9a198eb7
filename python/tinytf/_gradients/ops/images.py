"""Resizing, cropping and colour."""

from __future__ import annotations

from typing import Any, NamedTuple

from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, attrs, int32, where
from tinytf._gradients.registry import gradient, no_gradient
from tinytf._ops import array_ops, math_ops

_SAMPLING = "align_corners half_pixel_centers"

no_gradient("HSVToRGB")


@gradient("ResizeBilinear", "ResizeBicubic")
def _resize(op: Op, grad: Tensor) -> Any:
    resize_grad = getattr(raw_ops, f"{op.type}Grad")
    return resize_grad(grads=grad, original_image=op.inputs[0], **attrs(op, _SAMPLING)), None


@gradient("ResizeNearestNeighbor")
def _resize_nearest(op: Op, grad: Tensor) -> Any:
    size = array_ops.shape(op.inputs[0])[1:3]
    return raw_ops.ResizeNearestNeighborGrad(grads=grad, size=size, **attrs(op, _SAMPLING)), None


@gradient("ResizeBilinearGrad", "ResizeBicubicGrad", "ResizeNearestNeighborGrad")
def _resize_grad(op: Op, grad: Tensor) -> Any:
    resize, incoming = getattr(raw_ops, op.type.removesuffix("Grad")), op.inputs[0]
    resized = resize(images=grad, size=array_ops.shape(incoming)[1:3], **attrs(op, _SAMPLING))
    return math_ops.cast(resized, incoming.dtype), None


@gradient("ScaleAndTranslate")
def _scale_and_translate(op: Op, grad: Tensor) -> Any:
    images, _, scale, translation = op.inputs
    result = raw_ops.ScaleAndTranslateGrad(
        grads=grad,
        original_image=math_ops.to_float(images),
        scale=scale,
        translation=translation,
        **attrs(op, "kernel_type antialias"),
    )
    return math_ops.cast(result, images.dtype.base_dtype), None, None, None


@gradient("ScaleAndTranslateGrad")
def _scale_and_translate_grad(op: Op, grad: Tensor) -> Any:
    incoming, _, scale, translation = op.inputs
    result = raw_ops.ScaleAndTranslate(
        images=grad,
        size=array_ops.shape(incoming)[1:3],
        scale=scale,
        translation=translation,
        **attrs(op, "kernel_type antialias"),
    )
    return result, None, None, None


class _Tap(NamedTuple):
    """One of the pixels along an axis that a sample mixes; each field is [boxes, samples]."""

    pixel: Tensor
    weight: Tensor
    # The weight's derivative by the sample's position.
    slope: Tensor


def _crop_axis(
    start: Tensor, end: Tensor, size: Tensor, count: Tensor
) -> tuple[list[_Tap], _Tap, Tensor]:
    """The linear taps, the nearest one, and each sample's fraction of the way along the box."""
    last, steps = math_ops.to_float(size - 1), math_ops.to_float(math_ops.maximum(count - 1, 1))
    numbers = math_ops.to_float(array_ops.range(count))
    spread = start * last + numbers * ((end - start) * last / steps)
    position = where(count > 1, spread, 0.5 * (start + end) * last)
    is_inside = (position >= 0) & (position <= last)
    position, inside = where(is_inside, position), math_ops.to_float(is_inside)
    fractions = where(count > 1, numbers / steps, 0.5)
    nearest = _Tap(int32(math_ops.floor(position + 0.5)), inside, inside * 0)
    low = math_ops.floor(position)
    below = _Tap(int32(low), inside * (1 - position + low), -inside * last)
    above = _Tap(int32(math_ops.ceil(position)), inside * (position - low), inside * last)
    return [below, above], nearest, fractions


@gradient("CropAndResize")
def _crop_and_resize(op: Op, grad: Tensor) -> Any:
    images, boxes, box_images, size = op.inputs
    shape, is_nearest = array_ops.shape(images), op.get_attr("method") == b"nearest"
    top, left, bottom, right = array_ops.split(boxes, 4, 1)
    rows, nearest_row, down = _crop_axis(top, bottom, shape[1], size[0])
    columns, nearest_column, across = _crop_axis(left, right, shape[2], size[1])
    pixel_count = shape[0] * shape[1] * shape[2]

    def outer(for_rows: Tensor, for_columns: Tensor) -> Tensor:
        return for_rows[:, :, None] * for_columns[:, None, :]

    def pixels(row: _Tap, column: _Tap) -> Tensor:
        lines = box_images[:, None] * shape[1] + row.pixel
        return lines[:, :, None] * shape[2] + column.pixel[:, None, :]

    corners = [(row, column, pixels(row, column)) for row in rows for column in columns]

    def for_images() -> Tensor:
        nearest = (nearest_row, nearest_column, pixels(nearest_row, nearest_column))
        sums = [
            raw_ops.UnsortedSegmentSum(
                data=grad * outer(row.weight, column.weight)[..., None],
                segment_ids=numbers,
                num_segments=pixel_count,
            )
            for row, column, numbers in ([nearest] if is_nearest else corners)
        ]
        return math_ops.cast(
            array_ops.reshape(math_ops.add_n(sums), shape), images.dtype.base_dtype
        )

    def for_boxes() -> Tensor:
        # Nearest sampling has no slope, so it borrows the bilinear one, as in TensorFlow.
        flat = array_ops.reshape(math_ops.to_float(images), [pixel_count, shape[3]])
        vertical: Any = 0.0
        horizontal: Any = 0.0
        for row, column, numbers in corners:
            read = math_ops.reduce_sum(array_ops.gather(flat, numbers) * grad, 3)
            vertical += math_ops.reduce_sum(read * outer(row.slope, column.weight), 2)
            horizontal += math_ops.reduce_sum(read * outer(row.weight, column.slope), 1)
        edges = [
            vertical * (1 - down),
            horizontal * (1 - across),
            vertical * down,
            horizontal * across,
        ]
        return array_ops.stack([math_ops.reduce_sum(edge, 1) for edge in edges], 1)

    return for_images, for_boxes, None, None


@gradient("AdjustContrastv2")
def _adjust_contrast(op: Op, grad: Tensor) -> Any:
    images, factor = op.inputs

    def centred(values: Tensor) -> Tensor:
        return values - math_ops.reduce_mean(values, [-3, -2], keepdims=True)

    return (
        lambda: grad + math_ops.cast(factor - 1, grad.dtype) * centred(grad),
        lambda: math_ops.to_float(math_ops.reduce_sum(grad * centred(images))),
    )


@gradient("RGBToHSV")
def _rgb_to_hsv(op: Op, grad: Tensor) -> Tensor:
    rgb, dtype = op.inputs[0], grad.dtype
    for_hue, for_saturation, for_value = array_ops.split(grad, 3, -1)
    highest = array_ops.one_hot(math_ops.argmax(rgb, -1), 3, dtype=dtype)
    lowest = array_ops.one_hot(math_ops.argmin(rgb, -1), 3, dtype=dtype)

    def picked(weights: Tensor) -> Tensor:
        return math_ops.reduce_sum(rgb * weights, -1, keepdims=True)

    # The hue is a sixth of the other two channels' difference over the range, plus a constant.
    turn = array_ops.roll(highest, 1, -1) - array_ops.roll(highest, -1, -1)
    extent, divide = highest - lowest, math_ops.div_no_nan
    value, span = picked(highest), picked(extent)
    hue = divide(turn - extent * divide(picked(turn), span), 6 * span)
    saturation = divide(extent - highest * divide(span, value), value)
    return for_hue * hue + for_saturation * saturation + for_value * highest
