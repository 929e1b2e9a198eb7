"""Making, shaping and reducing tensors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import conversion, raw_ops, scopes
from tinytf._core.context import Scope
from tinytf._core.tensor import Tensor
from tinytf._gradients import symbolic
from tinytf._ops import (
    control_flow,
    creation,
    joining,
    matrices,
    ordering,
    reductions,
    segments,
    shapes,
    slicing,
)
from tinytf._ops.arguments import Name, rank_of
from tinytf._ops.elementwise import cast, maximum, minimum
from tinytf._v2.adapting import adapted, refuse_other
from tinytf._values.likes import DTypeLike

_ARG_REDUCTION, _REDUCTION = "input | axis output_type name", "input_tensor | axis keepdims name"

argmax = adapted(reductions.argmax, _ARG_REDUCTION)
argmin = adapted(reductions.argmin, _ARG_REDUCTION)
reduce_all = adapted(reductions.reduce_all, _REDUCTION, keepdims=False)
reduce_any = adapted(reductions.reduce_any, _REDUCTION, keepdims=False)
reduce_logsumexp = adapted(reductions.reduce_logsumexp, _REDUCTION, keepdims=False)
reduce_max = adapted(reductions.reduce_max, _REDUCTION, keepdims=False)
reduce_mean = adapted(reductions.reduce_mean, _REDUCTION, keepdims=False)
reduce_min = adapted(reductions.reduce_min, _REDUCTION, keepdims=False)
reduce_prod = adapted(reductions.reduce_prod, _REDUCTION, keepdims=False)
reduce_sum = adapted(reductions.reduce_sum, _REDUCTION, keepdims=False)
count_nonzero = adapted(reductions.count_nonzero, "input=input_tensor | axis keepdims dtype name")
confusion_matrix = adapted(
    segments.confusion_matrix, "labels predictions | num_classes weights dtype name"
)
in_top_k = adapted(ordering.in_top_k, "targets predictions k | name")

boolean_mask = adapted(slicing.boolean_mask, "tensor mask | axis name")
convert_to_tensor = adapted(conversion.convert_to_tensor, "value | dtype dtype_hint name")
expand_dims = adapted(shapes.expand_dims, "input axis | name")
gather = adapted(slicing.gather, "params indices | validate_indices axis batch_dims name")
gather_nd = adapted(slicing.gather_nd, "params indices | batch_dims name bad_indices_policy")
pad = adapted(joining.pad, "tensor paddings | mode constant_values name")
reverse_sequence = adapted(joining.reverse_sequence, "input seq_lengths | seq_axis batch_axis name")
shape = adapted(shapes.shape, "input | out_type name")
size = adapted(shapes.size, "input | out_type name")
space_to_batch = adapted(joining.space_to_batch_nd, "input block_shape paddings | name")
squeeze = adapted(shapes.squeeze, "input | axis name")
transpose = adapted(shapes.transpose, "a | perm conjugate name")
tuple = adapted(control_flow.tuple, "tensors | control_inputs name")

gradients = adapted(
    symbolic.gradients,
    "ys xs | grad_ys name gate_gradients aggregation_method stop_gradients unconnected_gradients",
)
hessians = adapted(symbolic.hessians, "ys xs | gate_gradients aggregation_method name")


def constant(
    value: object, dtype: DTypeLike | None = None, shape: Any = None, name: Name = "Const"
) -> Tensor:
    """A constant tensor. With `shape`, `value` has that many elements, or just one."""
    if shape is not None:
        given = conversion.constant(value, dtype).shape if isinstance(value, Tensor) else None
        count = np.size(value) if given is None else given.num_elements()  # type: ignore[arg-type]
        if count not in (1, math.prod(np.ravel(list(shape) if np.iterable(shape) else shape))):
            raise TypeError(f"{count} elements do not fit the shape {shape}: give all, or one")
    return conversion.constant(value, dtype, shape, name)


def zeros_like(input: Any, dtype: Any = None, name: Name = None, layout: None = None) -> Tensor:
    """Zeros in the shape of `input`."""
    refuse_other("layout", layout, None)
    return creation.zeros_like(input, dtype, name)


def ones_like(input: Any, dtype: Any = None, name: Name = None, layout: None = None) -> Tensor:
    """Ones in the shape of `input`."""
    refuse_other("layout", layout, None)
    return creation.ones_like(input, dtype, name)


def batch_to_space(input: Any, block_shape: Any, crops: Any, name: Name = None) -> Tensor:
    """Undoes `space_to_batch`, then crops. One size stands for a square block."""
    block_shape = [block_shape] * 2 if isinstance(block_shape, int) else block_shape
    return joining.batch_to_space_nd(input, block_shape, crops, name)


def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: Name = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Tensor:
    """How often each integer from 0 up occurs: in all of `arr`, or with `axis=-1` in each row."""
    if axis not in (None, 0, -1):
        raise ValueError(f"axis must be None, 0 or -1, not {axis!r}")
    if binary_output and weights is not None:
        raise ValueError("Give either weights or binary_output, not both")
    with scopes.name_scope(name, "bincount", [arr]):
        arr = conversion.convert_to_tensor(arr, name="arr")
        arr = arr if arr.dtype.is_integer else cast(arr, dtypes.int32)
        bins = maximum(reductions.reduce_max(arr), -1) + 1
        for bound, clamp in ((minlength, maximum), (maxlength, minimum)):
            bins = bins if bound is None else clamp(bins, cast(bound, arr.dtype))
        weights = creation.zeros([0], dtype) if weights is None else weights
        if not axis or rank_of(arr) == 1:
            arr, weights = shapes.reshape(arr, [-1]), shapes.reshape(weights, [-1])
        return raw_ops.DenseBincount(
            input=arr, size=bins, weights=weights, binary_output=binary_output
        )


def device(device_name: str | None) -> Scope:
    """A context that assigns operations to a device."""
    if callable(device_name):
        raise RuntimeError("tf.device takes a name: only tf.compat.v1.device takes a function")
    return scopes.device(getattr(device_name, "name", device_name))


class name_scope(scopes.name_scope):
    """A context that prefixes new operations' names. It yields the prefix."""

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise ValueError(f"The name of a scope must be a str, not {name!r}")
        super().__init__(name)


norm = adapted(matrices.norm, "tensor | ord axis keepdims name")
