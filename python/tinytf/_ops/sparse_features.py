"""Sparse tensors of ids: crosses, and ids with their values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import SPARSE_TYPES, SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._ops import array_ops, math_ops, sparse_ops
from tinytf._ops.arguments import Name

_DEFAULT_HASH_KEY = 0xDECAFCAFFE


def _columns(inputs: Sequence[Any]) -> dict[str, Any]:
    """The inputs of a cross op: sparse ones first, and integers as int64."""

    def widened(values: Any) -> Any:
        values = convert_to_tensor(values)
        return values if values.dtype is dtypes.string else math_ops.to_int64(values)

    if not isinstance(inputs, (list, tuple)):
        raise TypeError(f"inputs must be a list of tensors, not a {type(inputs).__name__}")
    sparse = [part for part in inputs if isinstance(part, SPARSE_TYPES)]
    return {
        "indices": [part.indices for part in sparse],
        "values": [widened(part.values) for part in sparse],
        "shapes": [part.dense_shape for part in sparse],
        "dense_inputs": [widened(part) for part in inputs if not isinstance(part, SPARSE_TYPES)],
    }


def cross(inputs: Sequence[Any], name: Name = None, separator: Any = None) -> SparseTensor:
    """For each row, every way to take one value from each input, joined by `_X_`."""
    sep = "_X_" if separator is None else separator
    return SparseTensor(*raw_ops.SparseCrossV2(**_columns(inputs), sep=sep, name=name))


def cross_hashed(
    inputs: Sequence[Any], num_buckets: int = 0, hash_key: int | None = None, name: Name = None
) -> SparseTensor:
    """Like `cross`, with a hash for each combination; modulo `num_buckets`, unless that is 0."""
    parts = raw_ops.SparseCross(
        **_columns(inputs),
        hashed_output=True,
        num_buckets=num_buckets,
        hash_key=hash_key or _DEFAULT_HASH_KEY,
        out_type=dtypes.int64,
        internal_type=dtypes.int64,
        name=name,
    )
    return SparseTensor(*parts)


def merge(
    sp_ids: Any, sp_values: Any, vocab_size: Any, name: Name = None, already_sorted: bool = False
) -> SparseTensor:
    """`sp_values` at the columns that `sp_ids` holds. Lists of ids and sizes give several axes."""
    all_ids = [sp_ids] if isinstance(sp_ids, SPARSE_TYPES) else list(sp_ids)
    with name_scope(name, "SparseMerge", [*all_ids, sp_values]):
        first = SparseTensor.from_value(all_ids[0])
        sizes = array_ops.reshape(math_ops.to_int64(vocab_size), [len(all_ids)])
        columns = [math_ops.to_int64(ids.values)[:, None] for ids in all_ids]
        merged = SparseTensor(
            array_ops.concat([first.indices[:, :-1], *columns], 1),
            sp_values.values,
            array_ops.concat([first.dense_shape[:-1], sizes], 0),
        )
        return merged if already_sorted else sparse_ops.reorder(merged)
