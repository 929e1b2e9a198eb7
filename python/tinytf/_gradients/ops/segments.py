"""Reductions over segments of rows."""

from __future__ import annotations

from typing import Any

from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, conj, trailing_ones, where
from tinytf._gradients.registry import gradient
from tinytf._ops import array_ops, math_ops


def _spread(op: Op, per_segment: Tensor) -> Tensor:
    """For each row of the input, its segment's value; zero for a row with a negative id."""
    ids = op.inputs[1]
    if not op.type.startswith("Unsorted"):
        return array_ops.gather(per_segment, ids)
    rows = array_ops.gather(per_segment, math_ops.maximum(ids, 0))
    return where(trailing_ones(ids >= 0, rows), rows)


def _reduce(op: Op, kind: str, rows: Tensor, ids: Tensor) -> Tensor:
    count = array_ops.shape(op.outputs[0])[0]
    return getattr(raw_ops, f"UnsortedSegment{kind}")(
        data=rows, segment_ids=ids, num_segments=count
    )


def _first_only(op: Op, grad: Tensor) -> list[Any]:
    return [grad] + [None] * (len(op.inputs) - 1)


def _segment_sizes(op: Op, ids: Tensor, grad: Tensor) -> Tensor:
    sizes = _reduce(op, "Sum", array_ops.ones_like(ids, grad.dtype), ids)
    return trailing_ones(where(math_ops.not_equal(sizes, 0), sizes, 1), grad)


@gradient("SegmentSum", "UnsortedSegmentSum")
def _sum(op: Op, grad: Tensor) -> Any:
    return _first_only(op, _spread(op, grad))


@gradient("SegmentMean")
def _mean(op: Op, grad: Tensor) -> Any:
    return _sum(op, grad / _segment_sizes(op, op.inputs[1], grad))


@gradient("SegmentMax", "SegmentMin", "UnsortedSegmentMax", "UnsortedSegmentMin")
def _extreme(op: Op, grad: Tensor) -> Any:
    data, ids = op.inputs[:2]
    is_chosen = math_ops.equal(data, _spread(op, op.outputs[0]))
    ties = _reduce(op, "Sum", math_ops.cast(is_chosen, grad.dtype), ids)
    return _first_only(op, where(is_chosen, _spread(op, grad / math_ops.maximum(ties, 1))))


@gradient("SegmentProd", "UnsortedSegmentProd")
def _product(op: Op, grad: Tensor) -> Any:
    data, ids = op.inputs[:2]
    is_zero = math_ops.equal(data, 0)
    zero, nonzero = math_ops.cast(is_zero, "int32"), where(~is_zero, data, 1)
    count = _spread(op, _reduce(op, "Sum", zero, ids)) - zero
    # A product of one zero is the sum of the zeros, which carries the second derivative.
    zeros = where(is_zero, data)
    other_zero = _spread(op, _reduce(op, "Sum", zeros, ids)) - zeros
    rest = _spread(op, _reduce(op, "Prod", nonzero, ids)) / nonzero
    others = where(count < 1, rest, where(count < 2, rest) * other_zero)
    return _first_only(op, _spread(op, grad) * conj(others))


@gradient(
    *(
        f"SparseSegment{kind}{suffix}"
        for kind in ("Sum", "Mean", "SqrtN")
        for suffix in ("", "WithNumSegments")
    )
)
def _of_picked_rows(op: Op, grad: Tensor) -> Any:
    data, indices, ids = op.inputs[:3]
    if "Sum" not in op.type:
        sizes = _segment_sizes(op, ids, grad)
        grad /= sizes if "Mean" in op.type else math_ops.sqrt(sizes)
    sums = raw_ops.UnsortedSegmentSum(
        data=array_ops.gather(grad, ids), segment_ids=indices, num_segments=array_ops.shape(data)[0]
    )
    return _first_only(op, sums)
