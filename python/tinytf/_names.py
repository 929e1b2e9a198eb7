"""Namespaces whose names are a table, and are imported when first used.

A table is words. `module:` names a module of tinytf, and the words after it are its objects, each
as `name` or `name=original`. These headings are special:

- `modules:` is followed by modules, and `left_out:` by names that get a stand-in.
- `like:` is followed by a namespace, all of whose names are taken. Later words replace them, and
  those after `without:` remove them.
"""

from __future__ import annotations

import importlib.util
import sys
import types
from typing import Any

from tinytf._left_out import missing_attribute, stand_in

# For each name, a module and its attribute; or a module and None.
Origins = dict[str, tuple[str, "str | None"]]

_VERSION_2 = "tinytf.compat.v2"
_VERSION_1_ADVICE = (
    "it belongs to TensorFlow 1: run the program with `tinytf exec --tf1`, or use tf.compat.v1"
)
_LEFT_OUT = "tinytf._left_out"
_tables: dict[str, Origins] = {}


def origins_of(namespace: str) -> Origins:
    """The table of a namespace."""
    importlib.import_module(namespace)
    return _tables[namespace]


def parse(namespace: str, table: str) -> Origins:
    """Where each name of a table comes from."""
    origins: Origins = {}
    for word in table.split():
        name, _, original = word.partition("=")
        if word.endswith(":"):
            source = word[:-1]
        elif source == "modules":
            origins[name] = f"tinytf.{original}" if original else f"{namespace}.{name}", None
        elif source == "like":
            origins |= origins_of(f"tinytf.{name}")
        elif source == "without":
            del origins[name]
        else:
            origins[name] = (
                _LEFT_OUT if source == "left_out" else f"tinytf.{source}",
                original or name,
            )
    return origins


def find(module: str, name: str) -> Any:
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
    if "._" in function.__module__:
        if function.__name__ == f"{name}_v2":
            function.__name__ = name
        function.__module__, function.__qualname__ = namespace, name


def _missing(namespace: str, name: str) -> AttributeError:
    is_version_1 = False
    if namespace.startswith(_VERSION_2):
        namesake = f"tinytf{namespace.removeprefix(_VERSION_2)}"
        is_version_1 = importlib.util.find_spec(namesake) is not None and name in origins_of(
            namesake
        )
    return missing_attribute(namespace, name, _VERSION_1_ADVICE if is_version_1 else None)


def export(scope: dict[str, object], table: str) -> None:
    """Make the names of `table` attributes of the module whose globals are `scope`."""
    namespace = str(scope["__name__"])
    origins = _tables[namespace] = parse(namespace, table)

    def __getattr__(name: str) -> object:
        if name not in origins:
            raise _missing(namespace, name)
        module, original = origins[name]
        found: object
        if module == _LEFT_OUT:
            found = stand_in(
                f"tf{namespace.removeprefix(_VERSION_2).removeprefix('tinytf')}.{name}"
            )
        else:
            found = find(module, original) if original else importlib.import_module(module)
        if original and isinstance(found, types.FunctionType):
            _publish(found, module, original, f"{namespace}.{name}")
        scope[name] = found
        return found

    # A star import of a root must not need the optional packages that some modules do.
    is_root = namespace in ("tinytf", _VERSION_2)
    starred = [name for name, origin in origins.items() if origin[1] or not is_root]
    scope.update(__getattr__=__getattr__, __dir__=lambda: sorted(origins), __all__=starred)


def extend(namespace: str, table: str) -> None:
    """Add the names of `table` to a namespace that is imported."""
    _tables[namespace] |= parse(namespace, table)
