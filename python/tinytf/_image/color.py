"""Changing the values of pixels."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops, random_ops
from tinytf._ops.arguments import Name, check_kind, thin
from tinytf._ops.checks import assert_non_negative
from tinytf._ops.control_flow import with_dependencies
from tinytf._ops.shapes import required
from tinytf._values.operand import Operand

IMAGE_AXES = [-3, -2, -1]
_YUV = [
    [0.299, 0.587, 0.114],
    [-0.14714119, -0.28886916, 0.43601035],
    [0.61497538, -0.51496512, -0.10001026],
]
_YIQ = [_YUV[0], [0.59590059, -0.27455667, -0.32134392], [0.21153661, -0.52273617, 0.31119955]]

rgb_to_hsv = thin("RGBToHSV", "images", "Hue, saturation and value, each in [0, 1].")
hsv_to_rgb = thin("HSVToRGB", "images", "Undoes `rgb_to_hsv`.")


def convert_image_dtype(
    image: Any, dtype: Any, saturate: bool = False, name: Name = None
) -> Tensor:
    """The image in another dtype. Floats span [0, 1], and integers their whole positive range."""
    image, dtype = convert_to_tensor(image, name="image"), dtypes.as_dtype(dtype)
    source, cast = image.dtype.base_dtype, math_ops.saturate_cast if saturate else math_ops.cast
    if not (dtype.is_floating or dtype.is_integer):
        raise AttributeError(f"An image holds floats or integers, not {dtype.name}")
    if dtype == source:
        return array_ops.identity(image, name)
    with name_scope(name, "convert_image", [image]) as scope:
        if source.is_floating:
            scaled = image if dtype.is_floating else image * (int(dtype.max) + 0.5)
            return (math_ops.cast if dtype.is_floating else cast)(scaled, dtype, scope)
        if dtype.is_floating:
            return math_ops.multiply(math_ops.cast(image, dtype), 1.0 / int(source.max), scope)
        levels, new_levels = int(source.max) + 1, int(dtype.max) + 1
        if levels > new_levels:
            return cast(image // (levels // new_levels), dtype, scope)
        return math_ops.multiply(cast(image, dtype), new_levels // levels, scope)


def _in_floats(image: Any, name: str, change: Callable[[Tensor], Tensor]) -> Tensor:
    with name_scope(name, None, [image]):
        image = convert_to_tensor(image, name="image")
        is_float = image.dtype.base_dtype in (dtypes.float16, dtypes.float32)
        changed = change(image if is_float else convert_image_dtype(image, dtypes.float32))
        return convert_image_dtype(changed, image.dtype.base_dtype, saturate=True)


def adjust_brightness(image: Any, delta: Any) -> Tensor:
    """Adds `delta`, on the scale of [0, 1]."""
    return _in_floats(image, "adjust_brightness", lambda x: x + math_ops.cast(delta, x.dtype))


def adjust_contrast(images: Any, contrast_factor: Any) -> Tensor:
    """Scales each channel's distance from its mean."""
    return _in_floats(
        images,
        "adjust_contrast",
        lambda x: raw_ops.AdjustContrastv2(images=x, contrast_factor=contrast_factor),
    )


def adjust_gamma(image: Any, gamma: Any = 1, gain: Any = 1) -> Tensor:
    """`gain * image ** gamma`, on the scale of [0, 1]."""
    if isinstance(gamma, Operand):
        check = assert_non_negative(gamma, message="gamma must not be negative.")
        gamma = with_dependencies([check], gamma)
    elif np.any(np.less(gamma, 0)):
        raise ValueError(f"gamma must not be negative, but is {gamma}")
    return _in_floats(image, "adjust_gamma", lambda x: x**gamma * gain)


def adjust_hue(image: Any, delta: Any, name: Name = None) -> Tensor:
    """Turns the hue by `delta`, where 1 is the full circle."""
    return _in_floats(
        image, name or "adjust_hue", lambda x: raw_ops.AdjustHue(images=x, delta=delta)
    )


def adjust_saturation(image: Any, saturation_factor: Any, name: Name = None) -> Tensor:
    """Scales the saturation."""
    return _in_floats(
        image,
        name or "adjust_saturation",
        lambda x: raw_ops.AdjustSaturation(images=x, scale=saturation_factor),
    )


def _offset(max_delta: float, limit: float, seed: int | None) -> Tensor:
    if not 0 <= max_delta <= limit:
        raise ValueError(f"max_delta must be in [0, {limit}], not {max_delta}")
    return random_ops.uniform([], -max_delta, max_delta, seed=seed)


def _factor(lower: float, upper: float, seed: int | None) -> Tensor:
    if not 0 <= lower < upper:
        raise ValueError(f"The bounds must be 0 <= lower < upper, not {lower} and {upper}")
    return random_ops.uniform([], lower, upper, seed=seed)


def random_brightness(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_brightness` by up to `max_delta` either way."""
    return adjust_brightness(image, _offset(max_delta, math.inf, seed))


def random_hue(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_hue` by up to `max_delta` either way."""
    return adjust_hue(image, _offset(max_delta, 0.5, seed))


def random_contrast(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    """`adjust_contrast` by a factor between the bounds."""
    return adjust_contrast(image, _factor(lower, upper, seed))


def random_saturation(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    """`adjust_saturation` by a factor between the bounds."""
    return adjust_saturation(image, _factor(lower, upper, seed))


def rgb_to_grayscale(images: Any, name: Name = None) -> Tensor:
    """The luma, as the only channel."""
    with name_scope(name, "rgb_to_grayscale", [images]) as scope:
        images = convert_to_tensor(images, name="images")
        images.shape[-1:].assert_is_compatible_with([3])
        weighted = convert_image_dtype(images, dtypes.float32) * [0.2989, 0.5870, 0.1140]
        luma = math_ops.reduce_sum(weighted, -1, True)
        return convert_image_dtype(luma, images.dtype.base_dtype, name=scope)


def grayscale_to_rgb(images: Any, name: Name = None) -> Tensor:
    """The only channel, three times."""
    images = convert_to_tensor(images, name="images")
    images.shape[-1:].assert_is_compatible_with([1])
    if not images.shape[-1:].is_fully_defined():
        channels = array_ops.shape(images)[-1]
        images = required(images, math_ops.equal(channels, 1), "Not one channel:", channels)
    return array_ops.concat([images] * 3, -1, name or "grayscale_to_rgb")


def per_image_standardization(image: Any) -> Tensor:
    """Each image as float32, with a mean of 0 and, unless it is uniform, a variance of 1."""
    with name_scope(None, "per_image_standardization", [image]) as scope:
        image = math_ops.to_float(convert_to_tensor(image, name="image"))
        image.shape.with_rank_at_least(3)
        count = math_ops.to_float(math_ops.reduce_prod(array_ops.shape(image)[-3:]))
        spread = math_ops.maximum(
            math_ops.reduce_std(image, IMAGE_AXES, True), math_ops.rsqrt(count)
        )
        return math_ops.divide(image - math_ops.reduce_mean(image, IMAGE_AXES, True), spread, scope)


def _mixer(rows: list[list[float]], is_inverse: bool, doc: str) -> Callable[[Any], Tensor]:
    def function(images: Any) -> Tensor:
        images = convert_to_tensor(images, name="images")
        check_kind(images, "floating", "images")
        kernel = np.linalg.inv(rows) if is_inverse else np.array(rows)
        return math_ops.tensordot(images, convert_to_tensor(kernel.T, images.dtype), 1)

    function.__doc__ = doc
    return function


rgb_to_yuv = _mixer(_YUV, False, "Luma and two colour differences, from RGB in [0, 1].")
yuv_to_rgb = _mixer(_YUV, True, "Undoes `rgb_to_yuv`.")
rgb_to_yiq = _mixer(_YIQ, False, "Luma and NTSC's two colour signals, from RGB in [0, 1].")
yiq_to_rgb = _mixer(_YIQ, True, "Undoes `rgb_to_yiq`.")
