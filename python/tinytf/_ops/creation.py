"""Tensors made from a shape or a range."""

from __future__ import annotations

import builtins
import math
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.dispatch import takes_ragged
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import shapes
from tinytf._ops.arguments import Name, first_dtype, full_sizes, positive_axis, rank_of
from tinytf._ops.elementwise import cast, maximum
from tinytf._values.operand import Operand
from tinytf.tensor_shape import Dimension, TensorShape

# Larger tensors of one value are filled in the run, which keeps the graph small.
_MOST_CONSTANT_ELEMENTS = 1000
_RANGE_TYPES = [dtypes.int32, dtypes.int64, dtypes.float16, dtypes.bfloat16]
_RANGE_TYPES += [dtypes.float32, dtypes.float64]


def fill(dims: Any, value: Any, name: Name = None) -> Tensor:
    """A tensor of shape `dims` whose elements are all `value`."""
    return raw_ops.Fill(dims=dims, value=value, name=name)


def _whole(size: Any) -> Any:
    return int(size) if isinstance(size, (float, np.floating)) and size % 1 == 0 else size


def _plain_sizes(shape: Any) -> list[int] | None:
    """The sizes of a shape argument that holds no tensor."""
    if isinstance(shape, Operand):
        return None
    if isinstance(shape, (int, np.integer, Dimension)):
        shape = [shape]
    if not isinstance(shape, TensorShape) and any(isinstance(size, Operand) for size in shape):
        return None
    # Python 3's division leaves floats in the shapes of older programs.
    static = TensorShape(shape if isinstance(shape, TensorShape) else map(_whole, shape))
    if not static.is_fully_defined():
        kind = ValueError if isinstance(shape, TensorShape) else TypeError
        raise kind(f"The shape {static} must be fully known: use tf.shape for the rest")
    return static.as_list()


def _filled(shape: Any, number: int, dtype: Any, name: Name, default_name: str) -> Tensor:
    dtype = dtypes.as_dtype(dtype).base_dtype
    value: Any = number
    if dtype is dtypes.bool:
        value = bool(number)
    elif dtype is dtypes.string and not number:
        value = ""
    elif dtype.is_quantized:
        value = (
            np.zeros((), dtype.as_numpy_dtype) if not number else np.ones((), dtype.as_numpy_dtype)
        )
    with name_scope(name, default_name, [shape]) as scope:
        sizes = _plain_sizes(shape)
        if sizes is None:
            dims = convert_to_tensor(
                shape, dtype_hint=None if isinstance(shape, Operand) else "int32"
            )
            if rank_of(dims) in (0, None):
                dims = shapes.reshape(dims, [-1])
        elif math.prod(sizes) < _MOST_CONSTANT_ELEMENTS:
            return constant(value, dtype, sizes, scope)
        else:
            dims = convert_to_tensor(TensorShape(sizes))
        return raw_ops.Fill(dims=dims, value=constant(value, dtype), name=scope)


def zeros(shape: Any, dtype: Any = dtypes.float32, name: Name = None) -> Tensor:
    """A tensor of zeros."""
    return _filled(shape, 0, dtype, name, "zeros")


def ones(shape: Any, dtype: Any = dtypes.float32, name: Name = None) -> Tensor:
    """A tensor of ones."""
    return _filled(shape, 1, dtype, name, "ones")


@takes_ragged("unary")
def zeros_like(tensor: Any, dtype: Any = None, name: Name = None, optimize: bool = True) -> Tensor:
    """Zeros in the shape of `tensor`."""
    with name_scope(name, "zeros_like", [tensor]) as scope:
        tensor = convert_to_tensor(tensor, name="tensor")
        dtype = dtypes.as_dtype(tensor.dtype if dtype is None else dtype).base_dtype
        sizes = full_sizes(tensor)
        if optimize and sizes is not None and dtype is not dtypes.variant:
            return zeros(sizes, dtype, scope)
        if dtype is not tensor.dtype.base_dtype:
            return zeros(shapes.shape(tensor), dtype, scope)
        return raw_ops.ZerosLike(x=tensor, name=scope)


@takes_ragged("unary")
def ones_like(tensor: Any, dtype: Any = None, name: Name = None, optimize: bool = True) -> Tensor:
    """Ones in the shape of `tensor`."""
    with name_scope(name, "ones_like", [tensor]) as scope:
        tensor = convert_to_tensor(tensor, name="tensor")
        dtype = dtypes.as_dtype(tensor.dtype if dtype is None else dtype).base_dtype
        if not (optimize and full_sizes(tensor) is not None) and dtype is tensor.dtype.base_dtype:
            return raw_ops.OnesLike(x=tensor, name=scope)
        result = ones(shapes.shape(tensor), dtype, scope)
        result.set_shape(tensor.shape)
        return result


def range(
    start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: Name = "range"
) -> Tensor:
    """The numbers from `start`, in steps of `delta`, that come before `limit`."""
    if limit is None:
        start, limit = 0, start
    with name_scope(name, "Range", [start, limit, delta]) as scope:
        bounds = [
            value if isinstance(value, Tensor) else convert_to_tensor(value, dtype, label)
            for label, value in (("start", start), ("limit", limit), ("delta", delta))
        ]
        if dtype is None:
            found = [bound.dtype.base_dtype for bound in bounds]
            if not set(found) <= set(_RANGE_TYPES):
                raise TypeError(f"range takes int32, int64 or floats, not {found}")
            dtype = max(found, key=_RANGE_TYPES.index)
        start, limit, delta = (cast(bound, dtype) for bound in bounds)
        return raw_ops.Range(start=start, limit=limit, delta=delta, name=scope)


def linspace(start: Any, stop: Any, num: Any, name: Name = None, axis: int = 0) -> Tensor:
    """`num` evenly spaced values from `start` to `stop`, along a new axis."""
    with name_scope(name, "linspace", [start, stop]) as scope:
        start = convert_to_tensor(start, name="start", dtype_hint=first_dtype(stop))
        stop = convert_to_tensor(stop, name="stop", dtype_hint=start.dtype)
        if start.dtype.is_integer:
            start, stop = cast(start, dtypes.float64), cast(stop, dtypes.float64)
        num = cast(num, dtypes.int32)
        index = range(num)
        last = maximum(num - 1, 1)
        start, stop = shapes.expand_dims(start, -1), shapes.expand_dims(stop, -1)
        step = (stop - start) / cast(last, start.dtype)
        # The last value is `stop` itself, whatever the rounding of the steps.
        values = raw_ops.SelectV2(
            condition=index < last, t=start + step * cast(index, start.dtype), e=stop
        )
        count = rank_of(values)
        if count is None:
            batch = shapes.rank(values) - 1
            at = axis % (batch + 1)
            perm = raw_ops.ConcatV2(values=[range(at), [batch], range(at, batch)], axis=0)
        else:
            perm = list(builtins.range(count - 1))
            perm.insert(positive_axis(axis, count), count - 1)
        return shapes.transpose(values, perm, scope)


@takes_ragged("one_hot")
def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: Name = None,
) -> Tensor:
    """A new axis of size `depth` that is `on_value` at each index and `off_value` elsewhere."""
    with name_scope(name, "one_hot", [indices, depth, on_value, off_value]) as scope:
        given = {
            label: convert_to_tensor(value, name=label, dtype_hint=dtype)
            for label, value in (("on_value", on_value), ("off_value", off_value))
            if value is not None
        }
        found = {value.dtype.base_dtype for value in given.values()}
        if dtype is not None:
            found.add(dtypes.as_dtype(dtype).base_dtype)
        if len(found) > 1:
            raise TypeError(f"on_value, off_value and dtype must agree, but are {found}")
        dtype = found.pop() if found else dtypes.float32
        for label, number in (("on_value", 1), ("off_value", 0)):
            if label not in given:
                given[label] = convert_to_tensor(number, dtype, label)
        return raw_ops.OneHot(indices=indices, depth=depth, axis=axis, name=scope, **given)


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: Name = None,
) -> Tensor:
    """An identity matrix, or a batch of them."""
    num_columns = num_rows if num_columns is None else num_columns
    with name_scope(name, "eye", [num_rows, num_columns, batch_shape]):
        for count in (num_rows, num_columns):
            if not isinstance(count, (Operand, int, np.integer, Dimension)):
                raise TypeError(f"The sizes of eye must be integers, not {count!r}")
        rows = shapes.expand_dims(range(num_rows), 1)
        matrix = cast(raw_ops.Equal(x=rows, y=range(num_columns)), dtype)
        if batch_shape is None:
            return matrix
        batch = convert_to_tensor(batch_shape, dtypes.int32)
        return shapes.broadcast_to(
            matrix, raw_ops.ConcatV2(values=[batch, shapes.shape(matrix)], axis=0)
        )


def sequence_mask(
    lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: Name = None
) -> Tensor:
    """A new last axis of size `maxlen` whose first `lengths` elements are true."""
    with name_scope(name, "SequenceMask", [lengths, maxlen]):
        lengths = convert_to_tensor(lengths)
        if maxlen is None:
            maxlen = maximum(raw_ops.Max(input=shapes.reshape(lengths, [-1]), axis=0), 0)
        maxlen = convert_to_tensor(maxlen)
        if rank_of(maxlen):
            raise ValueError(f"maxlen must be a scalar, but has the shape {maxlen.shape}")
        positions = range(0, maxlen, 1, maxlen.dtype.base_dtype)
        return cast(positions < cast(shapes.expand_dims(lengths, -1), maxlen.dtype), dtype)


def meshgrid(*args: Any, indexing: str = "xy", name: Name = "meshgrid") -> list[Tensor]:
    """For each vector, its values spread over the grid that all of them span."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    with name_scope(name, "meshgrid", args):
        axes = list(builtins.range(len(args)))
        if indexing == "xy":
            axes[:2] = axes[1::-1]
        vectors = [convert_to_tensor(vector) for vector in args]
        grid = [shapes.size(vectors[axis]) for axis in axes]
        return [
            shapes.broadcast_to(
                shapes.reshape(vector, [-1 if at == axis else 1 for at in sorted(axes)]), grid
            )
            for vector, axis in zip(vectors, axes, strict=True)
        ]
