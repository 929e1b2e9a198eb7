"""Functions that bring their own gradient."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from tinytf import nest
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.eager_tensor import hashed_by_identity
from tinytf._core.scopes import context_of, executing_eagerly_outside_functions
from tinytf._core.tensor import Tensor
from tinytf._gradients.registry import with_zeros
from tinytf._gradients.tape import new_recording
from tinytf._gradients.values import is_differentiable
from tinytf._state.variables import Variable


@hashed_by_identity()
def _variables_between(
    arguments: Sequence[Tensor], results: Sequence[Tensor], recording: Any
) -> list[Variable]:
    """The trainable variables that `results` depend on, other than through `arguments`."""
    found, seen, pending = [], set(arguments), list(results)
    while pending:
        tensor = pending.pop()
        if tensor not in seen:
            seen.add(tensor)
            variable = tensor.graph._variables.get(tensor)
            if variable is not None and variable.trainable:
                found.append(variable)
            pending += filter(is_differentiable, (recording.producer(tensor) or tensor.op).inputs)
    return sorted(found, key=lambda variable: variable.name)


def _takes_variables(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == "variables" or p.kind is p.VAR_KEYWORD for p in parameters)


def _call(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    if kwargs and not executing_eagerly_outside_functions():
        raise ValueError(
            "In a graph, a function with a custom gradient takes positional arguments only"
        )
    arguments = [convert_to_tensor(leaf) for leaf in nest.flatten(args)]
    recording = new_recording()
    recording.start()
    try:
        result, grad_fn = function(*nest.pack_sequence_as(args, arguments), **kwargs)
        results = [convert_to_tensor(leaf) for leaf in nest.flatten(result)]
    finally:
        recording.stop()
    variables = _variables_between(arguments, results, recording)
    if variables and not _takes_variables(grad_fn):
        raise TypeError(
            f"The function uses the variables {[variable.name for variable in variables]}, "
            "so its gradient function must take the keyword argument `variables`"
        )

    def gradient(_: Any, *grads: Any) -> list[Any]:
        variable_grads = []
        if variables:
            input_grads, variable_grads = grad_fn(*grads[: len(results)], variables=variables)
            if len(variable_grads) != len(variables):
                raise ValueError("The gradient function must return a gradient for each variable")
        else:
            input_grads = grad_fn(*grads[: len(results)])
        return [*[None] * len(results), *nest.flatten(input_grads), *variable_grads]

    inputs = [*results, *arguments, *(variable.value() for variable in variables)]
    with context_of(inputs)._scoped(gradient_overrides={"IdentityN": with_zeros(gradient)}):
        outputs = raw_ops.IdentityN(input=inputs)
    return nest.pack_sequence_as(result, outputs[: len(results)])


def custom_gradient(f: Any = None) -> Any:
    """A decorator for a function that returns its result and a function for its gradient.

    That function takes the gradients of the results, and returns those of the arguments. If `f`
    uses variables, it also takes `variables=`, and returns the arguments' gradients and theirs.
    """
    if f is None:
        return custom_gradient

    class Decorated:
        """Binds like a method, so that `self` is not taken for a tensor."""

        def __call__(self, *args: Any, **kwargs: Any) -> Any:
            return _call(f, args, kwargs)

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            return self if instance is None else custom_gradient(f.__get__(instance, owner))

    return functools.update_wrapper(Decorated(), f)
