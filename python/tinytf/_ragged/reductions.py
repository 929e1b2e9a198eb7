"""Reductions of ragged tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core.static_value import get_static_value
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import positive_axis
from tinytf._ragged import partitions
from tinytf._ragged.joining import expand_dims
from tinytf._ragged.tensor import RaggedTensor, known_rank

# Of the values, the segment of each, and the number of segments.
Segments = Callable[[Tensor, Tensor, Tensor], Tensor]
# Of the values and an axis.
Dense = Callable[[Tensor, Any], Tensor]


def _by_segment(combine: Segments, data: Any, ids: Tensor, count: Tensor) -> Any:
    if not isinstance(data, RaggedTensor):
        return combine(data, ids, count)
    lengths = math_ops.maximum(math_ops.unsorted_segment_max(data.row_lengths(), ids, count), 0)
    splits = partitions.from_lengths(lengths)
    starts = array_ops.gather(splits, ids)
    _, places = partitions.ranges(starts, starts + data.row_lengths())
    return RaggedTensor(
        _by_segment(combine, data.values, places, splits[-1]), splits, data._uniform
    )


def _along(dense: Dense, combine: Segments, tensor: Any, axis: int) -> Any:
    if not isinstance(tensor, RaggedTensor):
        return dense(tensor, axis)
    if axis > 1:
        return tensor.with_values(_along(dense, combine, tensor.values, axis - 1))
    if axis == 1:
        return _by_segment(combine, tensor.values, tensor.value_rowids(), tensor.nrows())
    longest = tensor.bounding_shape(1)
    return _by_segment(combine, tensor.values, partitions.columns(tensor.row_splits), longest)


def static_axes(axis: Any, tensor: RaggedTensor) -> list[int]:
    """The axes that an argument names, counted from the front, in rising order."""
    if (known := get_static_value(axis)) is None:
        raise ValueError("The axis of a ragged tensor must be a constant")
    return sorted({positive_axis(int(item), tensor.shape.rank) for item in np.ravel(known)})


def reduce(dense: Dense, combine: Segments, tensor: RaggedTensor, axis: Any, keeps: bool) -> Any:
    """`tensor` reduced by `combine` along ragged axes, and by `dense` along the others."""
    if axis is None:
        total = dense(tensor.flat_values, None)
        return array_ops.reshape(total, [1] * known_rank(tensor)) if keeps else total
    result: Any = tensor
    axes = static_axes(axis, tensor)
    for one in reversed(axes):
        result = _along(dense, combine, result, one)
    for one in axes if keeps else ():
        result = expand_dims(result, one)
    return result


def _of_bools(combine: Segments) -> Segments:
    return lambda data, ids, count: combine(math_ops.cast(data, dtypes.int32), ids, count) > 0


# By the op that reduces dense tensors.
SEGMENTS: dict[str, Segments] = {
    "Sum": math_ops.unsorted_segment_sum,
    "Prod": math_ops.unsorted_segment_prod,
    "Max": math_ops.unsorted_segment_max,
    "Min": math_ops.unsorted_segment_min,
    "All": _of_bools(math_ops.unsorted_segment_min),
    "Any": _of_bools(math_ops.unsorted_segment_max),
}


def mean(tensor: RaggedTensor, axis: Any, keeps: bool) -> Any:
    """The mean; of integers as floats, and NaN for an empty row."""
    total, count = (
        reduce(math_ops.reduce_sum, SEGMENTS["Sum"], part, axis, keeps)
        for part in (tensor, tensor.with_flat_values(array_ops.ones_like(tensor.flat_values)))
    )
    if isinstance(total, RaggedTensor):
        return total.with_flat_values(total.flat_values / count.flat_values)
    return total / count
