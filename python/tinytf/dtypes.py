"""Element types."""

from __future__ import annotations

import builtins
import importlib
from typing import Any, NoReturn

import numpy as np

__all__ = [
    *("QUANTIZED_DTYPES", "DType", "as_dtype", "bfloat16", "bool", "complex64", "complex128"),
    *("double", "float16", "float32", "float64", "half", "int8", "int16", "int32", "int64"),
    *("qint8", "qint16", "qint32", "quint8", "quint16", "resource", "string", "uint8", "uint16"),
    *("uint32", "uint64", "variant"),
]

_REF_OFFSET = 100
_BY_NUMBER: dict[int, DType] = {}
# Numbers, names, and Python's and numpy's classes. Numpy's dtype objects stay out: they compare
# equal to so many things that a hash collision would be a wrong answer.
_BY_KEY: dict[Any, DType] = {}


class DType:
    """The type of a tensor's elements. There is one object for each type, so `is` works too."""

    __slots__ = (
        *("__weakref__", "_is_ref_dtype", "_numpy", "as_datatype_enum", "base_dtype", "is_bool"),
        *("is_complex", "is_floating", "is_integer", "is_numeric", "is_numpy_compatible"),
        *("is_quantized", "is_unsigned", "name", "size"),
    )

    name: str
    as_datatype_enum: int
    base_dtype: DType
    size: int
    is_bool: builtins.bool
    is_complex: builtins.bool
    is_floating: builtins.bool
    is_integer: builtins.bool
    is_numeric: builtins.bool
    is_numpy_compatible: builtins.bool
    is_quantized: builtins.bool
    is_unsigned: builtins.bool
    _is_ref_dtype: builtins.bool
    _numpy: Any

    def __new__(cls, type_enum: Any) -> DType:
        """The dtype with this number in the `DataType` enum."""
        if isinstance(type_enum, DType):
            return type_enum
        if isinstance(type_enum, (int, np.integer)) and type_enum and type_enum in _BY_NUMBER:
            return _BY_NUMBER[int(type_enum)]
        raise TypeError(f"{type_enum!r} is not the number of a dtype: see tf.as_dtype")

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"Cannot set '{name}': a DType is immutable")

    @property
    def _as_ref(self) -> DType:
        return _BY_NUMBER[self.base_dtype.as_datatype_enum + _REF_OFFSET]

    @property
    def real_dtype(self) -> DType:
        """The dtype of the real part."""
        if self.is_complex:
            return float32 if self.size == 8 else float64
        return self

    @property
    def as_numpy_dtype(self) -> Any:
        """The matching numpy type. bfloat16 needs the `ml_dtypes` package."""
        if self._numpy is not None:
            return self._numpy
        if self.base_dtype is not bfloat16:
            raise _NoNumpyType(f"{self.name} has no numpy equivalent")
        try:
            import ml_dtypes
        except ImportError as error:
            raise ImportError("bfloat16 arrays need `pip install tinytf[bfloat16]`") from error
        return ml_dtypes.bfloat16

    def _extremes(self) -> Any:
        if self.is_integer:
            return np.iinfo(self._numpy)
        if not self.is_floating:
            raise TypeError(f"{self.name} has no minimum or maximum: only real numbers do")
        if self._numpy is not None:
            return np.finfo(self._numpy)
        scalar_type = self.as_numpy_dtype
        import ml_dtypes

        return ml_dtypes.finfo(scalar_type)

    @property
    def min(self) -> Any:
        """The lowest finite value."""
        return self._extremes().min

    @property
    def max(self) -> Any:
        """The highest finite value."""
        return self._extremes().max

    @property
    def limits(self) -> tuple[int, int]:
        """The darkest and brightest intensity of an image of this dtype."""
        if self.is_integer:
            return 0, self.max
        if self.is_bool:
            return 0, True
        if self.is_floating and self.size >= 4:
            return 0, 1
        raise ValueError(f"{self.name} has no intensity limits")

    def is_compatible_with(self, other: Any) -> builtins.bool:
        """Whether a tensor of dtype `other` can stand where this dtype is wanted."""
        other = as_dtype(other)
        return self is other or self is other.base_dtype

    def is_subtype_of(self, other: Any) -> builtins.bool:
        """Whether the dtypes are equal."""
        return self == other

    def most_specific_common_supertype(self, types: Any) -> DType | None:
        """This dtype if all `types` equal it, else None."""
        return None if any(self != other for other in types) else self

    def __eq__(self, other: object) -> builtins.bool:
        return self is other or (type(other) is not DType and self is _find(other))

    def __ne__(self, other: object) -> builtins.bool:
        return self is not other and (type(other) is DType or self is not _find(other))

    def __hash__(self) -> int:
        return self.as_datatype_enum

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: '{self.name}'>"


class _NoNumpyType(KeyError, TypeError):
    """TensorFlow raises a KeyError here, though it is an error of type."""


def _define(number: int, name: str, size: int, numpy_type: Any = None) -> DType:
    """Make a dtype and its reference type."""
    if name.startswith("q"):
        numpy_type = np.dtype([(name, numpy_type)])
    base, reference = object.__new__(DType), object.__new__(DType)
    for dtype, suffix in ((base, ""), (reference, "_ref")):
        fields = {
            "name": name + suffix,
            "as_datatype_enum": number + (_REF_OFFSET if suffix else 0),
            "base_dtype": base,
            "size": size,
            "is_bool": name == "bool",
            "is_complex": "complex" in name,
            "is_floating": "float" in name,
            "is_integer": name.startswith(("int", "uint")),
            "is_numeric": size > 0 and name != "bool",
            "is_numpy_compatible": name not in ("resource", "variant"),
            "is_quantized": name.startswith("q"),
            "is_unsigned": name.startswith("uint"),
            "_is_ref_dtype": dtype is reference,
            "_numpy": numpy_type,
        }
        for field, value in fields.items():
            object.__setattr__(dtype, field, value)
        _BY_NUMBER[dtype.as_datatype_enum] = _BY_KEY[dtype.as_datatype_enum] = dtype
        _BY_KEY[dtype.name] = dtype
    if isinstance(numpy_type, type):
        _BY_KEY[numpy_type] = base
    return base


# The dtype of an unsupported op's output.
_unknown = _define(0, "unknown", 0)
float32 = _define(1, "float32", 4, np.float32)
float64 = double = _define(2, "float64", 8, np.float64)
int32 = _define(3, "int32", 4, np.int32)
uint8 = _define(4, "uint8", 1, np.uint8)
int16 = _define(5, "int16", 2, np.int16)
int8 = _define(6, "int8", 1, np.int8)
string = _define(7, "string", 0, object)
complex64 = _define(8, "complex64", 8, np.complex64)
int64 = _define(9, "int64", 8, np.int64)
bool = _define(10, "bool", 1, np.bool_)
qint8 = _define(11, "qint8", 1, np.int8)
quint8 = _define(12, "quint8", 1, np.uint8)
qint32 = _define(13, "qint32", 4, np.int32)
bfloat16 = _define(14, "bfloat16", 2)
qint16 = _define(15, "qint16", 2, np.int16)
quint16 = _define(16, "quint16", 2, np.uint16)
uint16 = _define(17, "uint16", 2, np.uint16)
complex128 = _define(18, "complex128", 16, np.complex128)
float16 = half = _define(19, "float16", 2, np.float16)
resource = _define(20, "resource", 0)
variant = _define(21, "variant", 0)
uint32 = _define(22, "uint32", 4, np.uint32)
uint64 = _define(23, "uint64", 8, np.uint64)

_QUANTIZED = {dtype.name: dtype for dtype in (qint8, quint8, qint16, quint16, qint32)}
QUANTIZED_DTYPES = frozenset(dtype for dtype in _BY_NUMBER.values() if dtype.is_quantized)

for _alias, _dtype in (("half", half), ("float", float32), ("double", double)):
    _BY_KEY[_alias], _BY_KEY[f"{_alias}_ref"] = _dtype, _dtype._as_ref
_BY_KEY.update({float: float32, builtins.bool: bool})
_BY_KEY.update(dict.fromkeys((np.object_, np.bytes_, np.str_), string))
# C's integer types are classes of their own, though each equals a sized one.
_BY_KEY.update({np.dtype(code).type: _BY_KEY[np.dtype(code).name] for code in "iIlLqQ"})


def _from_numpy(numpy_dtype: np.dtype[Any]) -> DType | None:
    found = _BY_KEY.get(numpy_dtype.type)
    if found is not None:
        return found
    if numpy_dtype.names:
        found = _QUANTIZED.get(numpy_dtype.names[0])
        return found if found is not None and found._numpy == numpy_dtype else None
    if numpy_dtype.kind == "T":
        return string
    return bfloat16 if numpy_dtype.name == "bfloat16" else None


def _find(value: Any) -> DType | None:
    if isinstance(value, np.dtype):
        return _from_numpy(value)
    if isinstance(value, (str, int, type, np.integer)):
        found = _BY_KEY.get(value)
        if found is not None:
            return found
    # Arrays and numpy's scalars and scalar types, bfloat16 among them.
    inner = getattr(value, "dtype", None)
    if isinstance(value, type) and issubclass(value, np.generic):
        return bfloat16 if value.__name__ == "bfloat16" else None
    if isinstance(inner, np.dtype):
        return _from_numpy(inner)
    # TensorFlow's own dtypes, in a process that has both.
    return _BY_NUMBER.get(getattr(value, "as_datatype_enum", -1))


def as_dtype(type_value: Any) -> DType:
    """The `DType` for a name, a `DataType` number, a numpy type or an array."""
    if type(type_value) is DType:
        return type_value
    found = _find(type_value)
    if found is None or (found is _unknown and type_value == 0):
        raise TypeError(
            f"Cannot convert {type_value!r} to a DType: "
            "give one such as tf.float32, its name, or a numpy type"
        )
    return found


def __getattr__(name: str) -> Any:
    # These ops have a second name here, but their modules import this one.
    if name in ("as_string", "cast", "complex", "saturate_cast"):
        return getattr(importlib.import_module("tinytf"), name)
    raise AttributeError(f"module 'tinytf.dtypes' has no attribute {name!r}")
