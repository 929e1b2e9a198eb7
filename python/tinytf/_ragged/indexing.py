"""`ragged[key]`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.shapes import required
from tinytf._ragged import partitions
from tinytf._ragged.gathering import take_rows
from tinytf._ragged.joining import expand_dims
from tinytf._ragged.partitions import static_int
from tinytf._ragged.tensor import RaggedTensor, known_rank

_ALL = slice(None)


def _is_all(key: Any) -> bool:
    return isinstance(key, slice) and key.start is key.stop is key.step is None


def _sliced_rows(ragged: RaggedTensor, key: slice) -> RaggedTensor:
    """`ragged[:, key]`."""
    lengths = ragged.row_lengths()
    step = math_ops.cast(1 if key.step is None else key.step, lengths.dtype)
    # Going backwards, the bounds lie one lower.
    shift = math_ops.cast(step < 0, lengths.dtype)

    def bound(given: Any, default: Tensor) -> Tensor:
        if given is None:
            return default - shift
        given = math_ops.cast(given, lengths.dtype)
        given += lengths * math_ops.cast(given < 0, lengths.dtype)
        return math_ops.minimum(math_ops.maximum(given, -shift), lengths - shift)

    starts = ragged.row_starts()
    first, last = bound(key.start, lengths * shift), bound(key.stop, lengths * (1 - shift))
    splits, positions = partitions.ranges(starts + first, starts + last, step)
    parts, length = (key.start, key.stop, key.step), static_int(ragged._uniform)
    if length is not None:
        is_plain = not any(isinstance(part, Tensor) for part in parts)
        length = len(range(length)[key]) if is_plain else None
    return RaggedTensor(take_rows(ragged.values, positions), splits, length)


def _within_rows(tensor: Any, keys: Sequence[Any]) -> Any:
    """`tensor[:, *keys]`."""
    if not keys:
        return tensor
    if not isinstance(tensor, RaggedTensor):
        return tensor[(_ALL, *keys)]
    key, rest = keys[0], keys[1:]
    if key is None:
        return expand_dims(_within_rows(tensor, rest), 1)
    if isinstance(key, slice):
        rows = tensor if _is_all(key) else _sliced_rows(tensor, key)
        return rows.with_values(_within_rows(rows.values, rest))
    length = tensor.uniform_row_length
    if length is None:
        raise ValueError(
            "Cannot index into an inner ragged axis, since some rows may be too short: "
            "take a slice such as [:, :1], or use tf.gather"
        )
    column = math_ops.cast(key, length.dtype)
    column = required(
        column, (column >= -length) & (column < length), "Index out of range:", column
    )
    return _within_rows(take_rows(tensor.values, tensor.row_starts() + column % length), rest)


def _item(tensor: Any, keys: Sequence[Any]) -> Any:
    if not keys:
        return tensor
    if not isinstance(tensor, RaggedTensor):
        return tensor[tuple(keys)]
    key, rest = keys[0], keys[1:]
    if key is None:
        return expand_dims(_item(tensor, rest), 0)
    if isinstance(key, slice):
        rows = tensor if _is_all(key) else take_rows(tensor, array_ops.range(tensor.nrows())[key])
        return _within_rows(rows, rest)
    count = tensor.shape.as_list()[0] if tensor.shape.rank else None
    if isinstance(key, int) and count is not None and not -count <= key < count:
        raise IndexError(f"Row {key} is out of range for a ragged tensor of {count} rows")
    return _item(_row(tensor, tensor.row_starts()[key], tensor.row_limits()[key]), rest)


def _row(ragged: RaggedTensor, start: Tensor, limit: Tensor) -> Any:
    values = ragged.values
    if isinstance(values, RaggedTensor):
        return take_rows(values, array_ops.range(start, limit))
    return values[start:limit]


def getitem(ragged: RaggedTensor, key: Any) -> Any:
    """Takes integers, slices, `...` and None, but no integer for a ragged axis after a slice."""
    keys = list(key) if isinstance(key, (list, tuple)) else [key]
    ellipses = [at for at, item in enumerate(keys) if item is Ellipsis]
    used = sum(item is not None and item is not Ellipsis for item in keys)
    rank = known_rank(ragged) if ellipses else ragged.shape.rank
    if len(ellipses) > 1 or (rank is not None and used > rank):
        raise IndexError(f"Too many indices for a ragged tensor of shape {ragged.shape}: {key!r}")
    for at in ellipses:
        keys[at : at + 1] = [_ALL] * (known_rank(ragged) - used)
    with name_scope(None, "RaggedGetItem", [ragged]):
        return _item(ragged, keys)


def rows_of(ragged: RaggedTensor) -> Iterator[Any]:
    """Each row in turn."""
    starts, limits = ragged.row_starts(), ragged.row_limits()
    return (_row(ragged, start, limit) for start, limit in zip(starts, limits, strict=True))
