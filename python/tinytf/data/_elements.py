"""A dataset's elements: structures of numpy values, described by a structure of specs."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from tinytf import errors
from tinytf._core.composite import SparseTensor, SparseTensorValue
from tinytf._core.conversion import convert_to_tensor
from tinytf._values.specs import SparseTensorSpec, TensorSpec
from tinytf.data import nest
from tinytf.dtypes import int64

# The values of an element's leaves: arrays and `SparseTensorValue`s.
Element = Sequence[Any]


def spec_of(leaf: Any) -> Any:
    """The spec of a tensor or sparse tensor."""
    return (SparseTensorSpec if isinstance(leaf, SparseTensor) else TensorSpec)(
        leaf.shape, leaf.dtype
    )


def with_shapes(specs: Any, reshape: Any) -> Any:
    """The same specs, each with the shape `reshape(shape)`."""
    return nest.map_structure(lambda spec: type(spec)(reshape(spec.shape), spec.dtype), specs)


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
    """A tensor or sparse tensor."""
    if isinstance(value, SparseTensorValue):
        return SparseTensor.from_value(value)
    return value if isinstance(value, SparseTensor) else convert_to_tensor(value)


def dense_dtypes(specs: Any) -> list[Any]:
    """The dtype of each dense tensor in an element; a sparse leaf has three."""
    return [
        dtype
        for spec in nest.flatten(specs)
        for dtype in (
            [int64, spec.dtype, int64] if isinstance(spec, SparseTensorSpec) else [spec.dtype]
        )
    ]


def dense_values(element: Element) -> list[Any]:
    """The values or tensors in the order of `dense_dtypes`."""
    parts = []
    for leaf in element:
        is_sparse = isinstance(leaf, (SparseTensorValue, SparseTensor))
        parts += [leaf.indices, leaf.values, leaf.dense_shape] if is_sparse else [leaf]
    return parts


def dense_shapes(specs: Any) -> list[Any]:
    """The static shapes in the order of `dense_dtypes`."""
    return [
        shape
        for spec in nest.flatten(specs)
        for shape in (
            [[None, spec.shape.rank], [None], [spec.shape.rank]]
            if isinstance(spec, SparseTensorSpec)
            else [spec.shape]
        )
    ]


def regroup(are_sparse: Iterable[bool], values: Iterable[Any]) -> list[Any]:
    """The reverse of `dense_values`."""
    rest = iter(values)
    return [
        SparseTensorValue(*itertools.islice(rest, 3)) if is_sparse else next(rest)
        for is_sparse in are_sparse
    ]


def assemble(specs: Any, tensors: Iterable[Any]) -> Any:
    """The structure of tensors, from those in the order of `dense_dtypes`."""
    remaining = iter(tensors)

    def leaf(spec: Any) -> Any:
        if isinstance(spec, SparseTensorSpec):
            sparse = SparseTensor(next(remaining), next(remaining), next(remaining))
            sparse._declared_sizes = spec.shape
            return sparse
        tensor = next(remaining)
        tensor.set_shape(spec.shape)
        return tensor

    return nest.map_structure(leaf, specs)


def as_array(value: Any) -> Any:
    """A fetched value as an array. numpy's own strings would drop trailing zero bytes."""
    if isinstance(value, SparseTensorValue):
        return value
    return np.array(value, object) if isinstance(value, (bytes, str)) else np.asarray(value)


def stack(values: Sequence[Any]) -> Any:
    """One leaf of a batch."""
    if isinstance(values[0], SparseTensorValue):
        rows = [np.insert(value.indices, 0, row, axis=1) for row, value in enumerate(values)]
        sizes = np.max([value.dense_shape for value in values], axis=0)
        stacked = np.concatenate([value.values for value in values])
        return SparseTensorValue(np.concatenate(rows), stacked, np.insert(sizes, 0, len(values)))
    if any(value.shape != values[0].shape for value in values):
        shapes = sorted({value.shape for value in values})
        raise errors.InvalidArgumentError(
            None, None, f"Cannot batch the shapes {shapes}: use padded_batch"
        )
    return np.stack(values)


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


def _dense_row(array: np.ndarray) -> Callable[[int], np.ndarray]:
    return lambda number: array[number, ...]


def unstack(element: Element) -> Iterable[Element]:
    """The slices of an element along its first axis."""
    shapes = [
        tuple(leaf.dense_shape.tolist()) if isinstance(leaf, SparseTensorValue) else leaf.shape
        for leaf in element
    ]
    lengths = {shape[:1] for shape in shapes}
    if len(lengths) > 1 or () in lengths:
        raise errors.InvalidArgumentError(
            None, None, f"The shapes {shapes} must have the same first size"
        )
    rows = [
        _sparse_row(leaf) if isinstance(leaf, SparseTensorValue) else _dense_row(leaf)
        for leaf in element
    ]
    return ([row(number) for row in rows] for number in range(shapes[0][0]))
