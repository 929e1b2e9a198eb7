"""The classes and functions that a program supplies by name, and how objects are written down."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from tinytf.dtypes import DType
from tinytf.tensor_shape import TensorShape

T = TypeVar("T", bound=Callable[..., Any])

_registered: dict[str, Any] = {}
_names: dict[object, str] = {}


class _Scopes(threading.local):
    objects: Mapping[str, Any] = {}


_scopes = _Scopes()


def get_custom_objects() -> dict[str, Any]:
    """The dict of objects that every load finds by name."""
    return _registered


@contextlib.contextmanager
def custom_object_scope(*custom_objects: Mapping[str, Any] | None) -> Iterator[None]:
    """A context in which loads find these objects by name."""
    outer = _scopes.objects
    _scopes.objects = {k: v for it in (outer, *custom_objects) for k, v in (it or {}).items()}
    try:
        yield
    finally:
        _scopes.objects = outer


def register_keras_serializable(
    package: str = "Custom", name: str | None = None
) -> Callable[[T], T]:
    """A decorator that lets loads find a class or function as `package>name`."""

    def register(target: T) -> T:
        _names[target] = key = f"{package}>{name or target.__name__}"
        _registered[key] = target
        return target

    return register


def get_registered_name(obj: Callable[..., Any]) -> str:
    """The name that configs give a class or function."""
    return _names.get(obj) or obj.__name__


def get_registered_object(
    name: str,
    custom_objects: Mapping[str, Any] | None = None,
    module_objects: Mapping[str, Any] | None = None,
) -> Any:
    """What the program supplied under `name`, or None."""
    tables = (custom_objects or {}, _scopes.objects, _registered, module_objects or {})
    keys = (name, name.rpartition(">")[2])
    return next((table[key] for key in keys for table in tables if key in table), None)


def serialize_keras_object(obj: Any) -> Any:
    """`obj` as what JSON can hold. A function is written as its name, and never as code."""
    if isinstance(obj, Mapping):
        return {key: serialize_keras_object(value) for key, value in obj.items()}
    if isinstance(obj, (list, tuple)):
        items = [serialize_keras_object(item) for item in obj]
        return items if isinstance(obj, list) else tuple(items)
    if isinstance(obj, TensorShape):
        return None if obj.rank is None else tuple(obj.as_list())
    if isinstance(obj, slice):
        parts = {"start": obj.start, "stop": obj.stop, "step": obj.step}
        return {"class_name": "__slice__", "config": serialize_keras_object(parts)}
    if obj is Ellipsis:
        return {"class_name": "__ellipsis__", "config": {}}
    if isinstance(obj, bytes):
        return {"class_name": "__bytes__", "config": {"value": obj.decode()}}
    if isinstance(obj, DType):
        return obj.name
    if hasattr(obj, "get_config") and not isinstance(obj, type):
        config = serialize_keras_object(obj.get_config())
        entry = {"class_name": get_registered_name(type(obj)), "config": config}
        # A layer that was called more than once may stand in several models.
        is_shared = len(getattr(obj, "_inbound_nodes", ())) > 1
        return entry | {"shared_object_id": id(obj)} if is_shared else entry
    if hasattr(obj, "__array__") and not isinstance(obj, type):
        return serialize_keras_object(np.asarray(obj).tolist())
    return get_registered_name(obj) if callable(obj) and hasattr(obj, "__name__") else obj
