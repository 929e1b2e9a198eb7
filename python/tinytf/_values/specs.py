"""Descriptions of tensors that do not exist yet."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf.tensor_shape import TensorShape, as_shape


class _Spec:
    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self.shape: TensorShape = as_shape(shape)
        self.dtype = dtypes.as_dtype(dtype).base_dtype
        self.name = name

    def _key(self) -> tuple[Any, ...]:
        sizes = None if self.shape.rank is None else tuple(self.shape.as_list())
        return type(self), sizes, self.dtype, self.name

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether one value could fit both."""
        other = spec_or_tensor
        return self.dtype == other.dtype.base_dtype and self.shape.is_compatible_with(other.shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Spec) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"
        )


class TensorSpec(_Spec):
    """The shape and dtype of a tensor."""


class SparseTensorSpec(_Spec):
    """The dense shape and dtype of a sparse tensor."""
