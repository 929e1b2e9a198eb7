"""Gradients as values: dense tensors or `IndexedSlices`, and None for zero."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops

_DIFFERENTIABLE = frozenset(
    getattr(dtypes, name).as_datatype_enum + reference
    for name in "float16 bfloat16 float32 float64 complex64 complex128 resource variant".split()  # noqa: SIM905
    for reference in (0, 100)
)


def is_differentiable(tensor: Any) -> bool:
    """Whether tensors of this dtype have gradients."""
    return tensor.dtype.as_datatype_enum in _DIFFERENTIABLE


def dense(grad: Any) -> Any:
    """The gradient as a tensor, or None."""
    return convert_to_tensor(grad) if isinstance(grad, IndexedSlices) else grad


def value_shape(tensor: Tensor) -> Tensor:
    """The shape of a tensor's gradient: for a handle, that of its variable."""
    if tensor.dtype != dtypes.resource:
        return array_ops.shape(tensor)
    sizes = tensor._content_sizes()
    if sizes is None or None in sizes:
        return raw_ops.VariableShape(input=tensor)
    return constant(sizes, dtypes.int32)


def zeros_for(tensor: Tensor, dtype: Any = None) -> Tensor:
    """A zero gradient. A handle needs the `dtype` of its variable."""
    if tensor.dtype == dtypes.resource:
        return array_ops.zeros(value_shape(tensor), dtype)
    return array_ops.zeros_like(tensor)


def or_zeros(grads: Sequence[Any], outputs: Sequence[Tensor]) -> list[Any]:
    """The gradients of `outputs`, with zeros for None."""
    pairs = zip(grads, outputs, strict=True)
    return [zeros_for(output) if grad is None else grad for grad, output in pairs]


def as_slices(grad: Any) -> IndexedSlices:
    """The gradient as slices with int64 indices; a tensor gives all its rows."""
    if not isinstance(grad, IndexedSlices):
        shape = array_ops.shape(grad)
        grad = IndexedSlices(grad, array_ops.range(shape[0]), shape)
    return IndexedSlices(grad.values, math_ops.cast(grad.indices, dtypes.int64), grad.dense_shape)


def total(grads: Sequence[Any]) -> Any:
    """The sum of some gradients, which is sparse if all of them are."""
    if len(grads) <= 1:
        return grads[0] if grads else None
    if not all(isinstance(grad, IndexedSlices) for grad in grads):
        return raw_ops.AddN(inputs=[dense(grad) for grad in grads])
    if len({grad.indices.dtype for grad in grads}) > 1:
        grads = [as_slices(grad) for grad in grads]
    return IndexedSlices(
        array_ops.concat([grad.values for grad in grads], 0),
        array_ops.concat([grad.indices for grad in grads], 0),
        grads[0].dense_shape,
    )
