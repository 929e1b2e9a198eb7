"""Element types."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

_REF_OFFSET = 100
_BY_NUMBER: dict[int, DType] = {}
_BY_KEY: dict[Any, DType] = {}


class DType:
    """The type of a tensor's elements."""

    def __init__(self, number: int, name: str) -> None:
        self.as_datatype_enum = number
        self.name = name
        self.base_dtype: DType = _BY_NUMBER.get(number % _REF_OFFSET, self)
        self._is_ref_dtype = number > _REF_OFFSET
        _BY_NUMBER[number] = _BY_KEY[number] = _BY_KEY[name] = self

    @property
    def as_numpy_dtype(self) -> Any:
        name = self.base_dtype.name
        if name == "bfloat16":
            import ml_dtypes

            return ml_dtypes.bfloat16
        return object if name == "string" else np.dtype(name.removeprefix("q")).type

    @property
    def is_floating(self) -> builtins.bool:
        return "float" in self.name

    @property
    def is_complex(self) -> builtins.bool:
        return "complex" in self.name

    @property
    def is_integer(self) -> builtins.bool:
        return self.name.startswith(("int", "uint"))

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return self is as_dtype(other)
        except TypeError:
            return False

    def __hash__(self) -> int:
        return self.as_datatype_enum

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"tf.{self.name}"


def _define(number: int, name: str) -> DType:
    dtype = DType(number, name)
    DType(number + _REF_OFFSET, f"{name}_ref")
    return dtype


# The dtype of an unsupported op's output.
_unknown = DType(0, "unknown")
float32 = _define(1, "float32")
float64 = _define(2, "float64")
int32 = _define(3, "int32")
uint8 = _define(4, "uint8")
int16 = _define(5, "int16")
int8 = _define(6, "int8")
string = _define(7, "string")
complex64 = _define(8, "complex64")
int64 = _define(9, "int64")
bool = _define(10, "bool")
qint8 = _define(11, "qint8")
quint8 = _define(12, "quint8")
qint32 = _define(13, "qint32")
bfloat16 = _define(14, "bfloat16")
qint16 = _define(15, "qint16")
quint16 = _define(16, "quint16")
uint16 = _define(17, "uint16")
complex128 = _define(18, "complex128")
float16 = _define(19, "float16")
resource = _define(20, "resource")
variant = _define(21, "variant")
uint32 = _define(22, "uint32")
uint64 = _define(23, "uint64")


def as_dtype(type_value: Any) -> DType:
    """The `DType` for a name, a number or a numpy type."""
    if isinstance(type_value, DType):
        return type_value
    if isinstance(type_value, (str, int)) and type_value in _BY_KEY:
        return _BY_KEY[type_value]
    if type_value is None:
        raise TypeError("Cannot convert None to a TensorFlow DType")
    numpy_dtype = np.dtype(np.float32 if type_value is float else type_value)
    return string if numpy_dtype.kind in "OSU" else _BY_KEY[numpy_dtype.name]
