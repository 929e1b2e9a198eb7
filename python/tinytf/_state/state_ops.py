"""Updates of variables, as functions that also take a legacy variable's reference."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf._core import raw_ops
from tinytf._state.variables import ResourceVariable


def assign(
    ref: Any,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Any:
    """Replace a variable's value. Without `validate_shape`, a legacy one may change shape."""
    # A slice of a variable is a tensor with this method.
    if isinstance(ref, ResourceVariable) or "assign" in getattr(ref, "__dict__", ()):
        return ref.assign(value, name=name)
    return raw_ops.Assign(
        ref=ref, value=value, validate_shape=validate_shape, use_locking=use_locking, name=name
    )


def assign_add(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """Add to a variable, and give its new value."""
    if isinstance(ref, ResourceVariable):
        return ref.assign_add(value, name=name)
    return raw_ops.AssignAdd(ref=ref, value=value, use_locking=use_locking, name=name)


def assign_sub(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Any:
    """Subtract from a variable, and give its new value."""
    if isinstance(ref, ResourceVariable):
        return ref.assign_sub(value, name=name)
    return raw_ops.AssignSub(ref=ref, value=value, use_locking=use_locking, name=name)


def _scatter(name: str, kind: str, action: str) -> Callable[..., Any]:
    locks = kind.endswith("Update")

    def scatter(
        ref: Any, indices: Any, updates: Any, use_locking: bool = locks, name: str | None = None
    ) -> Any:
        if isinstance(ref, ResourceVariable):
            return ref._scatter(kind, indices, updates, use_locking, name)
        return getattr(raw_ops, kind)(
            ref=ref, indices=indices, updates=updates, use_locking=use_locking, name=name
        )

    parts = "elements or slices" if "Nd" in kind else "rows"
    scatter.__name__ = scatter.__qualname__ = name
    scatter.__doc__ = f"{action} a variable's {parts} at `indices`, and give its new value."
    return scatter


scatter_update = _scatter("scatter_update", "ScatterUpdate", "Replace")
scatter_add = _scatter("scatter_add", "ScatterAdd", "Add to")
scatter_sub = _scatter("scatter_sub", "ScatterSub", "Subtract from")
scatter_mul = _scatter("scatter_mul", "ScatterMul", "Multiply")
scatter_div = _scatter("scatter_div", "ScatterDiv", "Divide")
scatter_min = _scatter("scatter_min", "ScatterMin", "Lower")
scatter_max = _scatter("scatter_max", "ScatterMax", "Raise")
scatter_nd_update = _scatter("scatter_nd_update", "ScatterNdUpdate", "Replace")
scatter_nd_add = _scatter("scatter_nd_add", "ScatterNdAdd", "Add to")
scatter_nd_sub = _scatter("scatter_nd_sub", "ScatterNdSub", "Subtract from")
