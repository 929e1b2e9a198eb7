"""Picking the rows and elements of ragged tensors, by position or by mask."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, positive_axis
from tinytf._ops.shapes import required
from tinytf._ragged import partitions
from tinytf._ragged.tensor import (
    RaggedTensor,
    as_operand,
    known_rank,
    ragged_rank_of,
    row_count,
    splits_dtype,
    with_ragged_rank,
)


def take_rows(params: Any, indices: Any) -> Any:
    """`params[indices]`, where either may be ragged."""
    if isinstance(indices, RaggedTensor):
        return indices.with_values(take_rows(params, indices.values))
    if not isinstance(params, RaggedTensor):
        return array_ops.gather(params, indices)
    rank = known_rank(indices)
    if rank == 0:
        return take_rows(params, indices[None]).values
    if rank > 1:
        return take_rows(params, with_ragged_rank(indices, 1, params.row_splits.dtype))
    starts, limits = (
        array_ops.gather(x, indices) for x in (params.row_starts(), params.row_limits())
    )
    splits, positions = partitions.ranges(starts, limits)
    return RaggedTensor(take_rows(params.values, positions), splits, params._uniform)


def _in_rows(params: RaggedTensor, rows: Tensor, columns: Tensor) -> Tensor:
    """The positions in `params.values` of the elements at `rows` and `columns`."""
    columns = math_ops.cast(columns, params.row_splits.dtype)
    fits = (columns >= 0) & (columns < array_ops.gather(params.row_lengths(), rows))
    columns = required(columns, fits, "An index is outside its ragged row:", columns)
    return array_ops.gather(params.row_starts(), rows) + columns


def _gather(params: Any, indices: Any, axis: int, batch_dims: int) -> Any:
    if axis == 0:
        return take_rows(params, indices)
    if not isinstance(params, RaggedTensor) and not isinstance(indices, RaggedTensor):
        return array_ops.gather(params, indices, axis=axis, batch_dims=batch_dims)
    dtype = splits_dtype(params, indices)
    params = with_ragged_rank(params, 1, dtype)
    if batch_dims > 1:
        indices = with_ragged_rank(indices, 1, dtype)
        splits = partitions.matched(params.row_splits, indices.row_splits, "The batches differ:")
        return RaggedTensor(
            _gather(params.values, indices.values, axis - 1, batch_dims - 1), splits
        )
    if axis > 1:
        indices = take_rows(indices, params.value_rowids()) if batch_dims else indices
        return params.with_values(_gather(params.values, indices, axis - 1, batch_dims))
    if not batch_dims:
        indices = take_rows(indices[None], array_ops.zeros_like(params.row_starts()))
    rows = array_ops.range(row_count(indices, dtype))
    rows = partitions.matched(rows, array_ops.range(params.nrows()), "The batches differ:")
    for level in indices._levels() if isinstance(indices, RaggedTensor) else ():
        rows = array_ops.gather(rows, level.value_rowids())
    flat = getattr(indices, "flat_values", indices)
    positions = _in_rows(params, array_ops.reshape(rows, [-1] + [1] * (known_rank(flat) - 1)), flat)
    is_ragged = isinstance(indices, RaggedTensor)
    return take_rows(params.values, indices.with_flat_values(positions) if is_ragged else positions)


def gather(params: Any, indices: Any, axis: Any, batch_dims: int, name: Name) -> Any:
    """`tf.gather`."""
    with name_scope(name, "RaggedGather", [params, indices]):
        params, indices = as_operand(params), as_operand(indices, dtypes.int64)
        if batch_dims < 0:
            batch_dims = positive_axis(batch_dims, indices.shape.rank, "batch_dims")
        axis = positive_axis(batch_dims if axis is None else int(axis), params.shape.rank)
        if axis < batch_dims:
            raise ValueError(f"axis={axis} must not come before batch_dims={batch_dims}")
        return _gather(params, indices, axis, batch_dims)


def gather_nd(params: Any, indices: Any, batch_dims: int, name: Name) -> Any:
    """`tf.gather_nd`."""
    if batch_dims != 0:
        raise ValueError("gather_nd of ragged tensors takes no batch_dims: use tf.gather")
    with name_scope(name, "RaggedGatherNd", [params, indices]):
        params, indices = as_operand(params), as_operand(indices, dtypes.int64)
        rank, depth = known_rank(indices), indices.shape.as_list()[-1]
        if not depth or ragged_rank_of(indices) == rank - 1 > 0:
            raise ValueError("The last axis of indices must be dense, with a known size above 0")
        if rank > 2:
            indices = with_ragged_rank(indices, 1)
            return indices.with_values(gather_nd(params, indices.values, 0, None))
        positions = indices[..., 0]
        for axis in range(1, depth):
            params = with_ragged_rank(params, 1)
            positions, params = _in_rows(params, positions, indices[..., axis]), params.values
        return take_rows(params, positions)


def boolean_mask(data: Any, mask: Any, name: Name = None) -> Any:
    """`data` without the items where `mask` is false. All axes are kept."""
    with name_scope(name, "RaggedMask", [data, mask]):
        data, mask = as_operand(data), as_operand(mask, dtypes.bool)
        rank, dtype = known_rank(mask), splits_dtype(data, mask)
        if rank == 0 or mask.dtype != dtypes.bool:
            raise ValueError(f"mask must be of bool and have an axis, unlike {mask!r:.200}")
        if rank == 1:
            fits = math_ops.equal(row_count(data, dtype), row_count(mask, dtype))
            mask = required(mask, fits, "The mask must be as long as the data")
            return take_rows(data, array_ops.where(mask)[:, 0])
        data, mask = (with_ragged_rank(part, 1, dtype) for part in (data, mask))
        splits = partitions.matched(data.row_splits, mask.row_splits, "The mask has other rows:")
        if rank == 2:
            kept = partitions.from_lengths(math_ops.cast(mask.values, dtype))
            splits = array_ops.gather(kept, splits)
        return RaggedTensor(boolean_mask(data.values, mask.values), splits)
