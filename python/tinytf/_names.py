"""Namespaces whose names are a table, and are imported when first used.

A table is words. `module:` names a module of tinytf, and the words after it are its objects, each
as `name` or `name=original`. After `modules:` they are modules.
"""

from __future__ import annotations

import importlib
import sys
import types

from tinytf._left_out import missing_attribute

# For each name, a module and its attribute; or a module and None.
Origins = dict[str, tuple[str, "str | None"]]


def parse(namespace: str, table: str) -> Origins:
    """Where each name of a table comes from."""
    origins: Origins = {}
    for word in table.split():
        name, _, original = word.partition("=")
        if word.endswith(":"):
            source = word[:-1]
        elif source == "modules":
            origins[name] = f"tinytf.{original}" if original else f"{namespace}.{name}", None
        else:
            origins[name] = f"tinytf.{source}", original or name
    return origins


def find(module: str, name: str) -> object:
    """An object of a module, ready for users."""
    found = getattr(importlib.import_module(module), name)
    if "tinytf._core" in sys.modules:
        # It gives tensors their operators.
        importlib.import_module("tinytf._ops")
    return found


def _publish(function: types.FunctionType, home: str, original: str, public: str) -> None:
    """Give a function the name that it was assigned to, by which pickle finds it."""
    if getattr(sys.modules[function.__module__], function.__qualname__, None) is not function:
        function.__module__ = home
        function.__name__ = function.__qualname__ = original
    namespace, _, name = public.rpartition(".")
    if "._" in function.__module__ and function.__qualname__ == name:
        function.__module__ = namespace


def export(scope: dict[str, object], table: str) -> None:
    """Make the names of `table` attributes of the module whose globals are `scope`."""
    namespace = str(scope["__name__"])
    origins = parse(namespace, table)

    def __getattr__(name: str) -> object:
        if name not in origins:
            raise missing_attribute(namespace, name)
        module, original = origins[name]
        found = find(module, original) if original else importlib.import_module(module)
        if original and isinstance(found, types.FunctionType):
            _publish(found, module, original, f"{namespace}.{name}")
        scope[name] = found
        return found

    # A star import of the root must not need the optional packages that some modules do.
    starred = [name for name, origin in origins.items() if origin[1] or "." in namespace]
    scope.update(__getattr__=__getattr__, __dir__=lambda: sorted(origins), __all__=starred)
