"""Slots: variables that accompany another, such as its moving average."""

from __future__ import annotations

import contextlib
from typing import Any

from tinytf._core.scopes import name_scope
from tinytf._ops import array_ops
from tinytf._state.variable_scope import get_variable_scope
from tinytf._state.variables import ResourceVariable, Variable


def zeros_like(primary: Any) -> Any:
    """Zeros of the shape that a variable or tensor starts with."""
    dtype = primary.dtype.base_dtype
    if primary.shape.is_fully_defined():
        return array_ops.zeros(primary.shape, dtype)
    return array_ops.zeros_like(
        primary.initialized_value() if isinstance(primary, Variable) else primary
    )


def beside(primary: Any) -> contextlib.AbstractContextManager[None]:
    """A context whose operations go to the device of a variable or tensor, if it has one."""
    return primary.graph.colocate_with(primary) if primary.device else contextlib.nullcontext()


def create_slot(primary: Any, initial_value: Any, name: str) -> Variable:
    """An untrainable variable called `primary/name`, under the current variable scope."""
    is_variable = isinstance(primary, Variable)
    parts = (
        get_variable_scope().name,
        primary._shared_name if is_variable else primary.op.name,
        name,
    )
    with name_scope(None), beside(primary):
        return Variable(
            initial_value,
            trainable=False,
            validate_shape=primary.shape.is_fully_defined(),
            name="/".join(filter(None, parts)),
            use_resource=isinstance(primary, ResourceVariable) if is_variable else None,
        )
