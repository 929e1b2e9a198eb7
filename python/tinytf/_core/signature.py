"""An op's arguments and attributes, read from the native op table."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from tinytf import _native, dtypes
from tinytf._values.likes import ShapeLike
from tinytf._values.tensor_util import pack
from tinytf.tensor_shape import as_shape


class Argument(NamedTuple):
    """An input or output. One of `dtype`, `type_attr` and `type_list_attr` is set."""

    name: str
    keyword: str
    dtype: int | None
    type_attr: str | None
    count_attr: str | None
    type_list_attr: str | None
    is_ref: bool


class Attribute(NamedTuple):
    """An attribute. `allowed` and `default` are as the native graph gives attributes."""

    name: str
    keyword: str
    kind: str
    is_list: bool
    allowed: list[tuple[str, Any]]
    default: tuple[str, Any] | None

    def to_native(self, value: Any) -> Any:
        """A user's value in the form that the native graph takes."""
        convert = _CONVERTERS.get(self.kind)
        if convert is None:
            return value
        return [convert(item) for item in value] if self.is_list else convert(value)


def _sizes(value: ShapeLike) -> list[int | None] | None:
    shape = as_shape(value)
    return None if shape.rank is None else shape.as_list()


def _tensor(value: object) -> _native.Value:
    return value if isinstance(value, _native.Value) else pack(value)


_CONVERTERS: dict[str, Any] = {
    "type": lambda value: dtypes.as_dtype(value).base_dtype.as_datatype_enum,
    "shape": _sizes,
    "tensor": _tensor,
    "function": lambda value: getattr(value, "name", value),
}


class Signature(NamedTuple):
    """One row of the op table."""

    inputs: list[Argument]
    outputs: list[Argument]
    attrs: dict[str, Attribute]
    is_stateful: bool


@functools.cache
def signature_of(op_type: str) -> Signature | None:
    """The signature, or None if the op is unsupported."""
    row = _native.op_signature(op_type)
    if row is None:
        return None
    inputs, outputs, attrs, is_stateful = row
    return Signature(
        [Argument(*argument) for argument in inputs],
        [Argument(*argument) for argument in outputs],
        {attr[0]: Attribute(*attr) for attr in attrs},
        is_stateful,
    )
