"""Descriptions of ragged tensors, and the components of any value that a spec describes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tinytf import dtypes
from tinytf._core.composite import SparseTensor
from tinytf._core.dispatch import Ragged
from tinytf._core.tensor import Tensor
from tinytf._ragged.tensor import RaggedTensor, assembled
from tinytf._values.likes import DTypeLike, ShapeLike
from tinytf._values.specs import SparseTensorSpec, TensorSpec, TypeSpec


class RaggedTensorSpec(TypeSpec):
    """The shape, dtype and ragged rank of a ragged tensor. A ragged rank of 0 is a dense one."""

    def __init__(
        self,
        shape: ShapeLike = None,
        dtype: DTypeLike = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: DTypeLike = dtypes.int64,
        flat_values_spec: TensorSpec | None = None,
    ) -> None:
        super().__init__(shape, dtype)
        rank = self.shape.rank
        if ragged_rank is None:
            if rank is None:
                raise ValueError("Give ragged_rank, or a shape whose rank is known")
            ragged_rank = rank - 1
        if rank is not None and ragged_rank >= rank:
            raise ValueError(f"ragged_rank={ragged_rank} must be less than the rank, {rank}")
        if flat_values_spec is not None and not TensorSpec(None, dtype).is_compatible_with(
            flat_values_spec
        ):
            raise ValueError(f"flat_values_spec must be a TensorSpec of {self.dtype.name}")
        self.ragged_rank, self.flat_values_spec = ragged_rank, flat_values_spec
        self.row_splits_dtype = dtypes.as_dtype(row_splits_dtype)

    @classmethod
    def from_value(cls, value: Any) -> RaggedTensorSpec:
        """The spec of a ragged tensor."""
        return cls(value.shape, value.dtype, value.ragged_rank, value.row_splits.dtype)

    @property
    def value_type(self) -> type:
        """The class of the values that fit."""
        return RaggedTensor if self.ragged_rank else Tensor

    def _key(self) -> tuple[Any, ...]:
        return *super()._key(), self.ragged_rank, self.row_splits_dtype

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether one value could fit both."""
        other = spec_or_value if isinstance(spec_or_value, TypeSpec) else spec_of(spec_or_value)
        if isinstance(other, RaggedTensorSpec):
            fits = self._key()[-2:] == other._key()[-2:]
        else:
            fits = self.ragged_rank == 0 and isinstance(other, TensorSpec)
        return fits and self.dtype == other.dtype and self.shape.is_compatible_with(other.shape)

    def __repr__(self) -> str:
        parts = self.shape, self.dtype, self.ragged_rank, self.row_splits_dtype
        return f"RaggedTensorSpec{parts!r}"


def spec_of(value: Any) -> Any:
    """The spec of a dense, sparse or ragged tensor."""
    if isinstance(value, Ragged):
        return RaggedTensorSpec.from_value(value)
    kind = SparseTensorSpec if isinstance(value, SparseTensor) else TensorSpec
    return kind(value.shape, value.dtype)


def component_specs(spec: Any) -> list[TensorSpec]:
    """The specs of the dense tensors that a value of `spec` is made of."""
    rank = spec.shape.rank
    if isinstance(spec, SparseTensorSpec):
        parts = ([None, rank], dtypes.int64), ([None], spec.dtype), ([rank], dtypes.int64)
        return [TensorSpec(*part) for part in parts]
    if not getattr(spec, "ragged_rank", 0):
        return [TensorSpec(spec.shape, spec.dtype, spec.name)]
    rows, *inner = spec.shape.as_list() if rank else [None]
    counts = [None if rows is None else rows + 1] + [None] * (spec.ragged_rank - 1)
    flat = TensorSpec([None, *inner[spec.ragged_rank :]] if rank else None, spec.dtype)
    return [flat, *(TensorSpec([count], spec.row_splits_dtype) for count in counts)]


def from_components(spec: Any, tensors: Sequence[Any]) -> Any:
    """The value that `tensors` are the components of, with the static shape of `spec`."""
    for tensor, part in zip(tensors, component_specs(spec), strict=True):
        tensor.set_shape(part.shape)
    if isinstance(spec, SparseTensorSpec):
        sparse = SparseTensor(*tensors)
        if not hasattr(sparse.dense_shape, "numpy"):
            sparse._declared_sizes = spec.shape
        return sparse
    depth = len(tensors) - 1
    return assembled(
        tensors, spec.shape[1 : depth + 1].as_list() if spec.shape.rank else [None] * depth
    )
