"""Values made of several tensors."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tinytf import _native, _pickles, dtypes
from tinytf._core import defaults, raw_ops
from tinytf._core.conversion import convert_to_tensor, register_tensor_conversion_function
from tinytf._core.defaults import SessionLike
from tinytf._core.graph import Graph
from tinytf._core.operation import Operation
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._values.likes import DTypeLike, Feeds, ShapeLike
from tinytf.tensor_shape import TensorShape


class SparseTensorValue(NamedTuple):
    """The value of a `SparseTensor`."""

    indices: Any
    values: Any
    dense_shape: Any


_native.register_data_leaf(SparseTensorValue)


class IndexedSlicesValue(NamedTuple):
    """The value of an `IndexedSlices`."""

    values: Any
    indices: Any
    dense_shape: Any


class Composite(_pickles.Stored):
    """What sparse and ragged tensors and indexed slices take from their `values`."""

    values: Tensor
    dense_shape: Any
    # What a placeholder was declared with.
    _declared_sizes: Any = None

    def _nest_components(self) -> tuple[Any, ...]:
        raise NotImplementedError

    def _with_nest_components(self, components: tuple[Any, ...]) -> Any:
        raise NotImplementedError

    @property
    def dtype(self) -> dtypes.DType:
        """The dtype of the values."""
        return self.values.dtype

    @property
    def op(self) -> Operation:
        """The operation that makes the values."""
        return self.values.op

    @property
    def graph(self) -> Graph:
        """The graph of the components."""
        return self.values.graph

    @property
    def shape(self) -> TensorShape:
        """The dense shape, as far as it is known before a run."""
        if self.dense_shape is None or self._declared_sizes is not None:
            return TensorShape(self._declared_sizes)
        sizes = self.dense_shape._partial_ints()
        if sizes is None:
            return TensorShape(None)
        return TensorShape([None if size is None or size < 0 else size for size in sizes])

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape


class SparseTensor(Composite):
    """A tensor of shape `dense_shape` that is zero except for `values` at `indices`."""

    def __init__(self, indices: object, values: object, dense_shape: object) -> None:
        with name_scope(None, "SparseTensor", [indices, values, dense_shape]):
            self.indices = convert_to_tensor(indices, dtypes.int64, "indices")
            self.values = convert_to_tensor(values, name="values")
            self.dense_shape = convert_to_tensor(dense_shape, dtypes.int64, "dense_shape")
        count, rank = self.indices.shape.with_rank(2).dims
        self.values.shape.assert_is_compatible_with([count])
        self.dense_shape.shape.assert_is_compatible_with([rank])

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> SparseTensor:
        """A `SparseTensor` with the components of a `SparseTensorValue`."""
        value = sparse_tensor_value
        if not isinstance(value, (SparseTensor, SparseTensorValue)):
            raise TypeError(f"Expected a SparseTensorValue, not {type(value).__name__}")
        return cls(value.indices, value.values, value.dense_shape)

    def with_values(self, new_values: object) -> SparseTensor:
        """The same positions with other values."""
        result = SparseTensor(self.indices, new_values, self.dense_shape)
        result._declared_sizes = self._declared_sizes
        return result

    def _nest_components(self) -> tuple[Any, ...]:
        return self.indices, self.values, self.dense_shape

    def _with_nest_components(self, components: tuple[Any, ...]) -> Any:
        if all(isinstance(component, np.ndarray) for component in components):
            return SparseTensorValue(*components)
        return SparseTensor(*components)

    def set_shape(self, shape: ShapeLike) -> None:
        """Add to what is known of the dense shape. Nothing checks it in a run."""
        self._declared_sizes = self.shape.merge_with(shape)

    def consumers(self) -> list[Operation]:
        """The operations that take a component."""
        return [op for part in self._nest_components() for op in part.consumers()]

    def eval(
        self, feed_dict: Feeds = None, session: SessionLike | None = None
    ) -> SparseTensorValue:
        """Compute the value in `session`, or in the default session."""
        return defaults.session_for(self.graph, session, "evaluate a SparseTensor").run(
            self, feed_dict
        )

    def __repr__(self) -> str:
        parts = f"indices={self.indices}, values={self.values}, dense_shape={self.dense_shape}"
        return f"SparseTensor({parts})"


SPARSE_TYPES = (SparseTensor, SparseTensorValue)


class IndexedSlices(Composite):
    """The rows `indices` of a tensor of shape `dense_shape`, as the gradient of a gather is."""

    def __init__(self, values: Any, indices: Any, dense_shape: Any = None) -> None:
        self.values = values
        self.indices = indices
        self.dense_shape = dense_shape

    @property
    def name(self) -> str:
        """The name of the values."""
        return self.values.name

    @property
    def device(self) -> str:
        """The device of the values."""
        return self.values.device

    def _nest_components(self) -> tuple[Any, ...]:
        return self.values, self.indices, *(() if self.dense_shape is None else [self.dense_shape])

    def _with_nest_components(self, components: tuple[Any, ...]) -> Any:
        if all(isinstance(component, np.ndarray) for component in components):
            return IndexedSlicesValue(*(*components, None)[:3])
        return IndexedSlices(*components)

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-self.values, self.indices, self.dense_shape)

    def __repr__(self) -> str:
        parts = f"indices={self.indices}, values={self.values}, dense_shape={self.dense_shape}"
        return f"IndexedSlices({parts})"


def _slices_to_tensor(
    slices: IndexedSlices,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    as_ref: bool = False,
) -> Tensor:
    if slices.dense_shape is None:
        raise ValueError(f"{slices} cannot become a tensor without a dense_shape")
    with name_scope(name, "UnsortedSegmentSum", [slices.values]) as scope:
        rows = convert_to_tensor(slices.dense_shape)[0]
        return raw_ops.UnsortedSegmentSum(
            data=slices.values, segment_ids=slices.indices, num_segments=rows, name=scope
        )


register_tensor_conversion_function(IndexedSlices, _slices_to_tensor)
