"""Convolutions and their transposes."""

from __future__ import annotations

from typing import Any

from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops
from tinytf._ops.arguments import (
    Name,
    either,
    is_channels_first,
    padding_arguments,
    per_axis,
    rank_of,
)


def _window(spatial: int, strides: Any, padding: Any, data_format: Any, dilations: Any) -> Any:
    """The attributes that all convolution ops share. One spatial axis becomes two."""
    first = is_channels_first(data_format)
    strides = per_axis(strides, spatial, first, "strides")
    dilations = per_axis(dilations, spatial, first, "dilations")
    if spatial == 1:
        strides.insert(1 + first, 1)
        dilations.insert(1 + first, 1)
        if not isinstance(padding, str):
            padding = [*padding[: 1 + first], [0, 0], *padding[1 + first :]]
    axes = "DHW" if spatial == 3 else "HW"
    return {
        "strides": strides,
        "dilations": dilations,
        "data_format": f"NC{axes}" if first else f"N{axes}C",
        **padding_arguments(padding),
    }


def conv2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: Name = None,
    filters: Any = None,
) -> Tensor:
    """Slides a [height, width, in, out] filter over images, which may have more batch axes."""
    filter = either("filters", filters, "filter", filter)
    window = _window(2, strides, padding, data_format, dilations)
    if not hasattr(input, "_sizes"):
        input = convert_to_tensor(input, name="input")
    if (rank_of(input) or 4) <= 4:
        return raw_ops.Conv2D(input=input, filter=filter, name=name, **window)
    with name_scope(name, "Conv2D", [input, filter]) as scope:
        sizes = array_ops.sizes_or_tensors(convert_to_tensor(input))
        images = array_ops.reshape(input, [-1, *sizes[-3:]])
        result = raw_ops.Conv2D(input=images, filter=filter, **window)
        return array_ops.reshape(result, sizes[:-3] + array_ops.sizes_or_tensors(result)[1:], scope)


def conv1d(
    value: Any = None,
    filters: Any = None,
    stride: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: Any = None,
    data_format: str | None = None,
    name: Name = None,
    input: Any = None,
    dilations: Any = None,
) -> Tensor:
    """Slides a [width, in, out] filter over sequences."""
    value = either("input", input, "value", value)
    with name_scope(name, "conv1d", [value, filters]) as scope:
        axis = -2 if is_channels_first(data_format) else -3
        images, filter = array_ops.expand_dims(value, axis), array_ops.expand_dims(filters, 0)
        result = conv2d(
            images, filter, name=scope, **_as_conv2d(stride, padding, data_format, dilations)
        )
        return array_ops.squeeze(result, [axis])


def _as_conv2d(stride: Any, padding: Any, data_format: Any, dilations: Any) -> dict[str, Any]:
    window = _window(1, stride, padding, data_format, dilations)
    if sizes := window.pop("explicit_paddings", None):
        window["padding"] = [sizes[at : at + 2] for at in range(0, 8, 2)]
    return window


def conv3d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    data_format: str = "NDHWC",
    dilations: Any = (1, 1, 1, 1, 1),
    name: Name = None,
    filters: Any = None,
) -> Tensor:
    """Slides a [depth, height, width, in, out] filter over volumes."""
    filter = either("filters", filters, "filter", filter)
    window = _window(3, strides, padding, data_format, dilations)
    return raw_ops.Conv3D(input=input, filter=filter, name=name, **window)


def convolution(
    input: Any,
    filter: Any = None,
    padding: Any = None,
    strides: Any = None,
    dilation_rate: Any = None,
    name: Name = None,
    data_format: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """`conv1d`, `conv2d` or `conv3d`, as the filter's rank says."""
    filter = either("filters", filters, "filter", filter)
    dilations = either("dilations", dilations, "dilation_rate", dilation_rate)
    with name_scope(name, "convolution", [input, filter]) as scope:
        input = convert_to_tensor(input, name="input")
        filter = convert_to_tensor(filter, name="filter", dtype_hint=input.dtype)
        rank = rank_of(filter) or rank_of(input)
        if rank not in (3, 4, 5):
            raise ValueError(f"The filter must have 3, 4 or 5 axes, not the shape {filter.shape}")
        function: Any = (conv1d, conv2d, conv3d)[rank - 3]
        return function(
            input,
            filter,
            strides,
            padding,
            data_format=data_format,
            dilations=dilations,
            name=scope,
        )


def atrous_conv2d(value: Any, filters: Any, rate: int, padding: str, name: Name = None) -> Tensor:
    """`conv2d` with the filter's taps `rate` apart."""
    return convolution(value, filters, padding, dilation_rate=[rate, rate], name=name)


def conv2d_backprop_input(
    input_sizes: Any,
    filter: Any = None,
    out_backprop: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: Name = None,
    filters: Any = None,
) -> Tensor:
    """The gradient of `conv2d` for its input."""
    return raw_ops.Conv2DBackpropInput(
        input_sizes=input_sizes,
        filter=either("filters", filters, "filter", filter),
        out_backprop=out_backprop,
        name=name,
        **_window(2, strides, padding, data_format, dilations),
    )


def conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: Name = None,
) -> Tensor:
    """The gradient of `conv2d` for its filter."""
    window = _window(2, strides, padding, data_format, dilations)
    return raw_ops.Conv2DBackpropFilter(
        input=input, filter_sizes=filter_sizes, out_backprop=out_backprop, name=name, **window
    )


def _transposed(spatial: int, op_type: str) -> Any:
    def function(
        value: Any = None,
        filter: Any = None,
        output_shape: Any = None,
        strides: Any = None,
        padding: Any = "SAME",
        data_format: str | None = None,
        name: Name = None,
        input: Any = None,
        filters: Any = None,
        dilations: Any = None,
    ) -> Tensor:
        return getattr(raw_ops, op_type)(
            input_sizes=output_shape,
            filter=either("filters", filters, "filter", filter),
            out_backprop=either("input", input, "value", value),
            name=name or f"conv{spatial}d_transpose",
            **_window(spatial, strides, padding, data_format, dilations),
        )

    function.__doc__ = f"The transpose of `conv{spatial}d`. The filter's last axes are [out, in]."
    return function


conv2d_transpose = _transposed(2, "Conv2DBackpropInput")
conv3d_transpose = _transposed(3, "Conv3DBackpropInputV2")


def conv1d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = "NWC",
    dilations: Any = None,
    name: Name = None,
) -> Tensor:
    """The transpose of `conv1d`. The filter's axes are [width, out, in]."""
    with name_scope(name, "conv1d_transpose", [input, filters, output_shape]) as scope:
        axis = 1 + is_channels_first(data_format)
        shape = convert_to_tensor(output_shape)
        result = conv2d_transpose(
            array_ops.expand_dims(input, axis),
            array_ops.expand_dims(filters, 0),
            array_ops.concat([shape[:axis], [1], shape[axis:]], 0),
            name=scope,
            **_as_conv2d(strides, padding, data_format, dilations),
        )
        return array_ops.squeeze(result, [axis])


def conv_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = None,
    dilations: Any = None,
    name: Name = None,
) -> Tensor:
    """The transpose of `convolution`."""
    sizes = convert_to_tensor(output_shape)._sizes()
    if sizes not in ([3], [4], [5]):
        raise ValueError("output_shape must be a vector of 3, 4 or 5 sizes")
    function = (conv1d_transpose, conv2d_transpose, conv3d_transpose)[sizes[0] - 3]  # type: ignore[operator]
    return function(
        input, filters, output_shape, strides, padding, data_format, dilations=dilations, name=name
    )


def atrous_conv2d_transpose(
    value: Any, filters: Any, output_shape: Any, rate: int, padding: str, name: Name = None
) -> Tensor:
    """The transpose of `atrous_conv2d`."""
    name = name or "atrous_conv2d_transpose"
    return conv2d_transpose(value, filters, output_shape, 1, padding, name=name, dilations=rate)


def depthwise_conv2d_native(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NHWC",
    dilations: Any = (1, 1, 1, 1),
    name: Name = None,
) -> Tensor:
    """Convolves each channel by itself, with a [height, width, in, multiplier] filter."""
    window = _window(2, strides, padding, data_format, dilations)
    return raw_ops.DepthwiseConv2dNative(input=input, filter=filter, name=name, **window)


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    rate: Any = None,
    name: Name = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """`depthwise_conv2d_native` with the filter's taps `rate` apart."""
    rate = either("dilations", dilations, "rate", rate)
    name = name or "depthwise"
    return depthwise_conv2d_native(input, filter, strides, padding, data_format, rate, name)


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: Any,
    rate: Any = None,
    name: Name = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """`depthwise_conv2d`, then a 1 by 1 `conv2d` that mixes the channels."""
    values = [input, depthwise_filter, pointwise_filter]
    with name_scope(name, "separable_conv2d", values) as scope:
        spread = depthwise_conv2d(
            input, depthwise_filter, strides, padding, rate, None, data_format, dilations
        )
        layout = data_format or "NHWC"
        return conv2d(spread, pointwise_filter, 1, "VALID", data_format=layout, name=scope)


def dilation2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: Name = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """Grey-scale dilation: the maximum of each window plus the filter."""
    return raw_ops.Dilation2D(
        input=input,
        filter=either("filters", filters, "filter", filter),
        strides=strides,
        rates=either("dilations", dilations, "rates", rates),
        padding=padding,
        name=name,
    )


def erosion2d(
    value: Any, kernel: Any, strides: Any, rates: Any, padding: str, name: Name = None
) -> Tensor:
    """Grey-scale erosion, the dual of `dilation2d`."""
    with name_scope(name, "erosion2d", [value, kernel]) as scope:
        mirrored = array_ops.reverse(kernel, [0, 1])
        dilated = dilation2d(-convert_to_tensor(value), mirrored, strides, rates, padding)
        return raw_ops.Neg(x=dilated, name=scope)
