"""Differences within an image, and between two."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._image.color import IMAGE_AXES, convert_image_dtype
from tinytf._image.geometry import image_tensor
from tinytf._nn import convolution
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name


def image_gradients(image: Any) -> tuple[Tensor, Tensor]:
    """For a batch, the step from each pixel to the one below and to the right; 0 at the edge."""
    image = convert_to_tensor(image)
    image.shape.assert_has_rank(4)
    down, across = image[:, 1:] - image[:, :-1], image[:, :, 1:] - image[:, :, :-1]
    return (
        array_ops.pad(down, [[0, 0], [0, 1], [0, 0], [0, 0]]),
        array_ops.pad(across, [[0, 0], [0, 0], [0, 1], [0, 0]]),
    )


def sobel_edges(image: Any) -> Tensor:
    """For a batch, Sobel's vertical and horizontal slopes along a new last axis."""
    padded = array_ops.pad(image, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")
    down, across = padded[:, 2:] - padded[:, :-2], padded[:, :, 2:] - padded[:, :, :-2]
    vertical = down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]
    return array_ops.stack([vertical, across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]], -1)


def total_variation(images: Any, name: Name = None) -> Tensor:
    """The sum of the absolute differences of neighbouring pixels, for each image."""
    with name_scope(name, "total_variation", [images]):
        images = image_tensor(images)
        down = abs(images[..., 1:, :, :] - images[..., :-1, :, :])
        across = abs(images[..., 1:, :] - images[..., :-1, :])
        return math_ops.reduce_sum(down, IMAGE_AXES) + math_ops.reduce_sum(across, IMAGE_AXES)


def psnr(a: Any, b: Any, max_val: Any, name: Name = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of images, in decibels."""
    with name_scope(name, "PSNR", [a, b]):
        a = convert_to_tensor(a)
        peak, a, b = (
            convert_image_dtype(x, dtypes.float32) for x in (math_ops.cast(max_val, a.dtype), a, b)
        )
        error = math_ops.reduce_mean(math_ops.squared_difference(a, b), IMAGE_AXES)
        return (2 * math_ops.log(peak) - math_ops.log(error)) * (10 / math.log(10))


def ssim(
    img1: Any,
    img2: Any,
    max_val: Any,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
    return_index_map: bool = False,
) -> Tensor:
    """The structural similarity of each pair of images, or of each of their Gaussian windows."""
    with name_scope(None, "SSIM", [img1, img2]):
        img1 = convert_to_tensor(img1)
        peak, x, y = (
            convert_image_dtype(item, dtypes.float32)
            for item in (math_ops.cast(max_val, img1.dtype), img1, img2)
        )
        bell = np.exp(-0.5 * ((np.arange(filter_size) - (filter_size - 1) / 2) / filter_sigma) ** 2)
        window = np.outer(bell, bell)[:, :, None, None] / bell.sum() ** 2
        window = array_ops.tile(window.astype(np.float32), [1, 1, array_ops.shape(x)[-1], 1])

        def local_mean(values: Tensor) -> Tensor:
            sizes = array_ops.sizes_or_tensors(values)
            images = array_ops.reshape(values, [-1, *sizes[-3:]])
            means = convolution.depthwise_conv2d(images, window, 1, "VALID")
            return array_ops.reshape(means, sizes[:-3] + array_ops.sizes_or_tensors(means)[1:])

        mean_x, mean_y = local_mean(x), local_mean(y)
        product, squares = 2 * mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
        c1, c2 = (k1 * peak) ** 2, (k2 * peak) ** 2
        luminance = (product + c1) / (squares + c1)
        structure = (2 * local_mean(x * y) - product + c2) / (
            local_mean(x * x + y * y) - squares + c2
        )
        return math_ops.reduce_mean(luminance * structure, -1 if return_index_map else IMAGE_AXES)
