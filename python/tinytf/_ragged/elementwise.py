"""Functions of each element of ragged tensors, and their broadcasting."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from tinytf import nest
from tinytf._core.dispatch import Ragged
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.shapes import required
from tinytf._ragged import partitions
from tinytf._ragged.joining import expand_dims
from tinytf._ragged.partitions import static_int
from tinytf._ragged.tensor import (
    RaggedTensor,
    as_operand,
    known_rank,
    ragged_rank_of,
    row_count,
    splits_dtype,
    with_ragged_rank,
)

_MISMATCH = "Cannot broadcast the ragged tensors, whose sizes differ:"


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`op` with `flat_values` in place of each ragged argument, in the rows that those share."""
    found: list[RaggedTensor] = []

    def flat(value: Any) -> Any:
        if not isinstance(value, Ragged):
            return value
        found.append(as_operand(value))
        return found[-1].flat_values

    args, kwargs = nest.map_structure(flat, (args, kwargs))
    if not found:
        return op(*args, **kwargs)
    if len({ragged.ragged_rank for ragged in found}) > 1:
        raise ValueError("The ragged arguments must have the same ragged_rank")
    result = found[0].with_flat_values(op(*args, **kwargs))
    return functools.reduce(_in_rows_of, found[1:], result)


def _in_rows_of(tensor: Any, other: Any) -> Any:
    """`tensor`, or an error unless it has the splits of `other`."""
    if not isinstance(other, RaggedTensor):
        return tensor
    splits = partitions.matched(tensor.row_splits, other.row_splits, "The row splits differ:")
    return RaggedTensor(_in_rows_of(tensor.values, other.values), splits, tensor._uniform)


def _common_sizes(sizes: Sequence[Tensor], stretches: Sequence[Any]) -> Tensor:
    """The sizes that several agree on, but for those that stretch to any."""
    common = sizes[0]
    for size, stretch in zip(sizes[1:], stretches[1:], strict=True):
        common = array_ops.where_v2(stretch, common, size)
    for size, stretch in zip(sizes, stretches, strict=True):
        fits = math_ops.logical_or(stretch, math_ops.equal(size, common))
        common = required(common, fits, _MISMATCH, size, common)
    return common


def _broadcast_rows(
    function: Callable[..., Any], parts: Sequence[Any], picks: Sequence[Tensor]
) -> Any:
    """`function` of the rows `picks` of parts with one ragged rank."""
    pairs = list(zip(parts, picks, strict=True))
    if not isinstance(parts[0], RaggedTensor):
        return function(*(array_ops.gather(part, pick) for part, pick in pairs))
    stretches = [
        part._uniform is not None and math_ops.equal(part.uniform_row_length, 1) for part in parts
    ]
    sizes = [array_ops.gather(part.row_lengths(), pick) for part, pick in pairs]
    splits = partitions.from_lengths(_common_sizes(sizes, stretches))
    rows, columns = partitions.row_ids(splits), partitions.columns(splits)
    inner_picks = [
        array_ops.gather(array_ops.gather(part.row_starts(), pick), rows)
        + columns * (1 - math_ops.cast(stretch, splits.dtype))
        for (part, pick), stretch in zip(pairs, stretches, strict=True)
    ]
    lengths = {static_int(part._uniform) for part in parts}
    uniform = None if None in lengths else max(lengths, key=lambda length: length != 1)
    values = _broadcast_rows(function, [part.values for part in parts], inner_picks)
    return RaggedTensor(values, splits, uniform)


def _broadcast(function: Callable[..., Any], parts: Sequence[Any]) -> RaggedTensor:
    rank, dtype = max(map(known_rank, parts)), splits_dtype(*parts)
    parts = [functools.reduce(expand_dims, [0] * (rank - known_rank(p)), p) for p in parts]
    depth = max(map(ragged_rank_of, parts))
    parts = [with_ragged_rank(part, depth, dtype) for part in parts]
    counts = [row_count(part, dtype) for part in parts]
    rows = array_ops.range(_common_sizes(counts, [math_ops.equal(n, 1) for n in counts]))
    known = {static_int(count) for count in counts}
    rows.set_shape([max(known - {None, 1}, default=None if None in known else 1)])  # type: ignore[type-var]
    return _broadcast_rows(function, parts, [math_ops.minimum(rows, n - 1) for n in counts])


def broadcast_apply(function: Callable[..., Any], parts: Sequence[Any]) -> RaggedTensor:
    """`function`, which broadcasts dense tensors, of `parts`, of which some are ragged."""
    model = max(parts, key=ragged_rank_of)
    inner_rank = max((model.flat_values.shape.rank or 1) - 1, 0)

    def is_aligned(part: Any) -> bool:
        if not isinstance(part, RaggedTensor):
            return known_rank(part) <= inner_rank
        shares_splits = [*map(id, part.nested_row_splits)] == [*map(id, model.nested_row_splits)]
        return shares_splits and part.shape.rank == model.shape.rank

    if all(map(is_aligned, parts)):
        return model.with_flat_values(function(*(getattr(p, "flat_values", p) for p in parts)))
    return _broadcast(function, parts)
