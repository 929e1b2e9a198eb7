"""What the op wrappers share in handling their arguments."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable
from typing import Any

from tinytf._core import raw_ops
from tinytf._core.static_value import get_static_value
from tinytf._values.operand import Operand

Name = str | None


def thin(op_type: str, required: str, doc: str, /, **defaults: Any) -> Callable[..., Any]:
    """A wrapper that only gives positions to an op's keywords: `required`, `defaults`, `name`."""
    names = [*required.split(), *defaults, "name"]

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if len(args) > len(names):
            raise TypeError(f"{op_type} takes at most {len(names)} arguments: {', '.join(names)}")
        return getattr(raw_ops, op_type)(
            **defaults | dict(**dict(zip(names, args, strict=False)), **kwargs)
        )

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


def static_int(value: Any, what: str) -> int:
    """An integer, or the value of a tensor that is known before a run."""
    known = get_static_value(value) if isinstance(value, Operand) else value
    if known is None:
        raise ValueError(f"{what} must be known before a run, but is {value!r}")
    return operator.index(known)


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


def check_kind(tensor: Any, kind: str, what: str) -> None:
    """Raise TypeError unless the dtype is `floating` or `integer`, as `kind` says."""
    if not getattr(tensor.dtype, f"is_{kind}"):
        raise TypeError(
            f"{what} must have a dtype that is {kind}, not {tensor.dtype.name}: use tf.cast"
        )


def per_axis(value: Any, spatial: int, channels_first: bool, what: str) -> list[int]:
    """A stride, size or rate for every axis, from one for all, each spatial or every axis."""
    if value is None:
        value = 1
    values = [int(item) for item in (value if hasattr(value, "__iter__") else [value])]
    if len(values) == spatial + 2:
        return values
    if len(values) not in (1, spatial):
        raise ValueError(f"{what} must have 1, {spatial} or {spatial + 2} items, not {values}")
    values *= spatial // len(values)
    return [1, 1, *values] if channels_first else [1, *values, 1]


def padding_arguments(padding: Any) -> dict[str, Any]:
    """An op's attributes for SAME, VALID or a pair of sizes for each axis."""
    if isinstance(padding, (list, tuple)):
        if not all(isinstance(pair, (list, tuple)) and len(pair) == 2 for pair in padding):
            raise ValueError(f"padding must have a pair of sizes for each axis, not {padding}")
        return {"padding": "EXPLICIT", "explicit_paddings": [n for pair in padding for n in pair]}
    if padding in ("EXPLICIT", None):
        raise ValueError(f"padding must be 'SAME', 'VALID' or a list of pairs, not {padding!r}")
    return {"padding": padding}


def is_channels_first(data_format: Any) -> bool:
    """Whether a layout such as NCHW or NWC has the channels right after the batch."""
    if data_format not in (None, "NWC", "NCW", "NHWC", "NCHW", "NDHWC", "NCDHW"):
        raise ValueError(f"{data_format!r} is no data_format: use one such as NHWC or NCHW")
    return data_format is not None and data_format.startswith("NC")
