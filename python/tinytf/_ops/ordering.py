"""Sorting, searching and sets."""

from __future__ import annotations

from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.static_value import get_static_value
from tinytf._core.tensor import Tensor
from tinytf._ops import creation, shapes
from tinytf._ops.arguments import Name, positive_axis, rank_of, thin
from tinytf._ops.elementwise import invert
from tinytf._ops.slicing import tensor_scatter_nd_update

unique = thin(
    "Unique", "x", "The distinct values, and each element's place among them.", out_idx=dtypes.int32
)
unique_with_counts = thin(
    "UniqueWithCounts", "x", "`unique`, and how often each value occurs.", out_idx=dtypes.int32
)


def setdiff1d(x: Any, y: Any, index_dtype: Any = dtypes.int32, name: Name = None) -> Any:
    """The elements of `x` that are not in `y`, and their positions."""
    return raw_ops.ListDiff(x=x, y=y, out_idx=index_dtype, name=name)


def top_k(
    input: Any, k: Any = 1, sorted: bool = True, index_type: Any = dtypes.int32, name: Name = None
) -> Any:
    """The `values` and `indices` of the `k` largest elements along the last axis."""
    return raw_ops.TopKV2(input=input, k=k, sorted=sorted, index_type=index_type, name=name)


def in_top_k(predictions: Any, targets: Any, k: Any, name: Name = None) -> Tensor:
    """Whether each row's target class is among its `k` best."""
    with name_scope(name, "in_top_k", [predictions, targets]):
        return raw_ops.InTopKV2(predictions=predictions, targets=targets, k=k, name=name)


def swap_with_last(tensor: Tensor, axis: Any) -> Tensor:
    """`tensor` with `axis` and its last axis exchanged."""
    rank = rank_of(tensor)
    if isinstance(axis, int) and axis == -1:
        return tensor
    if rank is not None and isinstance(axis, int):
        order = list(range(rank))
        axis = positive_axis(axis, rank)
        order[axis], order[-1] = order[-1], order[axis]
        return tensor if axis == rank - 1 else shapes.transpose(tensor, order)
    count = shapes.rank(tensor)
    pair = convert_to_tensor([shapes.checked_axes(axis, count), count - 1])
    perm = tensor_scatter_nd_update(creation.range(count), pair[:, None], pair[::-1])
    return shapes.transpose(tensor, perm)


def _sorted(values: Any, axis: Any, direction: str, want_indices: bool) -> Tensor:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"direction must be ASCENDING or DESCENDING, not {direction!r}")
    axis = get_static_value(axis)
    if axis is None or np.ndim(axis):
        raise ValueError("axis must be a constant scalar")
    values = swap_with_last(convert_to_tensor(values, name="values"), int(axis))

    def reverse_order(tensor: Tensor) -> Tensor:
        # Flipping the bits reverses the order of integers, and cannot overflow.
        if direction == "DESCENDING":
            return tensor
        return invert(tensor) if tensor.dtype.is_integer else -tensor

    ordered, indices = top_k(reverse_order(values), shapes.shape(values)[-1])
    result = indices if want_indices else reverse_order(ordered)
    result.set_shape(values.shape)
    return swap_with_last(result, int(axis))


def sort(values: Any, axis: Any = -1, direction: str = "ASCENDING", name: Name = None) -> Tensor:
    """`values` in order along `axis`."""
    with name_scope(name, "sort", [values]):
        return _sorted(values, axis, direction, False)


def argsort(
    values: Any,
    axis: Any = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: Name = None,
) -> Tensor:
    """The indices that sort `values` along `axis`. Equal values always keep their order."""
    with name_scope(name, "argsort", [values]):
        return _sorted(values, axis, direction, True)


def searchsorted(
    sorted_sequence: Any,
    values: Any,
    side: str = "left",
    out_type: Any = dtypes.int32,
    name: Name = None,
) -> Tensor:
    """Where each value would go in the sorted last axis: before equal ones, or after."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    sequence, values = convert_to_tensor(sorted_sequence), convert_to_tensor(values)
    rows, wanted = (shapes.reshape(x, [-1, shapes.shape(x)[-1]]) for x in (sequence, values))
    op = raw_ops.LowerBound if side == "left" else raw_ops.UpperBound
    places = op(sorted_inputs=rows, values=wanted, out_type=out_type, name=name)
    return shapes.reshape(places, shapes.shape(values))
