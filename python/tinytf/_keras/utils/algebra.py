"""Keras's products, whose axes differ from TensorFlow's."""

from __future__ import annotations

import string
from typing import Any

from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import positive_axis


def dot(x: Any, y: Any) -> Tensor:
    """Sums over the last axis of `x` and the last but one of `y`, as numpy does."""
    x = convert_to_tensor(x)
    y = convert_to_tensor(y, dtype_hint=x.dtype)
    if 0 in (x.shape.rank, y.shape.rank):
        return x * y
    return math_ops.tensordot(x, y, [[-1], [0 if y.shape.rank == 1 else -2]])


def batch_dot(x: Any, y: Any, axes: Any = None) -> Tensor:
    """For each item of a batch, the sum of products over one axis of `x` and one of `y`."""
    x, y = convert_to_tensor(x), convert_to_tensor(y)
    ranks = len(x.shape), len(y.shape)
    if axes is None:
        axes = -1, -1 if ranks[1] == 2 else -2
    axes = axes if hasattr(axes, "__iter__") else (axes, axes)
    summed = [positive_axis(axis, rank) for axis, rank in zip(axes, ranks, strict=True)]
    if 0 in summed:
        raise ValueError(f"The axes {axes} of a batch's products must not include the batch's")
    letters = iter(string.ascii_uppercase)
    left, right = (
        "b" + "".join("s" if axis == own else next(letters) for axis in range(1, rank))
        for own, rank in zip(summed, ranks, strict=True)
    )
    kept = (left + right[1:]).replace("s", "")
    product = math_ops.einsum(f"{left},{right}->{kept}", x, y)
    return array_ops.expand_dims(product, 1) if kept == "b" else product
