"""Joining ragged tensors, and rearranging their axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tinytf import dtypes
from tinytf._core.scopes import name_scope
from tinytf._ops import array_ops, math_ops, ordering
from tinytf._ops.arguments import Name, first_dtype, positive_axis
from tinytf._ops.shapes import required
from tinytf._ragged import partitions
from tinytf._ragged.gathering import take_rows
from tinytf._ragged.tensor import (
    RaggedTensor,
    as_operand,
    known_rank,
    ragged_rank_of,
    row_count,
    splits_dtype,
    with_ragged_rank,
)


def as_operands(values: Sequence[Any]) -> list[Any]:
    """Ragged or dense tensors. Plain values get the dtype of the others."""
    typed = (value.dtype for value in values if isinstance(value, RaggedTensor))
    hint = next(typed, None) or first_dtype(*values)
    return [as_operand(value, hint) for value in values]


def _aligned(parts: Sequence[Any]) -> list[RaggedTensor]:
    depth, dtype = max(1, *map(ragged_rank_of, parts)), splits_dtype(*parts)
    return [with_ragged_rank(part, depth, dtype) for part in parts]


def _interleaved(parts: Sequence[Any]) -> Any:
    """The first row of each part, then the second of each, and so on."""
    dtype = splits_dtype(*parts)
    rows = array_ops.range(row_count(parts[0], dtype))
    for part in parts[1:]:
        rows = partitions.matched(rows, array_ops.range(row_count(part, dtype)), "The rows differ:")
    offsets = array_ops.range(len(parts), dtype=dtype) * partitions.count(rows, dtype)
    return take_rows(_concat(parts, 0), array_ops.reshape(rows[:, None] + offsets, [-1]))


def _within_shared_rows(join: Any, parts: Sequence[Any], axis: int) -> RaggedTensor:
    parts = _aligned(parts)
    splits = parts[0].row_splits
    for part in parts[1:]:
        splits = partitions.matched(splits, part.row_splits, "The rows before the axis differ:")
    return RaggedTensor(join([part.values for part in parts], axis - 1), splits)


def _concat(parts: Sequence[Any], axis: int) -> Any:
    if not any(map(ragged_rank_of, parts)):
        return array_ops.concat(parts, axis)
    if axis > 1:
        return _within_shared_rows(_concat, parts, axis)
    parts = _aligned(parts)
    if axis == 1:
        rows = _interleaved(parts)
        splits = rows.row_splits[:: len(parts)]
        splits.set_shape(parts[0].row_splits.shape)
        return RaggedTensor(rows.values, splits)
    lengths = array_ops.concat([part.row_lengths() for part in parts], 0)
    return RaggedTensor(
        _concat([part.values for part in parts], 0), partitions.from_lengths(lengths)
    )


def _stack(parts: Sequence[Any], axis: int) -> Any:
    if axis > 1:
        return _within_shared_rows(_stack, parts, axis)
    if known_rank(parts[0]) > 1:
        parts = _aligned(parts)
    elif axis == 1 or known_rank(parts[0]) == 0:
        return array_ops.stack(parts, axis)
    dtype = splits_dtype(*parts)
    if axis == 0:
        lengths = array_ops.stack([row_count(part, dtype) for part in parts])
        return RaggedTensor(_concat(parts, 0), partitions.from_lengths(lengths))
    return RaggedTensor(_interleaved(parts), array_ops.range(parts[0].nrows() + 1) * len(parts))


def _checked_parts(values: Any) -> tuple[list[Any], int]:
    parts = as_operands(values if isinstance(values, (list, tuple)) else [values])
    ranks = set(map(known_rank, parts))
    if len(ranks) != 1:
        raise ValueError(f"The tensors to join must have one rank, not {sorted(ranks)}")
    return parts, ranks.pop()


def concat(values: Any, axis: int, name: Name = None) -> Any:
    """`tf.concat`."""
    with name_scope(name, "RaggedConcat", [values]):
        parts, rank = _checked_parts(values)
        return _concat(parts, positive_axis(int(axis), rank))


def stack(values: Any, axis: int = 0, name: Name = None) -> Any:
    """Tensors of one rank, whose sizes may differ, joined along a new axis."""
    with name_scope(name, "RaggedStack", [values]):
        parts, rank = _checked_parts(values)
        return _stack(parts, positive_axis(axis, rank + 1))


def stack_dynamic_partitions(
    data: Any, partitions: Any, num_partitions: Any, name: Name = None
) -> RaggedTensor:
    """A row for each partition, of the slices of `data` that `partitions` sends there."""
    with name_scope(name, "SegmentStack", [data, partitions]):
        data, ids = as_operand(data), as_operand(partitions, dtypes.int64)
        if known_rank(ids) == 0:
            data, ids = expand_dims(data, 0), ids[None]
        while known_rank(ids) > 1:
            data, ids = with_ragged_rank(data, 1).values, with_ragged_rank(ids, 1).values
        fits = math_ops.equal(row_count(data, dtypes.int64), row_count(ids, dtypes.int64))
        ids = required(ids, fits, "partitions must have the outer shape of data")
        order = ordering.argsort(ids, stable=True)
        rows = math_ops.cast(array_ops.gather(ids, order), splits_dtype(data))
        return RaggedTensor.from_value_rowids(take_rows(data, order), rows, num_partitions)


def expand_dims(tensor: Any, axis: int) -> Any:
    """`tf.expand_dims`."""
    if not isinstance(tensor, RaggedTensor):
        return array_ops.expand_dims(tensor, axis)
    rank = tensor.shape.rank
    axis = positive_axis(int(axis), None if rank is None else rank + 1)
    if axis > 1:
        return tensor.with_values(expand_dims(tensor.values, axis - 1))
    length, nrows = (1, tensor.nrows()) if axis else (tensor.nrows(), 1)
    return RaggedTensor.from_uniform_row_length(tensor, length, nrows, validate=False)


def squeeze(tensor: Any, axis: int) -> Any:
    """`tf.squeeze` of one axis, counted from the front."""
    if not isinstance(tensor, RaggedTensor):
        return array_ops.squeeze(tensor, [axis])
    if axis > 1:
        return tensor.with_values(squeeze(tensor.values, axis - 1))
    sizes = tensor.row_lengths(axis)
    rows = required(tensor.row_splits, math_ops.equal(sizes, 1), "Cannot squeeze sizes of", sizes)
    return take_rows(tensor.values, array_ops.range(rows[-1]))


def tile(tensor: Any, multiples: Any) -> Any:
    """`tf.tile`, with a vector of `multiples`."""
    if not isinstance(tensor, RaggedTensor):
        return array_ops.tile(tensor, multiples)
    times = math_ops.cast(multiples, tensor.row_splits.dtype)
    inner = tile(tensor.values, array_ops.concat([[1], times[2:]], 0))
    rows = array_ops.tile(array_ops.range(tensor.nrows()), times[:1])
    copies = take_rows(RaggedTensor(inner, tensor.row_splits), array_ops.repeat(rows, times[1]))
    lengths = array_ops.gather(tensor.row_lengths(), rows) * times[1]
    return RaggedTensor(copies.values, partitions.from_lengths(lengths))
