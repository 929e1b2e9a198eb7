"""Operands of different dtypes, brought to one."""

from __future__ import annotations

from typing import Any

import numpy as np

from tinytf import dtypes, nest
from tinytf._core import conversion
from tinytf._core.tensor import Tensor
from tinytf._keras import policy
from tinytf._ops import array_ops, math_ops
from tinytf.dtypes import DType


def convert_to_tensor(x: Any, dtype: Any = None, sparse: Any = None, ragged: Any = None) -> Tensor:
    """`x` as a dense tensor, cast to `dtype`."""
    if sparse or ragged:
        raise NotImplementedError("keras.ops takes dense tensors only: use tf.sparse or tf.ragged")
    if dtype is None:
        return conversion.convert_to_tensor(x)
    if any(map(array_ops.is_tensor, nest.flatten(x))):
        return math_ops.cast(conversion.convert_to_tensor(x), dtype)
    return conversion.convert_to_tensor(np.asarray(x).astype(dtypes.as_dtype(dtype).as_numpy_dtype))


def _kind(dtype: DType) -> int:
    return dtype.is_integer + 2 * dtype.is_floating + 3 * dtype.is_complex


def _common(one: DType, other: DType) -> DType:
    if one is other or _kind(one) != _kind(other):
        return max(one, other, key=_kind)
    if one.is_floating and one.size == other.size:
        return dtypes.float32
    if one.is_integer:
        return dtypes.as_dtype(np.promote_types(one.as_numpy_dtype, other.as_numpy_dtype))
    return max(one, other, key=lambda it: it.size)


def promoted(*values: Any, is_inexact: bool = False) -> list[Tensor]:
    """The values in one dtype. A Python number decides only its kind, and not its width."""
    numbers = [it for it in values if type(it) in (bool, int, float)]
    given = [it if type(it) in (bool, int, float) else convert_to_tensor(it) for it in values]
    dtype = dtypes.bool
    for tensor in (it for it in given if isinstance(it, Tensor)):
        kind = tensor.dtype.base_dtype
        dtype = kind if dtype is dtypes.bool else _common(dtype, kind)
    if _kind(dtype) < 2 and (is_inexact or float in map(type, numbers)):
        dtype = dtypes.as_dtype(policy.floatx())
    elif dtype is dtypes.bool and int in map(type, numbers):
        dtype = dtypes.int32
    return [convert_to_tensor(it, dtype) for it in given]


def inexact(x: Any) -> Tensor:
    """`x`, with integers as `floatx`."""
    return promoted(x, is_inexact=True)[0]
