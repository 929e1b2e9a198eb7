"""Convolution, pooling, normalisation and images."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import nest
from tinytf._core.tensor import Tensor
from tinytf._keras.layers.images import Resizing
from tinytf._keras.ops import arithmetic, backend
from tinytf._keras.ops.promotion import convert_to_tensor, inexact
from tinytf._keras.utils import activations, settings
from tinytf._layers.window import window_sizes
from tinytf._ops import array_ops, math_ops


def relu(x: Any) -> Tensor:
    """`x`, with 0 for what is negative."""
    return activations.relu(x)


def gelu(x: Any, approximate: bool = True) -> Tensor:
    """`x` times the normal distribution function of `x`."""
    return activations.gelu(x, approximate)


def _convolution(method: str, doc: str) -> Callable[..., Tensor]:
    def function(
        inputs: Any,
        kernel: Any,
        strides: Any = 1,
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = 1,
    ) -> Tensor:
        window = backend.kernel_window(kernel, strides, padding, data_format, dilation_rate)
        return getattr(window, method)(convert_to_tensor(inputs), convert_to_tensor(kernel))

    function.__doc__ = doc
    return function


conv = _convolution("convolve", "A convolution in 1 to 3 dimensions.")
depthwise_conv = _convolution("convolve_depthwise", "A convolution of each channel by itself.")


def conv_transpose(
    inputs: Any,
    kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    output_padding: Any = None,
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    """The transpose of `conv`."""
    window = backend.kernel_window(kernel, strides, padding, data_format, dilation_rate)
    if output_padding is not None:
        output_padding = window_sizes(output_padding, len(window.size), "output_padding", 0)
    operands = convert_to_tensor(inputs), convert_to_tensor(kernel)
    return window.convolve_transposed(*operands, output_padding)


def _pooling(kind: str) -> Callable[..., Tensor]:
    def function(
        inputs: Any,
        pool_size: Any,
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
    ) -> Tensor:
        """One value for each window, in 1 to 3 dimensions."""
        inputs = convert_to_tensor(inputs)
        options = strides or pool_size, padding, data_format
        return backend.window_of(pool_size, len(inputs.shape) - 2, *options).pool(kind, inputs)

    return function


max_pool, average_pool = _pooling("Max"), _pooling("Avg")


def one_hot(
    x: Any, num_classes: int, axis: int = -1, dtype: Any = None, sparse: bool = False
) -> Tensor:
    """A new axis, with 1 at each index."""
    indices = convert_to_tensor(x, "int64", sparse)
    return array_ops.one_hot(
        indices, num_classes, axis=axis, dtype=backend.standardize_dtype(dtype)
    )


def moments(
    x: Any, axes: Any, keepdims: bool = False, synchronized: bool = False
) -> tuple[Tensor, Tensor]:
    """The mean and the variance. There is one process, so nothing to synchronize."""
    return arithmetic.mean(x, axes, keepdims), arithmetic.var(x, axes, keepdims)


def normalize(x: Any, axis: Any = -1, order: int = 2, epsilon: float | None = None) -> Tensor:
    """`x` divided by its norm along `axis`."""
    x = inexact(x)
    norm = math_ops.reduce_sum(math_ops.abs(x) ** order, axis, True) ** (1 / order)
    return x / math_ops.maximum(norm, settings.epsilon() if epsilon is None else epsilon)


def batch_normalization(
    x: Any,
    mean: Any,
    variance: Any,
    axis: int,
    offset: Any = None,
    scale: Any = None,
    epsilon: float = 1e-3,
) -> Tensor:
    """`(x - mean) / sqrt(variance + epsilon) * scale + offset`. Vectors lie along `axis`."""
    return backend.batch_normalization(x, mean, variance, offset, scale, axis, epsilon)


def _along(values: Any, x: Tensor, axis: Any) -> Tensor:
    axes = {it % len(x.shape) for it in nest.flatten(axis)}
    return array_ops.reshape(
        values, [n if i in axes else 1 for i, n in enumerate(x.shape.as_list())]
    )


def rms_normalization(x: Any, scale: Any = None, axis: Any = -1, epsilon: Any = None) -> Tensor:
    """`x` divided by the root of its mean square, times `scale`."""
    x, least = inexact(x), settings.epsilon() if epsilon is None else epsilon
    scaled = x * math_ops.rsqrt(math_ops.reduce_mean(math_ops.square(x), axis, True) + least)
    return scaled if scale is None else scaled * _along(scale, x, axis)


def layer_normalization(
    x: Any,
    gamma: Any = None,
    beta: Any = None,
    axis: Any = -1,
    epsilon: float | None = None,
    *,
    rms_scaling: bool = False,
) -> Tensor:
    """`x` with mean 0 and variance 1 along `axis`, times `gamma`, plus `beta`."""
    if rms_scaling:
        raise NotImplementedError("rms_scaling is left out: use keras.ops.rms_normalization")
    x = inexact(x)
    scaled = rms_normalization(x - math_ops.reduce_mean(x, axis, True), gamma, axis, epsilon)
    return scaled if beta is None else scaled + _along(beta, x, axis)


def resize(
    images: Any,
    size: Any,
    interpolation: str = "bilinear",
    antialias: bool = False,
    crop_to_aspect_ratio: bool = False,
    pad_to_aspect_ratio: bool = False,
    fill_mode: str = "constant",
    fill_value: float = 0.0,
    data_format: str | None = None,
) -> Tensor:
    """An image, or a batch of them, at another size and in the same dtype."""
    images = convert_to_tensor(images)
    fitting = crop_to_aspect_ratio, pad_to_aspect_ratio, fill_mode, fill_value
    layer = Resizing(*size, interpolation, *fitting, antialias, data_format, name="resize")
    resized = layer.call(images)
    if images.dtype.is_integer:
        return math_ops.saturate_cast(math_ops.round(resized), images.dtype)
    return math_ops.cast(resized, images.dtype)
