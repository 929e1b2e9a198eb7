"""A dataset's elements: structures of numpy values, described by a structure of specs."""

from __future__ import annotations

import copy
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from tinytf import dtypes, errors
from tinytf._core.composite import SparseTensor, SparseTensorValue
from tinytf._ragged import spec as composite_specs
from tinytf._ragged.spec import RaggedTensorSpec, component_specs, from_components
from tinytf._ragged.tensor import RaggedTensor, as_operand
from tinytf._ragged.value import RaggedTensorValue, nested_value
from tinytf._values.specs import SparseTensorSpec, TensorSpec, TypeSpec
from tinytf.data import nest
from tinytf.tensor_shape import TensorShape

# The values of an element's leaves: arrays, sparse and ragged values, and datasets.
Element = Sequence[Any]


class DatasetSpec(TypeSpec):
    """Describes a dataset that is part of an element, as a window is."""

    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        super().__init__(dataset_shape, dtypes.variant)
        self.element_spec = element_spec

    def _key(self) -> tuple[Any, ...]:
        return *super()._key(), *nest.flatten(self.element_spec)

    def __repr__(self) -> str:
        return f"DatasetSpec({self.element_spec!r}, {self.shape!r})"


def is_dataset(value: object) -> bool:
    """Whether `value` is a dataset or the spec of one."""
    return hasattr(value, "element_spec")


def spec_of(leaf: Any) -> Any:
    """The spec of a tensor of any kind, or of a dataset."""
    return DatasetSpec(leaf.element_spec) if is_dataset(leaf) else composite_specs.spec_of(leaf)


def with_shapes(specs: Any, reshape: Any, new_axes: int = 0) -> Any:
    """The same specs, each with the shape `reshape(shape)`, which has `new_axes` more in front."""

    def reshaped(spec: Any) -> Any:
        if new_axes and is_dataset(spec):
            raise TypeError("Windows cannot be batched or unbatched: use flat_map on them first")
        spec = copy.copy(spec)
        spec.shape = TensorShape(reshape(spec.shape))
        if isinstance(spec, RaggedTensorSpec):
            spec.ragged_rank += new_axes
        return TensorSpec(spec.shape, spec.dtype) if getattr(spec, "ragged_rank", 0) < 0 else spec

    return nest.map_structure(reshaped, specs)


def common_spec(ours: Any, theirs: Any) -> Any:
    """The spec that fits the values of two."""
    return with_shapes(ours, theirs.shape.most_specific_compatible_shape)


def as_ragged(spec: Any, row_splits_dtype: Any) -> Any:
    """`spec`, such that a batch is ragged if the values can differ in shape."""
    if not isinstance(spec, TensorSpec) or spec.shape.rank is None or spec.shape.is_fully_defined():
        return spec
    last = max(axis for axis, size in enumerate(spec.shape.as_list()) if size is None)
    return RaggedTensorSpec(spec.shape, spec.dtype, last, row_splits_dtype)


def specs_from(dtypes: Any, shapes: Any = None, classes: Any = None) -> Any:
    """Specs from structures of dtypes, shapes and classes."""
    count = len(nest.flatten(dtypes))
    flat = [
        [None] * count if given is None else nest.flatten_up_to(dtypes, given)
        for given in (shapes, classes)
    ]
    specs = [
        (SparseTensorSpec if kind is SparseTensor else TensorSpec)(shape, dtype)
        for dtype, shape, kind in zip(nest.flatten(dtypes), *flat, strict=True)
    ]
    return nest.pack_sequence_as(dtypes, specs)


def as_leaf(value: Any) -> Any:
    """A tensor of any kind, or a dataset."""
    if isinstance(value, SparseTensorValue):
        return SparseTensor.from_value(value)
    return value if isinstance(value, SparseTensor) or is_dataset(value) else as_operand(value)


def as_element(value: Any) -> Any:
    """A structure of leaves."""
    return nest.map_structure(as_leaf, value)


def dense_specs(specs: Any) -> list[TensorSpec]:
    """The spec of each dense tensor in an element; a sparse leaf has three, a dataset none."""
    tensors = (spec for spec in nest.flatten(specs) if not is_dataset(spec))
    return [part for spec in tensors for part in component_specs(spec)]


def dense_values(element: Element) -> list[Any]:
    """The values or tensors in the order of `dense_specs`."""
    parts: list[Any] = []
    for leaf in element:
        if isinstance(leaf, np.ndarray):
            parts.append(leaf)
        elif isinstance(leaf, (SparseTensorValue, SparseTensor)):
            parts += [leaf.indices, leaf.values, leaf.dense_shape]
        elif isinstance(leaf, (RaggedTensorValue, RaggedTensor)):
            parts += [leaf.flat_values, *leaf.nested_row_splits]
        elif not is_dataset(leaf):
            parts.append(leaf)
    return parts


def regroup(flat_specs: Iterable[Any], values: Iterable[Any]) -> list[Any]:
    """The reverse of `dense_values`, for arrays."""
    rest = iter(values)

    def leaf(spec: Any) -> Any:
        if isinstance(spec, SparseTensorSpec):
            return SparseTensorValue(*itertools.islice(rest, 3))
        if isinstance(spec, RaggedTensorSpec):
            return nested_value(*itertools.islice(rest, spec.ragged_rank + 1))
        return next(rest)

    return [*map(leaf, flat_specs)]


def assemble(specs: Any, tensors: Iterable[Any], datasets: Iterable[Any] = ()) -> Any:
    """The structure of tensors and datasets, from the tensors in the order of `dense_specs`."""
    tensors, datasets = iter(tensors), iter(datasets)

    def leaf(spec: Any) -> Any:
        if is_dataset(spec):
            return next(datasets)
        return from_components(spec, [next(tensors) for _ in component_specs(spec)])

    return nest.map_structure(leaf, specs)


def as_array(value: Any) -> Any:
    """A fetched value as an array. numpy's own strings would drop trailing zero bytes."""
    if isinstance(value, SparseTensorValue):
        return value
    return np.array(value, object) if isinstance(value, (bytes, str)) else np.asarray(value)


def _stack_ragged(values: Sequence[Any], ragged_rank: int, splits_dtype: Any) -> Any:
    nested_splits = []
    rows = [[value.shape[0]] for value in values]
    for depth in range(ragged_rank):
        if depth:
            rows, values = zip(*map(_rows_and_values, values), strict=True)
        nested_splits.append(np.cumsum(np.concatenate([[0], *rows]), dtype=splits_dtype))
    if len(shapes := {value.shape[1:] for value in values}) > 1:
        raise errors.InvalidArgumentError(None, None, f"Cannot batch the inner shapes {shapes}")
    return nested_value(np.concatenate(values), *nested_splits)


def _rows_and_values(value: Any) -> tuple[np.ndarray, Any]:
    if isinstance(value, RaggedTensorValue):
        return np.diff(value.row_splits), value.values
    rows, length, *inner = value.shape
    return np.full(rows, length), value.reshape(rows * length, *inner)


def stack(spec: Any, values: Sequence[Any]) -> Any:
    """One leaf of a batch, from values of `spec`."""
    if isinstance(spec, RaggedTensorSpec):
        return _stack_ragged(values, spec.ragged_rank + 1, spec.row_splits_dtype.as_numpy_dtype)
    if isinstance(values[0], SparseTensorValue):
        rows = [np.insert(value.indices, 0, row, axis=1) for row, value in enumerate(values)]
        sizes = np.max([value.dense_shape for value in values], axis=0)
        stacked = np.concatenate([value.values for value in values])
        return SparseTensorValue(np.concatenate(rows), stacked, np.insert(sizes, 0, len(values)))
    if len(shapes := sorted({*map(operator.attrgetter("shape"), values)})) > 1:
        raise errors.InvalidArgumentError(
            None, None, f"Cannot batch the shapes {shapes}: use padded_batch or ragged_batch"
        )
    # np.stack runs Python for each value.
    if shapes[0]:
        return np.concatenate(values).reshape(len(values), *shapes[0])
    if values[0].dtype == object:
        return np.fromiter(map(np.ndarray.item, values), object, len(values))
    return np.array(values)


def stack_padded(
    values: Sequence[np.ndarray], sizes: Sequence[int] | None, padding: Any
) -> np.ndarray:
    """One leaf of a padded batch. A size of -1 is the longest in the batch."""
    ranks = {value.ndim for value in values} | (set() if sizes is None else {len(sizes)})
    longest = [max(lengths) for lengths in zip(*(value.shape for value in values), strict=False)]
    shape = [
        most if size < 0 else size
        for size, most in zip(longest if sizes is None else sizes, longest, strict=False)
    ]
    if len(ranks) > 1 or any(size < most for size, most in zip(shape, longest, strict=True)):
        raise errors.DataLossError(
            None, None, f"Cannot pad elements as large as {longest} to {sizes}"
        )
    batch = np.full((len(values), *shape), padding, values[0].dtype)
    for row, value in enumerate(values):
        corner: Any = (row, *map(slice, value.shape), ...)
        batch[corner] = value
    return batch


def _sparse_row(sparse: SparseTensorValue) -> Callable[[int], SparseTensorValue]:
    order = np.argsort(sparse.indices[:, 0], kind="stable")
    indices, values = sparse.indices[order], sparse.values[order]
    starts = np.searchsorted(indices[:, 0], np.arange(sparse.dense_shape[0] + 1))

    def row(number: int) -> SparseTensorValue:
        span = slice(starts[number], starts[number + 1])
        return SparseTensorValue(indices[span, 1:], values[span], sparse.dense_shape[1:])

    return row


def _rows_between(value: Any, start: int, end: int) -> Any:
    if not isinstance(value, RaggedTensorValue):
        return value[start:end]
    splits = value.row_splits[start : end + 1]
    return RaggedTensorValue(_rows_between(value.values, splits[0], splits[-1]), splits - splits[0])


def _rows(leaf: Any, count: int) -> Iterator[Any]:
    if isinstance(leaf, RaggedTensorValue):
        return (_rows_between(leaf, number, number + 1).values for number in range(count))
    if isinstance(leaf, SparseTensorValue):
        return map(_sparse_row(leaf), range(count))
    return (
        iter(leaf)
        if leaf.ndim > 1
        else map(leaf.__getitem__, zip(range(count), itertools.repeat(...)))
    )


def row_numbers(element: Element) -> range:
    """The positions along the first axis, which must be the same for all leaves."""
    shapes = [
        tuple(leaf.dense_shape.tolist()) if isinstance(leaf, SparseTensorValue) else leaf.shape
        for leaf in element
    ]
    lengths = {shape[:1] for shape in shapes}
    if len(lengths) > 1 or () in lengths:
        raise errors.InvalidArgumentError(
            None, None, f"The shapes {shapes} must have the same first size"
        )
    return range(shapes[0][0])


def unstack(element: Element) -> Iterable[Element]:
    """The slices of an element along its first axis."""
    count = len(row_numbers(element))
    return zip(*(_rows(leaf, count) for leaf in element), strict=True)
