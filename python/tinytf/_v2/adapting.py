"""Giving a function of version 1 the arguments of version 2."""

from __future__ import annotations

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Any


def adapted(function: Callable[..., Any], words: str, /, **values: Any) -> Callable[..., Any]:
    """`function` with the parameters in `words`, each `name` or `name=original`.

    Those before a `|` are required. The rest take their default from `values`, or else keep the
    original's. Any other of `values` is always passed.
    """
    originals = signature(vars(function).get("__init__", function)).parameters
    renamed: dict[str, str] = {}
    parameters: list[Parameter] = []
    for is_optional, part in enumerate(words.split("|")):
        for word in part.split():
            name, _, original = word.partition("=")
            renamed[name] = original = original or name
            default = values.get(original, originals[original].default)
            default = default if is_optional else Parameter.empty
            parameters.append(Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default))
    public, order = Signature(parameters), [*renamed.values()]
    required = {renamed[each.name] for each in parameters if each.default is Parameter.empty}

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(order, args, strict=False))
        for name, value in kwargs.items():
            if name in renamed:
                given[renamed[name]] = value
        if len(given) != len(args) + len(kwargs) or not required <= given.keys():
            try:
                public.bind(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{wrapper.__name__}{public}: {error}") from None
        return function(**values | given)

    vars(wrapper)["__signature__"] = public
    wrapper.__doc__ = function.__doc__
    return wrapper


def refuse_other(name: str, value: object, only: object) -> None:
    """Raise ValueError unless an argument has the one value that is supported."""
    if value != only:
        raise ValueError(f"{name} can only be {only!r}, not {value!r}")
