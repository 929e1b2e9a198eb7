"""What the op wrappers share in handling their arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from tinytf import raw_ops
from tinytf._framework.operand import Operand

Name = str | None
Sizes = list[int | None] | None


def thin(op_type: str, required: str, doc: str, /, **defaults: Any) -> Callable[..., Any]:
    """A wrapper that only gives positions to an op's keywords: `required`, `defaults`, `name`."""
    names = [*required.split(), *defaults, "name"]

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if len(args) > len(names):
            raise TypeError(f"{op_type} takes at most {len(names)} arguments: {', '.join(names)}")
        return getattr(raw_ops, op_type)(**dict(zip(names, args, strict=False)), **kwargs)

    kind, given = inspect.Parameter.POSITIONAL_OR_KEYWORD, {**defaults, "name": None}
    parameters = [
        inspect.Parameter(name, kind, default=given.get(name, inspect.Parameter.empty))
        for name in names
    ]
    vars(wrapper)["__signature__"] = inspect.Signature(parameters)
    wrapper.__name__ = wrapper.__qualname__ = op_type
    wrapper.__doc__ = doc
    return wrapper


def either(new_name: str, new: Any, old_name: str, old: Any) -> Any:
    """The value of an argument that has an older spelling too."""
    if old is None:
        return new
    if new is not None:
        raise ValueError(f"Cannot give both '{new_name}' and its older name '{old_name}'")
    return old


def rank_of(tensor: Any) -> int | None:
    """The static rank, or None."""
    sizes = tensor._sizes()
    return None if sizes is None else len(sizes)


def full_sizes(tensor: Any) -> list[int] | None:
    """The static shape if all of it is known."""
    sizes = tensor._sizes()
    return None if sizes is None or None in sizes else sizes


def positive_axis(axis: int, rank: int | None, what: str = "axis") -> int:
    """`axis` counted from the front."""
    if rank is None:
        if axis < 0:
            raise ValueError(f"{what}={axis} can be negative only if the rank is known")
        return axis
    if not -rank <= axis < rank:
        raise ValueError(f"{what}={axis} is out of the range [{-rank}, {rank})")
    return axis % rank


def first_dtype(*values: Any) -> Any:
    """The dtype of the first tensor or variable among `values`, or None."""
    return next((value.dtype.base_dtype for value in values if isinstance(value, Operand)), None)
