"""TensorFlow's protobuf messages and enums by name, such as `protos.GraphDef`.

The classes live in a private descriptor pool, so TensorFlow and TensorBoard can share the process.
protobuf is imported when the first one is used.
"""

import functools as _functools
import sys as _sys
from typing import Any as _Any

from tinytf import _native, _pickles

_SHARED = ("TensorProto", "TensorShapeProto")
# How many modules were loaded when the class was chosen, and the class.
_tensor_class: tuple[int, _Any] = (0, None)


def _class_of(descriptor: _Any) -> _Any:
    from google.protobuf import message_factory, symbol_database

    if hasattr(message_factory, "GetMessageClass"):
        return message_factory.GetMessageClass(descriptor)
    # Before protobuf 4.22, this is the factory that also knows the classes of generated code.
    return symbol_database.Default().GetPrototype(descriptor)  # type: ignore[attr-defined]


def _parse(name: str, wire: bytes) -> _Any:
    return _definitions()[name].FromString(wire)


def _reduce(message: _Any) -> tuple[_Any, ...]:
    return _pickles.restore, ("message", type(message).__qualname__, message.SerializeToString())


def _adopted(value: _Any) -> _Any:
    """`make_tensor_proto` may give TensorFlow's class, which must still fit in our messages."""
    if isinstance(value, (list, tuple)):
        return [*map(_adopted, value)]
    name = type(value).__name__
    if name in _SHARED and type(value) is not _definitions()[name]:
        return _parse(name, value.SerializeToString())
    return value


def _adopting(method: _Any) -> _Any:
    def adopting(self: _Any, /, *args: _Any, **fields: _Any) -> _Any:
        return method(self, *map(_adopted, args), **{k: _adopted(v) for k, v in fields.items()})

    return adopting


class _AnyValues:
    """A list of `Any` messages that also takes protobuf's own, which are of another pool."""

    def __init__(self, values: _Any) -> None:
        self._values = values

    def append(self, value: _Any) -> None:
        self._values.add(type_url=value.type_url, value=value.value)

    def extend(self, values: _Any) -> None:
        for value in values:
            self.append(value)

    def __getattr__(self, name: str) -> _Any:
        return getattr(self._values, name)

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, index: int | slice) -> _Any:
        return self._values[index]

    def __delitem__(self, index: int | slice) -> None:
        del self._values[index]

    def __eq__(self, other: _Any) -> bool:
        return hasattr(other, "__len__") and list(self._values) == list(other)

    def __repr__(self) -> str:
        return repr(self._values)


def _with_any_values(lookup: _Any) -> _Any:
    return lambda self, name: (_AnyValues if name == "value" else lambda it: it)(lookup(self, name))


def _define(descriptor: _Any, definitions: dict[str, _Any]) -> _Any:
    name = descriptor.full_name.removeprefix("tensorflow.")
    cls = definitions[name] = _class_of(descriptor)
    # protobuf's own pickles look for the class in the default pool.
    cls.__module__, cls.__qualname__, cls.__reduce__ = __name__, name, _reduce
    for nested in descriptor.nested_types:
        setattr(cls, nested.name, _define(nested, definitions))
    if name == "CollectionDef.AnyList":
        cls.__getattribute__ = _with_any_values(cls.__getattribute__)
    if name in _SHARED:
        cls.CopyFrom, cls.MergeFrom = _adopting(cls.CopyFrom), _adopting(cls.MergeFrom)
    if any(getattr(f.message_type, "name", None) == "TensorProto" for f in descriptor.fields):
        cls.__init__ = _adopting(cls.__init__)
    return cls


@_functools.cache
def _build() -> dict[str, _Any]:
    from google.protobuf import descriptor_pb2, descriptor_pool
    from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

    pool = descriptor_pool.DescriptorPool()
    definitions: dict[str, _Any] = {}
    for file in descriptor_pb2.FileDescriptorSet.FromString(_native.schema_descriptors()).file:
        pool.AddSerializedFile(file.SerializeToString())
        if file.package.partition(".")[0] != "tensorflow":
            continue
        added = pool.FindFileByName(file.name)
        for message in added.message_types_by_name.values():
            _define(message, definitions)
        for name, enum in added.enum_types_by_name.items():
            definitions[name] = EnumTypeWrapper(enum)
            definitions.update((value.name, value.number) for value in enum.values)
    return definitions


def _definitions() -> dict[str, _Any]:
    # Two threads may both build a pool; both then use the one that is stored first.
    return globals().get("_DEFINITIONS") or globals().setdefault("_DEFINITIONS", _build())


def _shared_tensor_class() -> _Any:
    """TensorFlow's `TensorProto` if it is loaded, since its messages take no other; else ours."""
    global _tensor_class
    if _tensor_class[0] != len(_sys.modules):
        from google.protobuf import descriptor_pool

        try:
            cls = _class_of(
                descriptor_pool.Default().FindMessageTypeByName("tensorflow.TensorProto")
            )
        except KeyError:
            cls = _definitions()["TensorProto"]
        _tensor_class = len(_sys.modules), cls
    return _tensor_class[1]


def __getattr__(name: str) -> _Any:
    if name.startswith("_") or name not in _definitions():
        raise AttributeError(f"tinytf has no message named {name!r}")
    globals()[name] = found = _definitions()[name]
    return found


def __dir__() -> list[str]:
    return sorted(name for name in _definitions() if "." not in name)
