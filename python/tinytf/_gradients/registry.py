"""The gradient function of each op type.

A function takes the operation and the gradient of each output, and returns that of each input.
It reads only the operation's `type`, `inputs`, `outputs` and `get_attr`. In place of an input's
gradient it may return a function without arguments, which is called only if that one is needed.
"""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any, TypeVar

from tinytf._gradients.values import dense, is_differentiable, zeros_for

GradientFunction = Callable[..., Any]
F = TypeVar("F", bound=GradientFunction)

# None marks an op that has no gradient on purpose.
_functions: dict[str, GradientFunction | None] = {}


@functools.cache
def functions() -> dict[str, GradientFunction | None]:
    """The registry, with the built-in gradients loaded."""
    importlib.import_module("tinytf._gradients.ops")
    return _functions


def gradient(*op_types: str, sparse: bool = False) -> Callable[[F], F]:
    """Register a built-in function. It gets None for an unused output of several.

    `IndexedSlices` are made dense first, unless `sparse`.
    """

    def register(function: F) -> F:
        def on_dense(op: Any, *grads: Any) -> Any:
            return function(op, *map(dense, grads))

        _functions.update(dict.fromkeys(op_types, function if sparse else on_dense))
        return function

    return register


def no_gradient(op_types: str) -> None:
    """Register built-in ops, separated by spaces, that no gradient passes through."""
    _functions.update(dict.fromkeys(op_types.split()))


def with_zeros(function: GradientFunction) -> GradientFunction:
    """A user's function, which gets dense gradients, and zeros for an unused float output."""

    def filled(op: Any, *grads: Any) -> Any:
        def given(output: Any, grad: Any) -> Any:
            is_number = is_differentiable(output) and output.dtype.name != "resource"
            return zeros_for(output) if grad is None and is_number else dense(grad)

        return function(op, *map(given, op.outputs, grads))

    return filled


def _register_new(op_type: str, function: GradientFunction | None) -> None:
    if op_type in functions():
        raise KeyError(
            f"A gradient named '{op_type}' is already registered: choose another name, "
            "and select it with Graph.gradient_override_map"
        )
    _functions[op_type] = function


def _check_name(op_type: Any) -> None:
    if not isinstance(op_type, str):
        raise TypeError(f"op_type must be a str, not {type(op_type).__name__}")


class RegisterGradient:
    """A decorator that makes `function(op, *output_gradients)` the gradient named `op_type`."""

    def __init__(self, op_type: str) -> None:
        _check_name(op_type)
        self._op_type = op_type

    def __call__(self, function: F) -> F:
        _register_new(self._op_type, with_zeros(function))
        return function


def NoGradient(op_type: str) -> None:
    """Declare that no gradient passes through ops of this type."""
    _check_name(op_type)
    _register_new(op_type, None)


def _stored_override(op: Any) -> str | None:
    """The gradient that an imported node asks for. A call's names a function that is not stored."""
    try:
        return (
            None
            if op.type.endswith("PartitionedCall")
            else op.get_attr("_gradient_op_type").decode()
        )
    except ValueError:
        return None


def _chosen(op: Any) -> Any:
    return op._gradient_type or _stored_override(op) or op.type


def blocks_gradients(op: Any) -> bool:
    """Whether an operation, such as `StopGradient`, passes no gradient on purpose."""
    return functions().get(op.type, op) is None and functions().get(_chosen(op), op) is None


def function_for(op: Any) -> GradientFunction | None:
    """The function for an operation, or None if no gradient passes through it."""
    chosen = _chosen(op)
    if callable(chosen):
        return chosen
    if chosen not in functions():
        raise LookupError(
            f"No gradient defined for operation '{op.name}' (op type: {chosen}): "
            "use tf.stop_gradient, tf.custom_gradient or tf.RegisterGradient"
        )
    return _functions[chosen]
