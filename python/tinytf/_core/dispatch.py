"""How functions of dense tensors come to take ragged ones, which a higher layer defines."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])

# By kind. A rule gets the dense function, and then all of its arguments by keyword.
rules: dict[str, Callable[..., Any]] = {}


class Ragged:
    """The base of ragged tensors and their values. Importing either fills `rules`."""


def _holds_ragged(value: object) -> bool:
    items = value if isinstance(value, (list, tuple)) else (value,)
    return any(isinstance(item, Ragged) for item in items)


def takes_ragged(kind: str) -> Callable[[_Function], _Function]:
    """Lets a function hand ragged arguments to the rule `kind` of `_ragged.rules`.

    They are looked for only once it has failed to convert them, so dense calls pay for no search.
    """

    def decorate(function: _Function) -> _Function:
        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            try:
                return function(*args, **kwargs)
            except (AttributeError, TypeError, ValueError):
                if not any(map(_holds_ragged, (*args, *kwargs.values()))):
                    raise
            bound = inspect.signature(function).bind(*args, **kwargs)
            bound.apply_defaults()
            return rules[kind](function, **bound.arguments)

        return cast(_Function, wrapper)

    return decorate
