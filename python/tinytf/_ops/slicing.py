"""Picking elements by position or by mask, and scattering them."""

from __future__ import annotations

import builtins
import functools
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.dispatch import takes_ragged
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import creation, shapes
from tinytf._ops.arguments import Name, rank_of, static_int, thin
from tinytf._ops.elementwise import cast
from tinytf._ops.joining import concat, stack
from tinytf._values.operand import Operand
from tinytf.tensor_shape import Dimension

_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")

newaxis = None

scatter_nd = thin(
    "ScatterNd",
    "indices updates shape",
    "Zeros with `updates` added at `indices`.",
    bad_indices_policy="",
)
tensor_scatter_nd_update = thin(
    "TensorScatterUpdate", "tensor indices updates", "`tensor` with `updates` put at `indices`."
)
tensor_scatter_nd_add = thin(
    "TensorScatterAdd",
    "tensor indices updates",
    "`tensor` with `updates` added at `indices`.",
    bad_indices_policy="",
)
tensor_scatter_nd_sub = thin(
    "TensorScatterSub",
    "tensor indices updates",
    "Subtracts `updates`.",
    bad_indices_policy="",
)
tensor_scatter_nd_max = thin(
    "TensorScatterMax",
    "tensor indices updates",
    "Raises to `updates`.",
    bad_indices_policy="",
)
tensor_scatter_nd_min = thin(
    "TensorScatterMin",
    "tensor indices updates",
    "Lowers to `updates`.",
    bad_indices_policy="",
)
unravel_index = thin("UnravelIndex", "indices dims", "The coordinates of flat positions.")


def slice(input_: Any, begin: Any, size: Any, name: Name = None) -> Tensor:
    """The block of `size` that starts at `begin`. A size of -1 takes the rest."""
    return raw_ops.Slice(input=input_, begin=begin, size=size, name=name)


def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: Name = None,
) -> Tensor:
    """What `input_[...]` gives. Bit i of each mask applies to the ith index.

    With the variable `var`, the result has a method `assign` that sets this part of it.
    """
    where = {
        "begin": begin,
        "end": end,
        "strides": creation.ones_like(begin) if strides is None else strides,
        "begin_mask": begin_mask,
        "end_mask": end_mask,
        "ellipsis_mask": ellipsis_mask,
        "new_axis_mask": new_axis_mask,
        "shrink_axis_mask": shrink_axis_mask,
    }
    result = raw_ops.StridedSlice(input=input_, name=name, **where)
    if var is not None:
        result.assign = functools.partial(_assign_slice, var, where)
    return result


def _assign_slice(var: Any, where: dict[str, Any], val: Any, name: Name = None) -> Any:
    if var.dtype._is_ref_dtype:
        return raw_ops.StridedSliceAssign(ref=var._handle, value=val, name=name, **where)
    with var._after_update():
        value = convert_to_tensor(val, var.dtype)
        update = raw_ops.ResourceStridedSliceAssign(ref=var.handle, value=value, name=name, **where)
    return var._updated_by(update)


def _index(value: Any) -> Any:
    if isinstance(value, (int, np.integer, Dimension)):
        return int(value)
    if isinstance(value, (Operand, np.ndarray)):
        rank = value.ndim if isinstance(value, np.ndarray) else rank_of(value)
        if not rank and dtypes.as_dtype(value.dtype).base_dtype.name in ("int16", "int32", "int64"):
            return value
    raise TypeError(
        "An index must be an integer, a slice, an ellipsis, None or a scalar integer tensor, "
        f"not {value!r}: use tf.gather for several"
    )


def getitem(tensor: Any, key: Any) -> Tensor:
    """`tensor[key]`."""
    if isinstance(key, bool) or (
        isinstance(key, (Operand, np.ndarray)) and key.dtype == np.dtype(bool)
    ):
        return boolean_mask(tensor, key)
    bounds: list[tuple[Any, Any, Any]] = []
    masks = dict.fromkeys(_MASKS, 0)
    for position, item in enumerate(key if isinstance(key, (tuple, list)) else (key,)):
        bit = 1 << position
        if isinstance(item, builtins.slice):
            masks["begin_mask"] |= bit * (item.start is None)
            masks["end_mask"] |= bit * (item.stop is None)
            start = 0 if item.start is None else _index(item.start)
            stop = 0 if item.stop is None else _index(item.stop)
            bounds.append((start, stop, 1 if item.step is None else _index(item.step)))
        elif item is None or item is Ellipsis:
            masks["new_axis_mask" if item is None else "ellipsis_mask"] |= bit
            bounds.append((0, 0, 1))
        else:
            masks["shrink_axis_mask"] |= bit
            index = _index(item)
            bounds.append((index, index + 1, 1))
    flat = [bound for triple in bounds for bound in triple]
    with name_scope(None, "strided_slice", [tensor, flat]) as scope:
        is_wide = any(
            not -(2**31) <= bound < 2**31 if type(bound) is int else bound.dtype == np.int64
            for bound in flat
        )
        dtype = dtypes.int64 if is_wide else dtypes.int32
        flat = [bound if type(bound) is int else cast(bound, dtype) for bound in flat]
        begin, end, strides = (convert_to_tensor(flat[at::3], dtype, "stack") for at in range(3))
        var = None if isinstance(tensor, Tensor) else tensor
        return strided_slice(tensor, begin, end, strides, var=var, name=scope, **masks)


@takes_ragged("gather")
def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    name: Name = None,
    axis: Any = None,
    batch_dims: int = 0,
) -> Tensor:
    """The slices of `params` at `indices` along `axis`. Indices are always checked."""
    axis = batch_dims if axis is None else axis
    is_first_axis = isinstance(axis, int) and axis == 0
    if is_first_axis and hasattr(params, "sparse_read") and not params.dtype._is_ref_dtype:
        return params.sparse_read(indices, name=name)
    return raw_ops.GatherV2(
        params=params, indices=indices, axis=axis, batch_dims=batch_dims, name=name
    )


def batch_gather(params: Any, indices: Any, name: Name = None) -> Tensor:
    """`gather` along the last axis of `indices`, whose other axes are a batch."""
    with name_scope(name, "BatchGather", [params, indices]):
        indices = convert_to_tensor(indices, name="indices")
        rank = rank_of(indices)
        if rank is None:
            raise ValueError("batch_gather needs indices of a known rank")
        return gather(params, indices, batch_dims=rank - 1)


@takes_ragged("gather_nd")
def gather_nd(
    params: Any, indices: Any, name: Name = None, batch_dims: Any = 0, bad_indices_policy: str = ""
) -> Tensor:
    """The slices of `params` whose coordinates are the last axis of `indices`."""
    pick = functools.partial(raw_ops.GatherNd, bad_indices_policy=bad_indices_policy or None)
    batch_dims = static_int(batch_dims, "batch_dims")
    if batch_dims == 0:
        return pick(params=params, indices=indices, name=name)
    with name_scope(name, "BatchGatherND", [params, indices]) as scope:
        indices = convert_to_tensor(indices, name="indices")
        sizes = shapes.sizes_or_tensors(indices)[:-1]
        if not 0 < batch_dims <= len(sizes):
            raise ValueError(f"batch_dims={batch_dims} does not fit indices of {indices.shape}")
        params = convert_to_tensor(params, name="params")
        batches = [tensor.shape[:batch_dims] for tensor in (params, indices)]
        batches[0].assert_is_compatible_with(batches[1])
        if not all(batch.is_fully_defined() for batch in batches):
            ours, theirs = (shapes.shape(tensor)[:batch_dims] for tensor in (params, indices))
            indices = shapes.with_same_sizes(indices, ours, theirs, "The batch sizes")
        coordinates = []
        for axis in range(batch_dims):
            along = [-1 if at == axis else 1 for at in range(len(sizes) + 1)]
            positions = shapes.reshape(cast(creation.range(sizes[axis]), indices.dtype), along)
            coordinates.append(shapes.broadcast_to(positions, stack([*sizes, 1])))
        return pick(params=params, indices=concat([*coordinates, indices], -1), name=scope)


def _true_positions(condition: Any, x: Any, y: Any, name: Name) -> Tensor:
    if x is not None or y is not None:
        raise ValueError("x and y must both be given, or neither")
    with name_scope(name, "Where", [condition]) as scope:
        condition = convert_to_tensor(condition, name="condition", dtype_hint=dtypes.bool)
        return raw_ops.Where(condition=condition, name=scope)


@takes_ragged("where")
def where(condition: Any, x: Any = None, y: Any = None, name: Name = None) -> Tensor:
    """`x` where `condition` holds, else `y`; a vector picks rows. Alone, the true positions."""
    if x is None or y is None:
        return _true_positions(condition, x, y, name)
    return raw_ops.Select(condition=condition, x=x, y=y, name=name)


@takes_ragged("where_v2")
def where_v2(condition: Any, x: Any = None, y: Any = None, name: Name = None) -> Tensor:
    """`where` with broadcasting."""
    if x is None or y is None:
        return _true_positions(condition, x, y, name)
    return raw_ops.SelectV2(condition=condition, t=x, e=y, name=name)


@takes_ragged("boolean_mask")
def boolean_mask(tensor: Any, mask: Any, name: Name = "boolean_mask", axis: Any = None) -> Tensor:
    """The slices where `mask` is true. The axes that it covers, from `axis` on, become one."""
    with name_scope(name, "boolean_mask", [tensor, mask]):
        tensor, mask = (
            convert_to_tensor(tensor, name="tensor"),
            convert_to_tensor(mask, name="mask"),
        )
        covered = rank_of(mask)
        if not covered:
            raise ValueError(f"mask must have a known rank of 1 or more, not {mask.shape}")
        start = 0 if axis is None else axis
        end = start + covered
        static = tensor.shape
        if isinstance(start, int) and static.rank is not None:
            static[start:end].assert_is_compatible_with(mask.shape)
        if covered > 1:
            shape = shapes.shape(tensor)
            merged = raw_ops.Prod(input=shape[start:end], axis=[0], keep_dims=True)
            tensor = shapes.reshape(tensor, concat([shape[:start], merged, shape[end:]], 0))
            mask = shapes.reshape(mask, [-1])
        result = gather(tensor, shapes.squeeze(where(mask), [1]), axis=start)
        if isinstance(start, int) and static.rank is not None:
            result.set_shape(static[:start].concatenate([None]).concatenate(static[end:]))
        return result
