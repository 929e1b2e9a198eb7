"""What a layer's methods take, and what its constructor was given."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from tinytf._state.variables import Variable


@functools.lru_cache(maxsize=1024)
def _parameters(function: Callable[..., Any]) -> tuple[str, ...]:
    """The names of a method's parameters after `self`; a `**kwargs` is `**`."""
    parameters = [*inspect.signature(function).parameters.values()][1:]
    return tuple("**" if it.kind is it.VAR_KEYWORD else it.name for it in parameters)


def parameters_of(method: Any) -> tuple[str, ...]:
    function = getattr(method, "__func__", None)
    return _parameters(function) if function else tuple(inspect.signature(method).parameters)


def is_ours(kind: type) -> bool:
    """Whether a class is standard, and not a program's."""
    return kind.__module__.startswith("tinytf.")


def configured_class(kind: type[Any]) -> type[Any]:
    """The class whose arguments `Layer.get_config` gives.

    A program's own `get_config` adds its arguments to those of the nearest standard class.
    """
    adds_its_own = any("get_config" in vars(it) for it in kind.__mro__ if not is_ours(it))
    return next(filter(is_ours, kind.__mro__)) if adds_its_own else kind


def constructor_arguments(layer: Any, kind: type[Any], base: type[Any]) -> dict[str, Any]:
    """The layer's arguments for the class `kind`, but for those of `base`."""
    args, kwargs = layer._arguments
    given = dict(zip(parameters_of(layer.__init__), args, strict=False)) | kwargs
    found = dict(given) if kind is type(layer) else {}
    for name, parameter in inspect.signature(kind.__init__).parameters.items():
        if is_ours(kind) and not isinstance(vars(layer).get(name, layer), (Variable, kind)):
            found[name] = vars(layer)[name]
        elif name in given or parameter.default is not parameter.empty:
            found[name] = given.get(name, parameter.default)
    own = _parameters(kind.__init__) if kind.__init__ is not base.__init__ else ()
    common = {*_parameters(base.__init__)} - {*own} | {"weights"}
    return {name: value for name, value in found.items() if name not in common}
