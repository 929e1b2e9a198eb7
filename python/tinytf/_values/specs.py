"""Descriptions of tensors that do not exist yet."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf.tensor_shape import TensorShape, as_shape


class TypeSpec:
    """The base of the descriptions of tensors, dense or not."""

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self.shape: TensorShape = as_shape(shape)
        self.dtype = dtypes.as_dtype(dtype).base_dtype
        self.name = name

    def _key(self) -> tuple[Any, ...]:
        sizes = None if self.shape.rank is None else tuple(self.shape.as_list())
        return type(self), sizes, self.dtype, self.name

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether one value could fit both."""
        other = spec_or_value
        return self.dtype == other.dtype.base_dtype and self.shape.is_compatible_with(other.shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TypeSpec) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"
        )


class TensorSpec(TypeSpec):
    """The shape and dtype of a tensor."""

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether one tensor could fit both."""
        return super().is_compatible_with(spec_or_tensor)

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> TensorSpec:
        """The description of a tensor."""
        return cls(tensor.shape, tensor.dtype, name)

    @classmethod
    def from_spec(cls, spec: TypeSpec, name: str | None = None) -> TensorSpec:
        """A copy of `spec`, perhaps under another name."""
        return cls(spec.shape, spec.dtype, name or spec.name)


class SparseTensorSpec(TypeSpec):
    """The dense shape and dtype of a sparse tensor."""

    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(shape, dtype)
