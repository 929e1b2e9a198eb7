"""From Python values to tensors and tensor protos, and back."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from tinytf import _native, dtypes, protos

# Lists that protobuf can hand to numpy as they are.
_PLAIN_LISTS = {
    dtypes.float32: "float_val",
    dtypes.float64: "double_val",
    dtypes.int32: "int_val",
    dtypes.int64: "int64_val",
}

# Smaller messages never make glibc return its heap.
_TRIMMED_BYTES = 1 << 15


@functools.cache
def _raise_heap_trim_threshold() -> None:
    """glibc returns its heap to the system when twice the largest block ever freed lies idle.

    Packing and serialising holds a tensor four times over, in blocks that Python and protobuf own,
    so each call would fault its pages in again, ten times slower. Freeing one large, untouched
    block lifts that limit, as freeing any array of this size does.
    """
    bytes(4 << 20)


def _sizes(shape: Any) -> list[int]:
    try:
        sizes = [int(size) for size in shape]
    except TypeError:
        raise TypeError(f"`shape` must be a list of known sizes, not {shape!r}") from None
    if not all(0 <= size < 1 << 63 for size in sizes):
        raise ValueError(f"The sizes in `shape` must be >= 0 and fit in int64, not {sizes}")
    return sizes


def pack_constant(
    values: Any,
    dtype: Any = None,
    shape: Any = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> _native.Value | _native.Padded:
    """`values` as a tensor attribute, in which values that repeat to fill `shape` stay few."""
    return _native.pack(
        values,
        None if dtype is None else dtypes.as_dtype(dtype).as_datatype_enum,
        None if shape is None else _sizes(shape),
        bool(verify_shape),
        bool(allow_broadcast),
    )


def pack(
    values: Any,
    dtype: Any = None,
    shape: Any = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> _native.Value:
    """`values` as a tensor. Raises TypeError if they are not of `dtype`."""
    if shape is None:
        number = None if dtype is None else dtypes.as_dtype(dtype).as_datatype_enum
        return _native.pack(values, number)
    packed = pack_constant(values, dtype, shape, verify_shape, allow_broadcast)
    return packed.expand() if isinstance(packed, _native.Padded) else packed


def make_tensor_proto(
    values: Any,
    dtype: Any = None,
    shape: Any = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> Any:
    """A `TensorProto` of a scalar, nested lists or an array.

    If `values` are too few for `shape`, the last repeats. `verify_shape` demands that they have
    that shape, and `allow_broadcast` that they fill it or are a single value.
    """
    if type(values).__name__ == "TensorProto":
        return values
    wire, content = _native.pack_message(
        values,
        dtypes.as_dtype(dtype).as_datatype_enum if dtype is not None else None,
        None if shape is None else _sizes(shape),
        bool(verify_shape),
        bool(allow_broadcast),
    )
    if len(content or wire) > _TRIMMED_BYTES:
        _raise_heap_trim_threshold()
    proto = protos._shared_tensor_class().FromString(wire)
    if content is not None:
        proto.tensor_content = content
    return proto


def make_ndarray(tensor: Any) -> np.ndarray:
    """The array in a `TensorProto`, however it is encoded. It shares memory with nothing."""
    if type(tensor).__name__ != "TensorProto":
        raise TypeError(
            f"make_ndarray takes a TensorProto, not a {type(tensor).__name__}: "
            "for a tensor's value, use Session.run or tf.get_static_value"
        )
    dtype = dtypes._BY_NUMBER.get(tensor.dtype, dtypes._unknown).base_dtype
    shape = [dim.size for dim in tensor.tensor_shape.dim]
    count = math.prod(shape)
    if count * 4 > _TRIMMED_BYTES:
        _raise_heap_trim_threshold()
    # Large dense messages are read where they lie: serialising them would cost two more copies.
    if count > 64 and min(shape) > 0 and dtype.is_numeric:
        content = tensor.tensor_content
        if len(content) == count * dtype.size:
            return np.frombuffer(content, dtype.as_numpy_dtype).reshape(shape).copy()
        listed = getattr(tensor, _PLAIN_LISTS[dtype]) if dtype in _PLAIN_LISTS else ()
        if not content and len(listed) == count:
            return np.array(listed, dtype.as_numpy_dtype).reshape(shape)
    return _to_numpy(_native.unpack_message(tensor.SerializeToString()))


def _to_numpy(value: _native.Value) -> np.ndarray:
    dtype = dtypes._BY_NUMBER[value.dtype]
    return value.numpy().view(dtype.as_numpy_dtype) if dtype.is_quantized else value.numpy()
