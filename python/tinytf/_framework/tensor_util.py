"""From Python values to tensors and tensor protos, and back."""

from __future__ import annotations

from typing import Any

import numpy as np

from tinytf import _native, dtypes


def pack(
    values: Any,
    dtype: Any = None,
    shape: Any = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> _native.Value:
    """`values` as a tensor. Raises TypeError if they are not of `dtype`."""
    array = np.asarray(values)
    found = dtypes.as_dtype(array.dtype)
    if not isinstance(values, (np.ndarray, np.generic)):
        found = {"float64": dtypes.float32, "int64": dtypes.int32}.get(found.name, found)
    dtype = found if dtype is None else dtypes.as_dtype(dtype).base_dtype
    if found.is_floating and dtype.is_integer and array.size:
        raise TypeError(f"Expected {dtype.name}, but got {values!r}")
    if dtype is dtypes.string:
        array = np.asarray(values, object)
    if shape is not None:
        array = np.broadcast_to(array, shape) if array.size == 1 else array.reshape(shape)
    return _native.Value(array, dtype.as_datatype_enum)
