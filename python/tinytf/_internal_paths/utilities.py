"""The decorators and tools of `tensorflow.python.util` that libraries import."""

from __future__ import annotations

import contextlib
import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import NamedTuple, TypeVar

_T = TypeVar("_T")


def _unchanged(*notes: object, **options: object) -> Callable[[_T], _T]:
    """A decorator for what only warns, or lists a name in TensorFlow's own API."""
    return lambda decorated: decorated


deprecated = deprecated_args = deprecated_arg_values = deprecated_endpoints = _unchanged
tf_export = keras_export = estimator_export = _unchanged
add_dispatch_support = _unchanged()
silence = contextlib.nullcontext


def deprecated_argument_lookup(new_name: str, new_value: _T, old_name: str, old_value: _T) -> _T:
    """The value of an argument that has two names."""
    if old_value is not None and new_value is not None:
        raise ValueError(f"Give {new_name} or {old_name}, not both")
    return new_value if old_value is None else old_value


def make_decorator(
    target: Callable[..., object],
    decorator_func: Callable[..., _T],
    decorator_name: str | None = None,
    decorator_doc: str = "",
    decorator_argspec: object = None,
) -> Callable[..., _T]:
    """`decorator_func`, with the name, text and signature of `target`."""
    return functools.update_wrapper(decorator_func, target)


class ArgSpec(NamedTuple):
    """A function's arguments, as Python 2 described them."""

    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[object, ...] | None


def getfullargspec(obj: Callable[..., object]) -> inspect.FullArgSpec:
    """`inspect.getfullargspec`, through decorators."""
    return inspect.getfullargspec(inspect.unwrap(obj))


def getargspec(obj: Callable[..., object]) -> ArgSpec:
    """The first four fields of `getfullargspec`."""
    return ArgSpec(*getfullargspec(obj)[:4])


def make_all(module_name: str, doc_string_modules: Iterable[ModuleType] | None = None) -> list[str]:
    """The module's names that its text, or that of the given modules, marks with `@@`."""
    module = sys.modules[module_name]
    texts = "\n".join(source.__doc__ or "" for source in doc_string_modules or [module])
    return [name for name in re.findall(r"^@@(\w+)$", texts, re.MULTILINE) if hasattr(module, name)]


def remove_undocumented(
    module_name: str,
    allowed_exception_list: Iterable[str] | None = None,
    doc_string_modules: Iterable[ModuleType] | None = None,
) -> None:
    """Delete a module's public names, except those of `make_all` and the allowed ones."""
    kept = {*make_all(module_name, doc_string_modules), *(allowed_exception_list or ())}
    scope = vars(sys.modules[module_name])
    for name in [name for name in scope if name not in kept and not name.startswith("_")]:
        del scope[name]
