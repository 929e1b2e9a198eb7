"""The maximum or mean of each window."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import (
    Name,
    either,
    is_channels_first,
    padding_arguments,
    per_axis,
    rank_of,
)


def pool_windows(
    kind: str,
    spatial: int,
    value: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: Any,
    name: Name,
) -> Tensor:
    """Pools over `spatial` axes. `kind` is Max or Avg."""
    first = is_channels_first(data_format)
    ksize = per_axis(ksize, spatial, first, "ksize")
    strides = per_axis(strides, spatial, first, "strides")
    if 0 in ksize:
        raise ValueError(f"ksize must be positive, not {ksize}")
    if spatial == 1:
        axis = 1 + first
        with name_scope(name, f"{kind}Pool1d", [value]) as scope:
            ksize.insert(axis, 1)
            strides.insert(axis, 1)
            if not isinstance(padding, str):
                padding = [*padding[:axis], [0, 0], *padding[axis:]]
            images = array_ops.expand_dims(value, axis)
            pooled = pool_windows(kind, 2, images, ksize, strides, padding, data_format, scope)
            return array_ops.squeeze(pooled, [axis])
    axes, op_type = ("HW", f"{kind}Pool") if spatial == 2 else ("DHW", f"{kind}Pool3D")
    return getattr(raw_ops, op_type)(
        **{"value" if op_type == "AvgPool" else "input": value},
        ksize=ksize,
        strides=strides,
        data_format=f"NC{axes}" if first else f"N{axes}C",
        name=name,
        **padding_arguments(padding),
    )


def _pool(
    kind: str, spatial: int | None, layout: str | None, default_name: Name = None
) -> Callable[..., Tensor]:
    def function(
        input: Any,
        ksize: Any,
        strides: Any,
        padding: Any,
        data_format: str | None = layout,
        name: Name = None,
    ) -> Tensor:
        count = spatial
        if count is None:
            input = convert_to_tensor(input)
            count = (rank_of(input) or len(data_format or "")) - 2
            if not 1 <= count <= 3:
                raise ValueError(f"The input must have 3, 4 or 5 axes, not the shape {input.shape}")
        name = name or default_name
        return pool_windows(kind, count, input, ksize, strides, padding, data_format, name)

    result = "maximum" if kind == "Max" else "mean"
    function.__doc__ = f"The {result} of each window over {spatial or 'all'} spatial axes."
    return function


def _oldest_pool(pool: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def function(
        value: Any = None,
        ksize: Any = None,
        strides: Any = None,
        padding: Any = None,
        data_format: str = "NHWC",
        name: Name = None,
        input: Any = None,
    ) -> Tensor:
        return pool(
            either("input", input, "value", value), ksize, strides, padding, data_format, name
        )

    function.__doc__ = pool.__doc__
    return function


max_pool1d, avg_pool1d = _pool("Max", 1, "NWC"), _pool("Avg", 1, "NWC")
max_pool2d, avg_pool2d = _pool("Max", 2, "NHWC", "MaxPool2d"), _pool("Avg", 2, "NHWC", "AvgPool2D")
max_pool3d, avg_pool3d = _pool("Max", 3, "NDHWC"), _pool("Avg", 3, "NDHWC")
max_pool_v2, avg_pool_v2 = _pool("Max", None, None), _pool("Avg", None, None)
max_pool, avg_pool = _oldest_pool(_pool("Max", 2, None)), _oldest_pool(_pool("Avg", 2, None))


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    padding: str,
    dilation_rate: Any = None,
    strides: Any = None,
    name: Name = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """MAX or AVG pooling, over as many axes as `window_shape` has."""
    rates = either("dilations", dilations, "dilation_rate", dilation_rate)
    if pooling_type not in ("MAX", "AVG"):
        raise ValueError(f"pooling_type must be MAX or AVG, not {pooling_type!r}")
    kind, name = pooling_type.title(), name or f"{pooling_type.lower()}_pool"
    spatial = len(window_shape)
    if rates is None or all(rate == 1 for rate in rates):
        return pool_windows(kind, spatial, input, window_shape, strides, padding, data_format, name)
    if padding != "VALID" or any(stride != 1 for stride in (() if strides is None else strides)):
        raise ValueError("Dilated pooling takes only VALID padding and strides of 1")
    with name_scope(name, None, [input]):
        x = convert_to_tensor(input, name="input")
        combine = math_ops.maximum if kind == "Max" else math_ops.add
        first_axis = 1 + is_channels_first(data_format)
        # Along each axis in turn, a window's taps are shifted slices of the input.
        for axis, (size, rate) in enumerate(zip(window_shape, rates, strict=True), first_axis):
            reach = (size - 1) * rate
            taps = [slice(tap, tap - reach or None) for tap in range(0, reach + 1, rate)]
            x = functools.reduce(combine, [x[(slice(None),) * axis + (tap,)] for tap in taps])
        return x if kind == "Max" else x / math.prod(window_shape)


def max_pool_with_argmax(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    Targmax: Any = None,
    name: Name = None,
    output_dtype: Any = None,
    include_batch_in_index: bool = False,
) -> Any:
    """`max_pool`, and the flat position of each maximum."""
    if data_format != "NHWC":
        raise ValueError(f"max_pool_with_argmax takes only NHWC, not {data_format!r}")
    return raw_ops.MaxPoolWithArgmax(
        input=input,
        ksize=per_axis(ksize, 2, False, "ksize"),
        strides=per_axis(strides, 2, False, "strides"),
        padding=padding,
        Targmax=either("output_dtype", output_dtype, "Targmax", Targmax) or dtypes.int64,
        include_batch_in_index=include_batch_in_index,
        name=name,
    )
