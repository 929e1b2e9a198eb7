"""Limiting values and norms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.dispatch import takes_ragged
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name


def _values(t: Any, name: str) -> Tensor:
    return convert_to_tensor(t.values if isinstance(t, IndexedSlices) else t, name=name)


def _like(t: Any, values: Tensor) -> Any:
    if isinstance(t, IndexedSlices):
        return IndexedSlices(values, t.indices, t.dense_shape)
    return values


@takes_ragged("unary")
def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: Name = None) -> Any:
    """`t` with each element moved into the range."""
    with name_scope(name, "clip_by_value", [t, clip_value_min, clip_value_max]) as scope:
        values = _values(t, "t")
        clipped = math_ops.maximum(math_ops.minimum(values, clip_value_max), clip_value_min, scope)
        values.shape.assert_is_compatible_with(clipped.shape)
        return _like(t, clipped)


def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: Name = None) -> Any:
    """`t` scaled down so that its L2 norm along `axes` is at most `clip_norm`."""
    with name_scope(name, "clip_by_norm", [t, clip_norm]) as scope:
        values = _values(t, "t")
        squares = math_ops.reduce_sum(values * values, axes, True)
        # Keeps the root's gradient finite at zero.
        is_positive = squares > 0
        safe = array_ops.where(is_positive, squares, array_ops.ones_like(squares))
        norm = array_ops.where(is_positive, math_ops.sqrt(safe), squares)
        # A negative limit must not flip the signs.
        limit = math_ops.maximum(convert_to_tensor(clip_norm, dtype_hint=values.dtype), 0)
        scaled = values * limit
        values.shape.assert_is_compatible_with(scaled.shape)
        return _like(t, array_ops.identity(scaled / math_ops.maximum(norm, limit), scope))


def clip_by_average_norm(t: Any, clip_norm: Any, name: Name = None) -> Tensor:
    """`t` scaled down so that its L2 norm over its size is at most `clip_norm`."""
    with name_scope(name, "clip_by_average_norm", [t, clip_norm]) as scope:
        t = convert_to_tensor(t, name="t")
        return clip_by_norm(t, math_ops.cast(array_ops.size(t), t.dtype) * clip_norm, name=scope)


def _check_sequence(t_list: Any) -> None:
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError(f"t_list must be a list or tuple of tensors, not {type(t_list).__name__}")


def global_norm(t_list: Any, name: Name = None) -> Tensor:
    """The L2 norm of all the tensors together. None is skipped."""
    _check_sequence(t_list)
    with name_scope(name, "global_norm", t_list):
        halves = [
            raw_ops.L2Loss(t=_values(t, f"t_{index}"))
            for index, t in enumerate(t_list)
            if t is not None
        ]
        total = math_ops.reduce_sum(array_ops.stack(halves))
        return math_ops.sqrt(total * constant(2.0, total.dtype), "global_norm")


def clip_by_global_norm(
    t_list: Any, clip_norm: Any, use_norm: Any = None, name: Name = None
) -> tuple[list[Any], Tensor]:
    """The tensors scaled so that their `global_norm` is at most `clip_norm`, and that norm.

    If the norm is not finite, they all become NaN.
    """
    _check_sequence(t_list)
    norm = global_norm(t_list, name) if use_norm is None else convert_to_tensor(use_norm)
    with name_scope(name, "clip_by_global_norm", [*t_list, clip_norm]) as scope:
        limit = math_ops.minimum(1.0 / norm, constant(1.0, norm.dtype) / clip_norm)
        scale = clip_norm * limit + (norm - norm)

        def clipped(index: int, t: Any) -> Any:
            values = _values(t, f"t_{index}")
            values = values * math_ops.cast(scale, values.dtype)
            return _like(t, array_ops.identity(values, f"{scope[:-1]}/_{index}"))

        return [None if t is None else clipped(at, t) for at, t in enumerate(t_list)], norm
