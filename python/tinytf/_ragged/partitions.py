"""Row splits, which cut a tensor into rows, and the other ways to say the same."""

from __future__ import annotations

from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name
from tinytf._ops.shapes import required
from tinytf._values.likes import DTypeLike


def as_partition(value: Any, what: str, rank: int = 1, hint: DTypeLike = dtypes.int64) -> Tensor:
    """Splits, lengths or the like as a tensor of int32 or int64."""
    is_narrow = isinstance(value, np.ndarray) and value.dtype == np.int32
    tensor = convert_to_tensor(value, name=what, dtype_hint=dtypes.int32 if is_narrow else hint)
    if tensor.dtype not in (dtypes.int32, dtypes.int64):
        raise ValueError(f"{what} must be int32 or int64, not {tensor.dtype.name}")
    tensor.set_shape([None] * rank)
    return tensor


def static_int(value: Any) -> int | None:
    """A size, if it is known before a run."""
    if isinstance(value, Tensor):
        return (value._partial_ints() or [None])[0]
    return None if value is None else int(value)


def lengths_of(splits: Tensor) -> Tensor:
    return splits[1:] - splits[:-1]


def from_lengths(lengths: Tensor) -> Tensor:
    return array_ops.pad(math_ops.cumsum(lengths), [[1, 0]])


def count(tensor: Tensor, dtype: DTypeLike, axis: int = 0) -> Tensor:
    """The size of an axis."""
    return array_ops.shape(tensor, out_type=dtype)[axis]


def ranges(starts: Tensor, limits: Tensor, steps: Any = 1) -> tuple[Tensor, Tensor]:
    """The splits and the values of a row of positions for each start."""
    steps = math_ops.cast(steps, starts.dtype)
    return raw_ops.RaggedRange(starts=starts, limits=limits, deltas=steps, Tsplits=starts.dtype)


def row_ids(splits: Tensor) -> Tensor:
    """The row of each value."""
    positions = array_ops.range(splits[-1])
    found = raw_ops.UpperBound(
        sorted_inputs=splits[None, 1:], values=positions[None], out_type=splits.dtype
    )
    return found[0]


def columns(splits: Tensor) -> Tensor:
    """The position of each value in its row."""
    lengths = lengths_of(splits)
    return ranges(array_ops.zeros_like(lengths), lengths)[1]


def matched(ours: Tensor, theirs: Tensor, complaint: str) -> Tensor:
    """`ours`, or an error unless the two vectors are equal."""
    if ours is theirs:
        return ours
    theirs = math_ops.cast(theirs, ours.dtype)
    is_as_long = math_ops.equal(array_ops.size(ours), array_ops.size(theirs))
    checked = required(ours, is_as_long, complaint, ours, theirs)
    return required(checked, math_ops.equal(checked, theirs), complaint, ours, theirs)


def row_splits_to_segment_ids(
    splits: Any, name: Name = None, out_type: DTypeLike | None = None
) -> Tensor:
    """The row of each value."""
    with name_scope(name, "RaggedSplitsToSegmentIds", [splits]):
        splits = as_partition(splits, "splits")
        return math_ops.cast(row_ids(checked(splits)), out_type or splits.dtype)


def segment_ids_to_row_splits(
    segment_ids: Any, num_segments: Any = None, out_type: DTypeLike | None = None, name: Name = None
) -> Tensor:
    """The splits of values whose rows are the sorted `segment_ids`."""
    with name_scope(name, "SegmentIdsToRaggedSplits", [segment_ids]):
        ids = as_partition(segment_ids, "segment_ids")
        needed = array_ops.pad(ids + 1, [[1, 0]])
        rows = math_ops.cast(needed[-1] if num_segments is None else num_segments, ids.dtype)
        bounds = array_ops.concat([[0], ids, [rows - 1]], 0)
        is_sorted = math_ops.logical_or(lengths_of(bounds) >= 0, array_ops.size(ids) < 1)
        rows = required(rows, is_sorted, "Row ids must rise from 0, below the count of rows:", ids)
        found = raw_ops.LowerBound(
            sorted_inputs=ids[None],
            values=array_ops.range(rows + 1)[None],
            out_type=out_type or ids.dtype,
        )
        known = static_int(num_segments)
        found.set_shape([1, None if known is None else known + 1])
        return found[0]


def checked(splits: Tensor, total: Tensor | None = None) -> Tensor:
    """`splits`, or an error unless they rise from 0 to `total`."""
    if splits._sizes() == [0]:
        raise ValueError("row_splits must not be empty: [0] stands for no rows")
    last = splits[-1] if total is None else total
    fits = [
        math_ops.equal(splits[:1], 0),
        lengths_of(splits) >= 0,
        math_ops.equal(splits[-1:], last),
    ]
    complaint = "Row splits must rise from 0 to the number of values:"
    return required(splits, array_ops.concat(fits, 0), complaint, splits, last)
