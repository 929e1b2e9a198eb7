"""Taking apart the values that pass through a `cond` or `while_loop`, and rebuilding them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tinytf._core.composite import Composite
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._flow.tensor_array import TensorArray


def as_carried(value: Any, dtype_hint: Any = None) -> Any:
    """`value` as a tensor, unless it is None or made of tensors."""
    if value is None or isinstance(value, (TensorArray, Composite)):
        return value
    return convert_to_tensor(value, dtype_hint=dtype_hint)


def components(value: Any) -> list[Tensor]:
    """The tensors of what `as_carried` gave."""
    if isinstance(value, TensorArray):
        return [value.flow]
    if isinstance(value, Composite):
        return [*map(convert_to_tensor, value._nest_components())]
    return [] if value is None else [value]


def rebuild(like: Any, tensors: Iterator[Tensor]) -> Any:
    """A value of the kind of `like`, from the next of `tensors`."""
    if isinstance(like, TensorArray):
        return like._with_flow(next(tensors))
    if isinstance(like, Composite):
        return like._with_nest_components(tuple(next(tensors) for _ in like._nest_components()))
    return None if like is None else next(tensors)


def kind_of(value: Any) -> str:
    """Text that is equal for two values exactly if their components match."""
    kind = "Tensor" if isinstance(value, Tensor) else type(value).__name__
    return f"{kind} of {', '.join(tensor.dtype.base_dtype.name for tensor in components(value))}"
