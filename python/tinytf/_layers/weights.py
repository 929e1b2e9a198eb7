"""Lining up the labels, predictions and weights of losses and metrics."""

from __future__ import annotations

from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import rank_of
from tinytf._ops.checks import assert_rank_in
from tinytf._ops.control_flow import with_dependencies


def without_last_one(tensor: Tensor, wanted_rank: int | None) -> Tensor:
    """`tensor` without a last axis of size 1, if it has one axis too many."""
    sizes = tensor._sizes()
    if sizes and len(sizes) - 1 == wanted_rank and sizes[-1] in (1, None):
        return array_ops.squeeze(tensor, [-1])
    if sizes is None and wanted_rank is not None:
        shape = array_ops.shape(tensor)
        is_extra = math_ops.equal(math_ops.reduce_prod(shape[wanted_rank:]), 1)
        is_extra &= math_ops.equal(array_ops.size(shape), wanted_rank + 1)
        return array_ops.reshape(
            tensor, shape[: array_ops.size(shape) - math_ops.to_int32(is_extra)]
        )
    return tensor


def broadcast_weights(weights: Tensor, values: Tensor) -> Tensor:
    """A weight for each value. Weights of another rank would line up with the wrong axes."""
    ranks = rank_of(weights), rank_of(values)
    if ranks[0] != 0 and (None in ranks or ranks[0] != ranks[1]):
        message = "Weights must be a scalar, or have the rank of the values."
        check = assert_rank_in(weights, [0, array_ops.rank(values)], message=message)
        weights = with_dependencies([check], weights)
    if ranks[0] and ranks[1]:
        spread = array_ops.broadcast_static_shape(weights.shape, values.shape)
        values.shape.assert_is_compatible_with(spread)
    return array_ops.broadcast_to(weights, array_ops.shape(values))
