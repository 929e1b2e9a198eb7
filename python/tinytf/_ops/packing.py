"""The conversion to tensors of shapes, and of lists that hold tensors."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes, tensor_shape
from tinytf._core import raw_ops
from tinytf._core.composite import SPARSE_TYPES, IndexedSlices, SparseTensor
from tinytf._core.conversion import (
    constant,
    convert_to_tensor,
    register_tensor_conversion_function,
)
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._values.operand import Operand

_PLAIN = frozenset({int, float, bool, complex, str, bytes})
_DEEPEST = 255


def _dtype_inside(values: Any, depth: int = 0) -> dtypes.DType | None:
    """The dtype of the first tensor in nested lists."""
    if _PLAIN.issuperset(map(type, values)):
        return None
    if depth > _DEEPEST:
        raise ValueError(f"Cannot convert lists nested over {_DEEPEST} deep to a tensor")
    for value in values:
        if isinstance(value, Operand):
            return value.dtype.base_dtype
        if isinstance(value, (list, tuple)) and (dtype := _dtype_inside(value, depth + 1)):
            return dtype
    return None


def _pack(values: Any, dtype: dtypes.DType, name: str, may_cast: bool) -> Tensor:
    with name_scope(name, None, values) as scope:
        items = []
        for index, value in enumerate(values):
            if isinstance(value, Operand):
                value = convert_to_tensor(value)
                if value.dtype.base_dtype is not dtype:
                    if not may_cast:
                        raise TypeError(
                            f"Cannot convert a list that holds tensors of {dtype.name} and "
                            f"{value.dtype.base_dtype.name}: use tf.cast"
                        )
                    value = raw_ops.Cast(x=value, DstT=dtype)
            elif isinstance(value, (list, tuple)) and _dtype_inside(value):
                value = _pack(value, dtype, str(index), may_cast)
            else:
                value = constant(value, dtype, name=str(index))
            items.append(value)
        return raw_ops.Pack(values=items, name=scope)


def _from_list(value: Any, dtype: Any = None, name: Any = None, as_ref: bool = False) -> Any:
    found = _dtype_inside(value)
    if found is None:
        return NotImplemented
    return _pack(value, dtype or found, name or "packed", dtype not in (None, found))


def _sizes_constant(sizes: Any, largest: int, dtype: Any, name: str) -> Tensor:
    if dtype not in (None, dtypes.int32, dtypes.int64):
        raise TypeError(f"Sizes convert to int32 or int64, not {dtype.name}")
    if dtype is dtypes.int32 and largest >= 2**31:
        raise ValueError(f"The size {largest} does not fit int32")
    return constant(sizes, dtype or (dtypes.int32 if largest < 2**31 else dtypes.int64), name=name)


def _from_shape(value: Any, dtype: Any = None, name: Any = None, as_ref: bool = False) -> Tensor:
    if not value.is_fully_defined():
        raise ValueError(f"Cannot convert the partly known shape {value} to a tensor: use tf.shape")
    sizes = value.as_list()
    return _sizes_constant(sizes, max(sizes, default=0), dtype, name or "shape_as_tensor")


def _from_size(value: Any, dtype: Any = None, name: Any = None, as_ref: bool = False) -> Tensor:
    if value.value is None:
        raise ValueError("Cannot convert an unknown Dimension to a tensor: use tf.shape")
    return _sizes_constant(value.value, value.value, dtype, name or "shape_as_tensor")


def convert_to_tensor_or_indexed_slices(value: Any, dtype: Any = None, name: Any = None) -> Any:
    """`convert_to_tensor`, except that `IndexedSlices` stay as they are."""
    if not isinstance(value, IndexedSlices):
        return convert_to_tensor(value, dtype, name)
    convert_to_tensor(value.values, dtype)
    return value


def convert_to_tensor_or_sparse_tensor(value: Any, dtype: Any = None, name: Any = None) -> Any:
    """`convert_to_tensor`, except that sparse values give a `SparseTensor`."""
    if not isinstance(value, SPARSE_TYPES):
        return convert_to_tensor(value, dtype, name)
    sparse = value if isinstance(value, SparseTensor) else SparseTensor.from_value(value)
    convert_to_tensor(sparse.values, dtype)
    return sparse


register_tensor_conversion_function((list, tuple), _from_list, 99)
register_tensor_conversion_function(tensor_shape.TensorShape, _from_shape)
register_tensor_conversion_function(tensor_shape.Dimension, _from_size)
