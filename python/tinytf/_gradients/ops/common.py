"""What the gradient functions share."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops

# An operation, or a record of one that has run.
Op = Any


def attrs(op: Op, names: str) -> dict[str, Any]:
    """The attributes with these names, which are separated by spaces."""
    return {name: op.get_attr(name) for name in names.split()}


def conj(x: Tensor) -> Tensor:
    return raw_ops.Conj(input=x) if x.dtype.is_complex else x


def int32(x: Tensor) -> Tensor:
    return math_ops.cast(x, dtypes.int32)


def known_ints(x: Tensor) -> list[Any] | None:
    """The elements of a short integer tensor, if all are known before a run."""
    values = x._partial_ints()
    return None if values is None or None in values else values


def where(condition: Tensor, chosen: Any, otherwise: Any = None) -> Tensor:
    """`chosen` where `condition` holds, and `otherwise` or zero elsewhere."""
    if otherwise is None:
        otherwise = array_ops.zeros([], chosen.dtype)
    elif isinstance(otherwise, Tensor):
        chosen = convert_to_tensor(chosen, otherwise.dtype)
    return raw_ops.SelectV2(condition=condition, t=chosen, e=otherwise)


def reshape_like(grad: Tensor, x: Tensor) -> Tensor:
    return array_ops.reshape(grad, array_ops.shape(x))


def _broadcast_axes(sizes: Any, others: list[Any]) -> list[int] | None:
    """The axes along which a shape is repeated to meet others; None if only a run can tell."""
    if sizes is None or None in others:
        return None
    rank = max(map(len, [sizes, *others]))
    axes = list(range(rank - len(sizes)))
    for axis in range(-len(sizes), 0):
        met = {other[axis] for other in others if len(other) >= -axis} - {1}
        if met and sizes[axis] is None:
            return None
        if met and sizes[axis] == 1:
            axes.append(rank + axis)
    return axes


def unbroadcast(grad: Tensor, x: Tensor, *others: Tensor) -> Tensor:
    """`grad` summed to the shape of `x`, which was broadcast against `others`."""
    sizes = x._sizes()
    if sizes == []:
        return grad if grad._sizes() == [] else math_ops.reduce_sum(grad)
    axes = _broadcast_axes(sizes, [other._sizes() for other in others if other is not x])
    if axes is None:
        return sum_to(grad, array_ops.shape(x))
    assert sizes is not None
    added = max(len(tensor._sizes() or ()) for tensor in (x, *others)) - len(sizes)
    if len(axes) > added:
        grad = math_ops.reduce_sum(grad, axes, keepdims=True)
        return array_ops.squeeze(grad, axes[:added]) if added else grad
    return math_ops.reduce_sum(grad, axes) if axes else grad


def sum_to(grad: Tensor, shape: Tensor) -> Tensor:
    """`grad` summed to `shape`, which broadcasts to its own."""
    axes, _ = raw_ops.BroadcastGradientArgs(s0=shape, s1=array_ops.shape(grad))
    return array_ops.reshape(math_ops.reduce_sum(grad, axes), shape)


def trailing_ones(x: Tensor, like: Tensor) -> Tensor:
    """`x` with axes of size 1 at its end, up to the rank of `like`."""
    ones = array_ops.ones([array_ops.rank(like) - array_ops.rank(x)], "int32")
    return array_ops.reshape(x, array_ops.concat([array_ops.shape(x), ones], 0))
