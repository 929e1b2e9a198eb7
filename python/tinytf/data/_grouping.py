"""Batches of elements that belong together."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tinytf import dtypes
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._ops import math_ops
from tinytf.data import _functions, _streams
from tinytf.data._elements import DatasetSpec, Element
from tinytf.data._functions import Pass

if TYPE_CHECKING:
    from tinytf.data._dataset import Dataset

Transformation = Callable[["Dataset"], "Dataset"]


def _int64(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: convert_to_tensor(function(*values), dtypes.int64)


def group_by_window(
    key_func: Callable[..., Any],
    reduce_func: Callable[[Any, Dataset], Dataset],
    window_size: Any = None,
    window_size_func: Callable[[Any], Any] | None = None,
) -> Transformation:
    """The elements of `reduce_func(key, window)` for each full window of elements with one key.

    Keys are int64 scalars. The windows that never fill come last, in the order of their keys.
    """
    if (window_size is None) == (window_size_func is None):
        raise ValueError("Give either window_size or window_size_func")

    def transform(dataset: Dataset) -> Dataset:
        def windowed(key: int, elements: list[Element]) -> Element:
            return [np.array(key, np.int64), dataset._holding(dataset.element_spec, elements)]

        key_of, keys = (
            _functions.element_function(_int64(key_func), dataset),
            dataset.map(_int64(key_func)),
        )
        size_of = _functions.element_function(
            _int64(window_size_func or (lambda _: window_size)), keys
        )
        sample = dataset._derive(
            lambda run: (windowed(0, [element]) for element in dataset._iterate(run)),
            specs=(keys.element_spec, DatasetSpec(dataset.element_spec)),
        )
        reducer = _functions.element_function(reduce_func, sample)
        if not isinstance(reducer.specs, DatasetSpec):
            raise TypeError(f"reduce_func must return a Dataset, not {reducer.specs}")

        def iterate(run: Pass) -> Iterator[Element]:
            groups: Iterable[Any] = _streams.grouped(
                dataset._iterate(run),
                lambda element: int(key_of(run, element)[0]),
                lambda key: int(size_of(run, [np.array(key, np.int64)])[0]),
            )
            return _streams.interleaved(map(lambda g: reducer.elements(run, windowed(*g)), groups))

        return dataset._derive(iterate, key_of, size_of, reducer, specs=reducer.specs.element_spec)

    return transform


def bucket_by_sequence_length(
    element_length_func: Callable[..., Any],
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: bool = False,
) -> Transformation:
    """Padded batches of elements whose lengths lie between the same two boundaries."""
    if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
        raise ValueError("bucket_batch_sizes must have one item more than bucket_boundaries")
    if pad_to_bucket_boundary:
        raise NotImplementedError("tinytf pads to each batch's longest, or to padded_shapes")

    def bucket(*element: Any) -> Any:
        length = math_ops.to_int64(element_length_func(*element))
        return math_ops.count_nonzero(length >= constant(list(bucket_boundaries), dtypes.int64))

    def size(key: Any) -> Any:
        return constant(list(bucket_batch_sizes), dtypes.int64)[key]

    def batches(key: Any, window: Dataset) -> Dataset:
        if no_padding:
            return window.batch(size(key), drop_remainder)
        return window.padded_batch(size(key), padded_shapes, padding_values, drop_remainder)

    return group_by_window(bucket, batches, window_size_func=size)
