"""Reducing and counting by group."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import creation, shapes
from tinytf._ops.arguments import Name, thin
from tinytf._ops.elementwise import cast, floor, maximum, minimum, sqrt
from tinytf._ops.joining import concat, stack
from tinytf._ops.reductions import reduce_max

_SORTED, _UNSORTED = "data segment_ids", "data segment_ids num_segments"

segment_sum = thin("SegmentSum", _SORTED, "The sum of the rows of each sorted id.")
segment_mean = thin("SegmentMean", _SORTED, "The mean of the rows of each sorted id.")
segment_prod = thin("SegmentProd", _SORTED, "The product of the rows of each sorted id.")
segment_max = thin("SegmentMax", _SORTED, "The maximum of the rows of each sorted id.")
segment_min = thin("SegmentMin", _SORTED, "The minimum of the rows of each sorted id.")
unsorted_segment_sum = thin("UnsortedSegmentSum", _UNSORTED, "The sum of the rows of each id.")
unsorted_segment_prod = thin("UnsortedSegmentProd", _UNSORTED, "The product of each id's rows.")
unsorted_segment_max = thin("UnsortedSegmentMax", _UNSORTED, "The maximum of each id's rows.")
unsorted_segment_min = thin("UnsortedSegmentMin", _UNSORTED, "The minimum of each id's rows.")


def _sums_and_counts(data: Any, segment_ids: Any, num_segments: Any) -> tuple[Tensor, Tensor]:
    """Each segment's sum, and its number of rows (at least 1), shaped to divide the sum."""
    data, segment_ids = convert_to_tensor(data), convert_to_tensor(segment_ids)
    sums = unsorted_segment_sum(data, segment_ids, num_segments)
    ones = creation.ones_like(segment_ids, data.dtype)
    counts = maximum(unsorted_segment_sum(ones, segment_ids, num_segments), 1)
    trailing = creation.ones([shapes.rank(sums) - 1], dtypes.int32)
    return sums, shapes.reshape(counts, concat([shapes.shape(counts), trailing], 0))


def unsorted_segment_mean(
    data: Any, segment_ids: Any, num_segments: Any, name: Name = None
) -> Tensor:
    """The mean of the rows of each id."""
    with name_scope(name, "UnsortedSegmentMean", [data]):
        sums, counts = _sums_and_counts(data, segment_ids, num_segments)
        return _with_shape_of(sums / counts, sums)


def unsorted_segment_sqrt_n(
    data: Any, segment_ids: Any, num_segments: Any, name: Name = None
) -> Tensor:
    """The sum of the rows of each id, over the square root of their number."""
    with name_scope(name, "UnsortedSegmentSqrtN", [data]):
        sums, counts = _sums_and_counts(data, segment_ids, num_segments)
        return _with_shape_of(sums / sqrt(counts), sums)


def _with_shape_of(tensor: Tensor, other: Tensor) -> Tensor:
    tensor.set_shape(other.shape)
    return tensor


def _sparse_segment(op_type: str, unsorted: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def function(
        data: Any,
        indices: Any,
        segment_ids: Any,
        name: Name = None,
        num_segments: Any = None,
        sparse_gradient: bool = False,
    ) -> Tensor:
        if num_segments is None and not sparse_gradient:
            op = getattr(raw_ops, op_type)
            return op(data=data, indices=indices, segment_ids=segment_ids, name=name)
        if num_segments is None:
            num_segments = maximum(reduce_max(segment_ids) + 1, 0)
        rows = raw_ops.GatherV2(params=data, indices=indices, axis=0)
        return unsorted(rows, segment_ids, num_segments, name or op_type)

    function.__doc__ = f"{op_type.removeprefix('SparseSegment')} by segment of `data[indices]`."
    return function


sparse_segment_sum = _sparse_segment("SparseSegmentSum", unsorted_segment_sum)
sparse_segment_mean = _sparse_segment("SparseSegmentMean", unsorted_segment_mean)
sparse_segment_sqrt_n = _sparse_segment("SparseSegmentSqrtN", unsorted_segment_sqrt_n)


def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
) -> Tensor:
    """How often each integer from 0 up occurs, or the sum of its `weights`."""
    with name_scope(None, "bincount", [arr]):
        arr = cast(convert_to_tensor(arr, name="arr", dtype_hint=dtypes.int32), dtypes.int32)
        size = maximum(reduce_max(arr), -1) + 1
        if minlength is not None:
            size = maximum(size, minlength)
        if maxlength is not None:
            size = minimum(size, maxlength)
        weights = creation.zeros([0], dtype) if weights is None else weights
        return raw_ops.Bincount(arr=arr, size=size, weights=weights)


def histogram_fixed_width(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: Name = None
) -> Tensor:
    """Counts in `nbins` equal bins. Values outside the range go to the outer bins."""
    return raw_ops.HistogramFixedWidth(
        values=values,
        value_range=value_range,
        nbins=nbins,
        dtype=dtype,
        name=name or "histogram_fixed_width",
    )


def histogram_fixed_width_bins(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: Name = None
) -> Tensor:
    """The bin of `histogram_fixed_width` that each value falls in."""
    with name_scope(name, "histogram_fixed_width_bins", [values, value_range, nbins]):
        values = convert_to_tensor(values, name="values")
        bounds = convert_to_tensor(value_range, values.dtype, "value_range")
        share = (values - bounds[0]) / (bounds[1] - bounds[0])
        count = cast(nbins, share.dtype)
        return cast(minimum(maximum(floor(share * count), 0), count - 1), dtype)


def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    dtype: Any = dtypes.int32,
    name: Name = None,
    weights: Any = None,
) -> Tensor:
    """The count, or total weight, of each label (row) and prediction (column)."""
    with name_scope(name, "confusion_matrix", [labels, predictions]):
        pairs = stack(
            [shapes.reshape(cast(side, dtypes.int64), [-1]) for side in (labels, predictions)], 1
        )
        size = reduce_max(pairs) + 1 if num_classes is None else cast(num_classes, dtypes.int64)
        if weights is None:
            counts = creation.ones_like(pairs[:, 0], dtype)
        else:
            counts = shapes.reshape(cast(weights, dtype), [-1])
        return raw_ops.ScatterNd(indices=pairs, updates=counts, shape=[size, size])
