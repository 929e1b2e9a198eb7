"""The inputs of a graph."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import SparseTensor
from tinytf._core.conversion import constant
from tinytf._core.tensor import Tensor
from tinytf.tensor_shape import TensorShape, as_shape


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    """A tensor that must be fed. None stands for an unknown size, or an unknown rank."""
    return raw_ops.Placeholder(dtype=dtype, shape=shape, name=name)


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """A tensor that is `input` unless it is fed."""
    return raw_ops.PlaceholderWithDefault(input=input, shape=shape, name=name)


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    """A sparse tensor that must be fed a `SparseTensorValue`."""

    def part(suffix: str) -> str | None:
        return None if name is None else f"{name}/{suffix}"

    if isinstance(shape, Tensor):
        shape = shape._partial_ints()
    is_unknown = shape is None or (isinstance(shape, TensorShape) and shape.rank is None)
    sizes = None if is_unknown else [None if size == -1 else size for size in shape]
    rank = as_shape(sizes).rank
    if sizes is not None and as_shape(sizes).is_fully_defined():
        known = constant(as_shape(sizes).as_list(), dtypes.int64)
        dense_shape = placeholder_with_default(known, [rank], part("shape"))
    else:
        dense_shape = placeholder(dtypes.int64, [rank], part("shape"))
    values = placeholder(dtype, [None], part("values"))
    sparse = SparseTensor(
        placeholder(dtypes.int64, [None, rank], part("indices")), values, dense_shape
    )
    sparse._declared_sizes = sizes
    return sparse
