"""Ragged constants, ranges and placeholders."""

from __future__ import annotations

import builtins
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import conversion, raw_ops
from tinytf._core.scopes import name_scope
from tinytf._ops import math_ops, placeholders
from tinytf._ops.arguments import Name
from tinytf._ragged.tensor import RaggedTensor, assembled
from tinytf._ragged.value import nested_value
from tinytf._values.likes import DTypeLike, ShapeLike
from tinytf.tensor_shape import TensorShape

_DEEPEST = 255


def _is_row(item: object) -> bool:
    if isinstance(item, (list, tuple)):
        return True
    return not isinstance(item, (int, float, str, bytes)) and np.ndim(item) != 0  # type: ignore[arg-type]


def _depth(pylist: Any) -> tuple[int, bool]:
    """How deep lists nest, and whether they hold any scalar."""
    items = [pylist]
    for depth in builtins.range(_DEEPEST):
        kinds = set(map(_is_row, items))
        if len(kinds) > 1:
            raise ValueError("All scalars of a ragged constant must be nested equally deep")
        if True not in kinds:
            return depth, bool(kinds)
        items = [*itertools.chain.from_iterable(items)]
    raise ValueError(f"Cannot convert lists nested over {_DEEPEST} deep to a tensor")


def _flattened(
    pylist: Any, ragged_rank: int | None, inner_shape: Sequence[int] | None
) -> tuple[Any, list[list[int]], list[int] | None]:
    """The flat values, the splits, and the shape that the values must have."""
    if isinstance(pylist, RaggedTensor):
        raise TypeError("pylist is a RaggedTensor already")
    depth, has_scalars = _depth(pylist)
    inner = None if inner_shape is None else list(inner_shape)
    if ragged_rank is None:
        ragged_rank = max(0, depth - 1 - (len(inner or ()) if has_scalars else 0))
    if ragged_rank < 0 or (has_scalars and ragged_rank > max(depth - 1, 0)):
        raise ValueError(f"ragged_rank={ragged_rank} does not fit lists nested {depth} deep")
    values, nested_splits = pylist, []
    for _ in builtins.range(ragged_rank):
        nested_splits.append([0, *itertools.accumulate(map(len, values))])
        values = [*itertools.chain.from_iterable(values)]
    return values, nested_splits, None if inner is None or not depth else [len(values), *inner]


def _check_inner(found: Sequence[int | None], wanted: list[int] | None) -> None:
    if wanted is not None and wanted[0] and list(found) != wanted:
        raise ValueError(f"The values have the inner shape {list(found[1:])}, not {wanted[1:]}")


def constant(
    pylist: Any,
    dtype: DTypeLike | None = None,
    ragged_rank: int | None = None,
    inner_shape: Sequence[int] | None = None,
    name: Name = None,
    row_splits_dtype: DTypeLike = dtypes.int64,
) -> Any:
    """A ragged tensor from nested lists. Axes after the first `ragged_rank + 1` are dense."""
    values, nested_splits, shape = _flattened(pylist, ragged_rank, inner_shape)
    with name_scope(name, "RaggedConstant"):
        flat = conversion.convert_to_tensor(values, dtype, "values")
        _check_inner(flat.shape.as_list(), shape)
        if shape is not None and not shape[0]:
            flat = raw_ops.Reshape(tensor=flat, shape=shape)
        splits = [conversion.constant(part, row_splits_dtype) for part in nested_splits]
        return assembled([flat, *splits], [None] * len(splits))


def constant_value(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Sequence[int] | None = None,
    row_splits_dtype: Any = "int64",
) -> Any:
    """The same as `constant`, but a `RaggedTensorValue`."""
    values, nested_splits, shape = _flattened(pylist, ragged_rank, inner_shape)
    flat = np.array(values, getattr(dtype, "as_numpy_dtype", dtype))
    _check_inner(flat.shape, shape)
    kind = dtypes.as_dtype(row_splits_dtype).as_numpy_dtype
    splits = (np.array(part, kind) for part in nested_splits)
    return nested_value(flat if shape is None else flat.reshape(shape), *splits)


def range(
    starts: Any,
    limits: Any = None,
    deltas: Any = 1,
    dtype: DTypeLike | None = None,
    name: Name = None,
    row_splits_dtype: DTypeLike = dtypes.int64,
) -> RaggedTensor:
    """A row `range(start, limit, delta)` for each element of the arguments."""
    if limits is None:
        starts, limits = 0, starts
    with name_scope(name, "RaggedRange", [starts, limits, deltas]):
        bounds = [conversion.convert_to_tensor(part, dtype) for part in (starts, limits, deltas)]
        order = [dtypes.int32, dtypes.int64, dtypes.bfloat16, dtypes.float32, dtypes.float64]
        widest = max((part.dtype for part in bounds), key=order.index)
        starts, limits, deltas = (math_ops.cast(part, widest) for part in bounds)
        splits, values = raw_ops.RaggedRange(
            starts=starts, limits=limits, deltas=deltas, Tsplits=row_splits_dtype
        )
        return RaggedTensor(values, splits)


def placeholder(
    dtype: DTypeLike, ragged_rank: int, value_shape: ShapeLike = None, name: Name = None
) -> Any:
    """A ragged tensor that must be fed a `RaggedTensorValue`."""
    if ragged_rank == 0:
        return placeholders.placeholder(dtype, value_shape, name)
    with name_scope(name, "RaggedPlaceholder", []):
        shape = TensorShape([None]).concatenate(TensorShape(value_shape))
        parts = [placeholders.placeholder(dtype, shape, "flat_values")]
        for axis in builtins.range(ragged_rank):
            parts.append(placeholders.placeholder(dtypes.int64, [None], f"row_splits_{axis}"))
        return assembled(parts, [None] * ragged_rank)
