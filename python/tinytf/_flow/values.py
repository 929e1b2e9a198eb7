"""Taking apart the values that pass through a `cond` or `while_loop`, and rebuilding them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tinytf._core.composite import IndexedSlices, SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._flow.tensor_array import TensorArray


def as_carried(value: Any, dtype_hint: Any = None) -> Any:
    """`value` as a tensor, unless it is None or made of tensors."""
    if value is None or isinstance(value, (TensorArray, SparseTensor, IndexedSlices)):
        return value
    return convert_to_tensor(value, dtype_hint=dtype_hint)


def components(value: Any) -> list[Tensor]:
    """The tensors of what `as_carried` gave."""
    if isinstance(value, TensorArray):
        return [value.flow]
    if isinstance(value, SparseTensor):
        return [value.indices, value.values, value.dense_shape]
    if isinstance(value, IndexedSlices):
        parts = [value.values, value.indices, value.dense_shape]
        return [convert_to_tensor(part) for part in parts if part is not None]
    return [] if value is None else [value]


def rebuild(like: Any, tensors: Iterator[Tensor]) -> Any:
    """A value of the kind of `like`, from the next of `tensors`."""
    if isinstance(like, TensorArray):
        return like._with_flow(next(tensors))
    if isinstance(like, SparseTensor):
        return SparseTensor(next(tensors), next(tensors), next(tensors))
    if isinstance(like, IndexedSlices):
        values, indices = next(tensors), next(tensors)
        return IndexedSlices(values, indices, None if like.dense_shape is None else next(tensors))
    return None if like is None else next(tensors)


def kind_of(value: Any) -> str:
    """Text that is equal for two values exactly if their components match."""
    kind = "Tensor" if isinstance(value, Tensor) else type(value).__name__
    return f"{kind} of {', '.join(tensor.dtype.base_dtype.name for tensor in components(value))}"
