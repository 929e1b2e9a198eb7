"""Reductions and running totals."""

from __future__ import annotations

import math
from typing import Any

from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, conj, int32, known_ints, where
from tinytf._gradients.registry import gradient
from tinytf._ops import array_ops, math_ops


def _is_reduced(op: Op) -> Tensor:
    """For each axis of the input, whether it is reduced."""
    x, axes = op.inputs
    rank = array_ops.rank(x)
    axes = array_ops.reshape(int32(axes) % math_ops.maximum(rank, 1), [-1, 1])
    return math_ops.reduce_any(math_ops.equal(array_ops.range(rank), axes), 0)


def _known_axes(op: Op) -> list[int] | None:
    sizes, axes = op.inputs[0]._sizes(), known_ints(op.inputs[1])
    return (
        None if sizes is None or axes is None else sorted({a % len(sizes) for a in axes if sizes})
    )


def _with_kept_axes(op: Op, reduced: Tensor) -> Tensor:
    """A tensor of the output's shape, made to broadcast against the input."""
    if op.get_attr("keep_dims"):
        return reduced
    axes = _known_axes(op)
    if axes is None:
        return array_ops.reshape(reduced, where(_is_reduced(op), 1, array_ops.shape(op.inputs[0])))
    # Broadcasting itself adds the leading axes.
    leading = sum(axis == position for position, axis in enumerate(axes))
    for axis in axes[leading:]:
        reduced = array_ops.expand_dims(reduced, axis - leading)
    return reduced


@gradient("Sum")
def _sum(op: Op, grad: Tensor) -> Any:
    return array_ops.broadcast_to(_with_kept_axes(op, grad), array_ops.shape(op.inputs[0])), None


@gradient("Mean")
def _mean(op: Op, grad: Tensor) -> Any:
    x, axes = op.inputs[0], _known_axes(op)
    sizes: list[Any] = [None] if axes is None else [x._sizes()[axis] for axis in axes]
    if None in sizes:
        count = array_ops.size(x) // math_ops.maximum(array_ops.size(op.outputs[0]), 1)
        return _sum(op, grad / math_ops.cast(count, grad.dtype))
    return _sum(op, grad / float(math.prod(sizes)))


@gradient("Max", "Min")
def _extreme(op: Op, grad: Tensor) -> Any:
    x, axes = op.inputs
    chosen = math_ops.cast(math_ops.equal(x, _with_kept_axes(op, op.outputs[0])), grad.dtype)
    ties = math_ops.reduce_sum(chosen, axes, keepdims=True)
    return chosen / ties * _with_kept_axes(op, grad), None


@gradient("Prod")
def _prod(op: Op, grad: Tensor) -> Any:
    # The product of the others, without a division, which a zero would spoil.
    x, is_reduced = op.inputs[0], _is_reduced(op)
    axes = array_ops.range(array_ops.rank(x))
    kept, reduced = array_ops.dynamic_partition(axes, int32(is_reduced), 2)
    order, shape = array_ops.concat([reduced, kept], 0), array_ops.shape(x)
    moved = array_ops.transpose(x, order)
    counts = [math_ops.reduce_prod(array_ops.gather(shape, part), 0) for part in (reduced, kept)]
    matrix = array_ops.reshape(moved, counts)
    before = math_ops.cumprod(matrix, 0, exclusive=True)
    others = before * math_ops.cumprod(matrix, 0, exclusive=True, reverse=True)
    others = array_ops.reshape(others, array_ops.shape(moved))
    others = array_ops.transpose(others, array_ops.invert_permutation(order))
    return conj(others) * _with_kept_axes(op, grad), None


@gradient("EuclideanNorm")
def _euclidean_norm(op: Op, grad: Tensor) -> Any:
    return op.inputs[0] * _with_kept_axes(op, grad / op.outputs[0]), None


def _sum_backwards(op: Op, values: Tensor) -> Tensor:
    exclusive, reverse = op.get_attr("exclusive"), op.get_attr("reverse")
    return math_ops.cumsum(values, op.inputs[1], exclusive, not reverse)


@gradient("Cumsum")
def _cumsum(op: Op, grad: Tensor) -> Any:
    return _sum_backwards(op, grad), None


@gradient("CumulativeLogsumexp")
def _cumulative_logsumexp(op: Op, grad: Tensor) -> Any:
    x, axis = op.inputs
    exclusive, reverse = op.get_attr("exclusive"), op.get_attr("reverse")

    # In logarithms nothing overflows, but each sign needs a sum of its own.
    def positive_part(values: Tensor) -> Tensor:
        counts = (values > 0) & (op.outputs[0] > -math.inf)
        logs = where(counts, math_ops.log(where(counts, values, 1)) - op.outputs[0], x.dtype.min)
        return math_ops.exp(math_ops.cumulative_logsumexp(logs, axis, exclusive, not reverse) + x)

    return positive_part(grad) - positive_part(-grad), None


@gradient("Cumprod")
def _cumprod(op: Op, grad: Tensor) -> Any:
    x, axis = op.inputs
    x, exclusive, reverse = conj(x), op.get_attr("exclusive"), op.get_attr("reverse")
    # Zeros are kept out of the division. A product of one of them is their sum, which is zero too
    # but carries the second derivative.
    is_zero = math_ops.equal(x, 0)
    zeros, others = where(is_zero, x), where(~is_zero, x, 1)
    count, total = (math_ops.cumsum(v, axis, exclusive, reverse) for v in (int32(is_zero), zeros))
    weighted = math_ops.cumprod(others, axis, exclusive, reverse) * grad
    none, one, two = (where(math_ops.equal(count, n), weighted) for n in range(3))
    for_zeros = _sum_backwards(op, one + two * total) - zeros * _sum_backwards(op, two)
    return where(is_zero, for_zeros, _sum_backwards(op, none + one * total) / others), None
