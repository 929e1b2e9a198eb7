"""Ops on sparse tensors."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from tinytf import dtypes, nest
from tinytf._core import raw_ops
from tinytf._core.composite import SPARSE_TYPES, IndexedSlices, SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, either, positive_axis, thin
from tinytf._ops.checks import assert_equal
from tinytf._ops.control_flow import with_dependencies
from tinytf._ops.shapes import checked_axes, required

sparse_to_dense = thin(
    "SparseToDense",
    "sparse_indices output_shape sparse_values",
    "A tensor that is `default_value` except at the indices.",
    default_value=0,
    validate_indices=True,
)


def _sparse(value: Any) -> SparseTensor:
    return value if isinstance(value, SparseTensor) else SparseTensor.from_value(value)


def _rank(sparse: SparseTensor) -> int:
    sizes = sparse.dense_shape._sizes()
    if not sizes or sizes[0] is None:
        raise ValueError("The rank of the sparse tensor must be known: give it a shape")
    return sizes[0]


def _with_elements(sparse: SparseTensor, indices: Tensor, values: Tensor) -> SparseTensor:
    result = SparseTensor(indices, values, sparse.dense_shape)
    result._declared_sizes = sparse._declared_sizes
    return result


def _merged(sparse: SparseTensor, combine: Callable[..., Tensor]) -> SparseTensor:
    """`sparse` in order, with the values at each position combined by a segment op."""
    ordered = reorder(sparse)
    indices, segments = raw_ops.UniqueV2(x=ordered.indices, axis=[0])
    indices.set_shape([None, ordered.indices.shape[1]])
    return _with_elements(sparse, indices, combine(ordered.values, segments))


def to_dense(
    sp_input: Any, default_value: Any = None, validate_indices: bool = True, name: Name = None
) -> Tensor:
    """The dense form. Unless `validate_indices` is false, indices must be ordered and distinct."""
    sparse = _sparse(sp_input)
    default = array_ops.zeros([], sparse.dtype) if default_value is None else default_value
    dense = sparse_to_dense(
        sparse.indices, sparse.dense_shape, sparse.values, default, validate_indices, name
    )
    dense.set_shape(sparse.shape)
    return dense


def from_dense(tensor: Any, name: Name = None) -> SparseTensor:
    """The elements that are not zero."""
    with name_scope(name, "dense_to_sparse", [tensor]):
        tensor = convert_to_tensor(tensor)
        indices = array_ops.where(math_ops.not_equal(tensor, array_ops.zeros_like(tensor)))
        shape = array_ops.shape(tensor, out_type=dtypes.int64)
        return SparseTensor(indices, array_ops.gather_nd(tensor, indices), shape)


def to_indicator(sp_input: Any, vocab_size: Any, name: Name = None) -> Tensor:
    """Bools whose last axis tells which ids each row of `sp_input` holds."""
    sparse = _sparse(sp_input)
    with name_scope(name, "SparseToIndicator", [sparse]) as scope:
        ids = math_ops.cast(sparse.values, dtypes.int64)
        indices = array_ops.concat([sparse.indices[:, :-1], ids[:, None]], 1)
        size = math_ops.cast([vocab_size], dtypes.int64)
        shape = array_ops.concat([sparse.dense_shape[:-1], size], 0)
        return sparse_to_dense(indices, shape, True, False, False, scope)


def eye(
    num_rows: Any, num_columns: Any = None, dtype: Any = dtypes.float32, name: Name = None
) -> SparseTensor:
    """A sparse identity matrix."""
    with name_scope(name, "eye", [num_rows, num_columns]):
        sizes = [num_rows, num_rows if num_columns is None else num_columns]
        shape = math_ops.cast(sizes, dtypes.int64)
        steps = array_ops.range(math_ops.reduce_min(shape))
        ones = array_ops.ones_like(steps, dtype)
        return SparseTensor(array_ops.stack([steps, steps], 1), ones, shape)


def reorder(sp_input: Any, name: Name = None) -> SparseTensor:
    """The same elements in row-major order."""
    sparse = _sparse(sp_input)
    with name_scope(name, "SparseReorder", [sparse]):
        indices, values = raw_ops.SparseReorder(
            input_indices=sparse.indices, input_values=sparse.values, input_shape=sparse.dense_shape
        )
        return _with_elements(sparse, indices, values)


def retain(sp_input: Any, to_retain: Any) -> SparseTensor:
    """The elements for which the vector `to_retain` is true."""
    sparse, keep = _sparse(sp_input), convert_to_tensor(to_retain)
    keep.shape.with_rank(1).assert_is_compatible_with(sparse.values.shape)
    rows = array_ops.reshape(array_ops.where(keep), [-1])
    return _with_elements(
        sparse, *(array_ops.gather(x, rows) for x in (sparse.indices, sparse.values))
    )


def reshape(sp_input: Any, shape: Any, name: Name = None) -> SparseTensor:
    """The same elements in another dense shape, one of whose sizes may be -1."""
    sparse = _sparse(sp_input)
    indices, dense_shape = raw_ops.SparseReshape(
        input_indices=sparse.indices,
        input_shape=sparse.dense_shape,
        new_shape=math_ops.cast(shape, dtypes.int64),
        name=name,
    )
    return SparseTensor(indices, sparse.values, dense_shape)


def expand_dims(sp_input: Any, axis: int | None = None, name: Name = None) -> SparseTensor:
    """`sp_input` with a new axis of size 1; by default the last."""
    sparse = _sparse(sp_input)
    at = positive_axis(-1 if axis is None else axis, _rank(sparse) + 1)
    shape = array_ops.concat([sparse.dense_shape[:at], [1], sparse.dense_shape[at:]], 0)
    zeros = array_ops.zeros_like(sparse.indices[:, :1])
    indices = array_ops.concat([sparse.indices[:, :at], zeros, sparse.indices[:, at:]], 1, name)
    return SparseTensor(indices, sparse.values, shape)


def transpose(sp_input: Any, perm: Any = None, name: Name = None) -> SparseTensor:
    """`sp_input` with its axes in the order `perm`; by default reversed."""
    sparse = _sparse(sp_input)
    with name_scope(name, "SparseTranspose", [sparse]):
        static = sparse.shape
        order = array_ops.range(array_ops.rank(sparse) - 1, -1, -1) if perm is None else perm
        order = convert_to_tensor(order)
        indices = array_ops.gather(sparse.indices, order, axis=1)
        shape = array_ops.gather(sparse.dense_shape, order)
        result = reorder(SparseTensor(indices, sparse.values, shape))
        if static.rank is not None and isinstance(perm, list | tuple | None):
            sizes = static.as_list()
            result._declared_sizes = sizes[::-1] if perm is None else [sizes[at] for at in perm]
        return result


def fill_empty_rows(
    sp_input: Any, default_value: Any, name: Name = None
) -> tuple[SparseTensor, Tensor]:
    """A matrix whose empty rows get `default_value` in column 0, and which rows those were."""
    sparse = _sparse(sp_input)
    indices, values, was_empty, _ = raw_ops.SparseFillEmptyRows(
        indices=sparse.indices,
        values=sparse.values,
        dense_shape=sparse.dense_shape,
        default_value=default_value,
        name=name,
    )
    return SparseTensor(indices, values, sparse.dense_shape), was_empty


def slice(sp_input: Any, start: Any, size: Any, name: Name = None) -> SparseTensor:
    """The block of `size` that begins at `start`, as far as it lies inside."""
    sparse = _sparse(sp_input)
    with name_scope(name, "SparseSlice", [sparse]):
        start, size = (convert_to_tensor(bound, dtypes.int64) for bound in (start, size))
        parts = dict(indices=sparse.indices, values=sparse.values, shape=sparse.dense_shape)
        return SparseTensor(*raw_ops.SparseSlice(**parts, start=start, size=size))


def concat(
    axis: int,
    sp_inputs: Any,
    name: Name = None,
    expand_nonconcat_dim: bool = False,
    concat_dim: int | None = None,
    expand_nonconcat_dims: bool | None = None,
) -> SparseTensor:
    """Sparse tensors joined along `axis`. Other sizes must agree, or else expand to the largest."""
    parts = [_sparse(part) for part in sp_inputs]
    axis = either("axis", axis, "concat_dim", concat_dim)
    expands = expand_nonconcat_dim or expand_nonconcat_dims
    static = [part.shape.as_list() for part in parts if part.shape.rank is not None]
    if static:
        axis = positive_axis(axis, len(static[0]))
    with name_scope(name, "SparseConcat", parts):
        rank = array_ops.size(parts[0].dense_shape)
        along = array_ops.one_hot(checked_axes(axis, rank), rank, dtype=dtypes.int64)
        shapes = array_ops.stack([part.dense_shape for part in parts])
        others = shapes * (1 - along)
        shape = math_ops.reduce_max(others, 0) + math_ops.reduce_sum(shapes * along, 0)
        if not expands:
            check = assert_equal(others, others[0], message="The other sizes must agree.")
            shape = with_dependencies([check], shape)
        offsets = math_ops.cumsum(shapes * along, exclusive=True)
        indices = array_ops.concat([part.indices + offsets[at] for at, part in enumerate(parts)], 0)
        joined = SparseTensor(indices, array_ops.concat([part.values for part in parts], 0), shape)
        if len(static) == len(parts):
            joined._declared_sizes = [
                None if None in sizes else (sum if at == axis else max)(sizes)
                for at, sizes in enumerate(zip(*static, strict=True))
            ]
        return reorder(joined)


def concat_v2(
    axis: int, sp_inputs: Any, expand_nonconcat_dims: bool = False, name: Name = None
) -> SparseTensor:
    """Sparse tensors joined along `axis`. Other sizes must agree, or else expand to the largest."""
    return concat(axis, sp_inputs, name, expand_nonconcat_dims)


def split_v2(
    sp_input: Any = None, num_split: Any = None, axis: Any = None, name: Name = None
) -> list[SparseTensor]:
    """`num_split` parts along `axis`. If they cannot be equal, the first ones are larger."""
    if sp_input is None or num_split is None or axis is None or num_split < 1:
        raise ValueError("split needs sp_input, a positive num_split and axis")
    sparse = _sparse(sp_input)
    with name_scope(name, "SparseSplit", [sparse]):
        rank = array_ops.size(sparse.dense_shape)
        axis = checked_axes(axis, rank)
        along, whole = array_ops.one_hot(axis, rank, dtype=dtypes.int64), sparse.dense_shape[axis]
        whole = required(whole, whole >= num_split, f"Cannot make {num_split} parts of", whole)
        bounds = [
            along * (whole // num_split * part + math_ops.minimum(whole % num_split, part))
            for part in range(num_split + 1)
        ]
        others = sparse.dense_shape * (1 - along)
        return [slice(sparse, start, others + end - start) for start, end in pairwise(bounds)]


def split(
    keyword_required: None = None,
    sp_input: Any = None,
    num_split: Any = None,
    axis: Any = None,
    name: Name = None,
    split_dim: Any = None,
) -> list[SparseTensor]:
    """`num_split` parts along `axis`. Takes its arguments only by keyword."""
    if keyword_required is not None:
        raise ValueError("sparse_split takes its arguments only by keyword")
    return split_v2(sp_input, num_split, either("axis", axis, "split_dim", split_dim), name)


def reset_shape(sp_input: Any, new_shape: Any = None) -> SparseTensor:
    """The same elements in a larger dense shape; by default, in the smallest that holds them."""
    sparse = _sparse(sp_input)
    if new_shape is None:
        shape = math_ops.maximum(math_ops.reduce_max(sparse.indices, 0) + 1, 0)
        return SparseTensor(sparse.indices, sparse.values, shape)
    result = SparseTensor(sparse.indices, sparse.values, math_ops.to_int64(new_shape))
    is_larger = sparse.dense_shape <= result.dense_shape
    values = required(sparse.values, is_larger, "new_shape is smaller than", sparse.dense_shape)
    return result.with_values(values)


def map_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> SparseTensor:
    """`op` with its `values` in place of each sparse argument, at the positions that they share."""
    found = [leaf for leaf in nest.flatten((args, kwargs)) if isinstance(leaf, SparseTensor)]
    if not found:
        raise ValueError("map_values needs a SparseTensor among its arguments")
    args, kwargs = nest.map_structure(
        lambda leaf: leaf.values if isinstance(leaf, SparseTensor) else leaf, (args, kwargs)
    )
    values = op(*args, **kwargs)
    for other in found[1:]:
        is_same = math_ops.equal(found[0].indices, other.indices)
        values = required(values, is_same, "The sparse arguments must have the same indices")
    return found[0].with_values(values)


def mask(a: IndexedSlices, mask_indices: Any, name: Name = None) -> IndexedSlices:
    """The slices but those at `mask_indices`."""
    with name_scope(name, "sparse_mask", [a, mask_indices]):
        indices, kept = raw_ops.ListDiff(x=a.indices, y=mask_indices)
        return IndexedSlices(array_ops.gather(a.values, kept), indices, a.dense_shape)


def _joined(a: SparseTensor, b: SparseTensor) -> SparseTensor:
    """The elements of two tensors of one shape, so that a position may come twice."""
    a.shape.assert_is_compatible_with(b.shape)
    check = assert_equal(a.dense_shape, b.dense_shape, message="The shapes must agree.")
    values = with_dependencies([check], array_ops.concat([a.values, b.values], 0))
    return _with_elements(a, array_ops.concat([a.indices, b.indices], 0), values)


def _extreme(choose: Callable[..., Tensor], what: str) -> Callable[..., SparseTensor]:
    def function(sp_a: Any, sp_b: Any, name: Name = None) -> SparseTensor:
        a, b = _sparse(sp_a), _sparse(sp_b)
        with name_scope(name, f"SparseSparse{what.title()}", [a, b]):
            no_a, no_b = (part.with_values(array_ops.zeros_like(part.values)) for part in (a, b))
            a, b = add(a, no_b), add(no_a, b)
            return a.with_values(choose(a.values, b.values))

    function.__doc__ = f"The {what} of two sparse tensors of one shape, at each position of either."
    return function


maximum = _extreme(math_ops.maximum, "maximum")
minimum = _extreme(math_ops.minimum, "minimum")


def add(a: Any, b: Any, threshold: Any = None, thresh: Any = None) -> Any:
    """`a + b`: sparse if both are, and then without sums of a magnitude under `threshold`."""
    threshold = either("threshold", threshold, "thresh", thresh)
    if not isinstance(a, SPARSE_TYPES):
        a, b = b, a
    if not isinstance(a, SPARSE_TYPES):
        raise TypeError("At least one of a and b must be a SparseTensor")
    a = _sparse(a)
    if not isinstance(b, SPARSE_TYPES):
        return raw_ops.SparseTensorDenseAdd(
            a_indices=a.indices, a_values=a.values, a_shape=a.dense_shape, b=b
        )
    if threshold is None:
        return _merged(_joined(a, _sparse(b)), math_ops.segment_sum)
    a, b = reorder(a), reorder(b)
    parts = raw_ops.SparseAdd(
        a_indices=a.indices,
        a_values=a.values,
        a_shape=a.dense_shape,
        b_indices=b.indices,
        b_values=b.values,
        b_shape=b.dense_shape,
        thresh=convert_to_tensor(threshold, a.dtype.real_dtype),
    )
    return _with_elements(a, *parts[:2])


def add_v2(a: Any, b: Any, threshold: Any = 0) -> Any:
    """`a + b`: sparse if both are, and then without sums of a magnitude under `threshold`."""
    return add(a, b, None if isinstance(threshold, int) and threshold == 0 else threshold)


def with_dense(op_type: str, sparse: SparseTensor, dense: Any) -> SparseTensor:
    """An op of each value and the element of `dense`, broadcast, at its position."""
    values = getattr(raw_ops, op_type)(
        sp_indices=sparse.indices,
        sp_values=sparse.values,
        sp_shape=sparse.dense_shape,
        dense=convert_to_tensor(dense, sparse.dtype),
    )
    return sparse.with_values(values)


def divide_by_dense(sparse: SparseTensor, dense: Any) -> SparseTensor:
    """`sparse / dense`, in floats even for integers."""
    dense = convert_to_tensor(dense, sparse.dtype)
    if sparse.dtype.is_integer:
        dtype = dtypes.float32 if sparse.dtype.size <= 2 else dtypes.float64
        sparse, dense = math_ops.cast(sparse, dtype), math_ops.cast(dense, dtype)
    return with_dense("SparseDenseCwiseDiv", sparse, dense)


def sparse_dense_matmul(
    sp_a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False, name: Name = None
) -> Tensor:
    """The product of a sparse matrix and a dense one, in either order."""
    if isinstance(b, SPARSE_TYPES):
        turned = sparse_dense_matmul(b, sp_a, not adjoint_b, not adjoint_a, name)
        return array_ops.transpose(turned, conjugate=True)
    sparse = _sparse(sp_a)
    with name_scope(name, "SparseTensorDenseMatMul", [sparse, b]):
        return raw_ops.SparseTensorDenseMatMul(
            a_indices=sparse.indices,
            a_values=sparse.values,
            a_shape=sparse.dense_shape,
            b=convert_to_tensor(b, name="b", dtype_hint=sparse.dtype),
            adjoint_a=adjoint_a,
            adjoint_b=adjoint_b,
        )


def _reduction(segment_op: Callable[..., Tensor], is_dense: bool, what: str) -> Callable[..., Any]:
    def function(
        sp_input: Any,
        axis: Any = None,
        keepdims: Any = None,
        reduction_axes: Any = None,
        keep_dims: Any = None,
    ) -> Any:
        sparse = _sparse(sp_input)
        axis = either("axis", axis, "reduction_axes", reduction_axes)
        rank = array_ops.rank(sparse)
        every = array_ops.range(rank)
        if axis is None:
            reduced = every
        else:
            # Gathering rejects an axis that is out of range.
            given = array_ops.reshape(convert_to_tensor(axis, dtypes.int32), [-1])
            reduced = array_ops.gather(every, given + rank * math_ops.to_int32(given < 0))
        kept = raw_ops.ListDiff(x=every, y=reduced)[0]
        is_kept = math_ops.reduce_sum(array_ops.one_hot(kept, rank, dtype=dtypes.int64), 0)
        shape = sparse.dense_shape * is_kept + (1 - is_kept)
        result = _merged(SparseTensor(sparse.indices * is_kept, sparse.values, shape), segment_op)
        if either("keepdims", keepdims, "keep_dims", keep_dims):
            return to_dense(result) if is_dense else result
        shape = array_ops.gather(shape, kept)
        if is_dense:
            return array_ops.reshape(to_dense(result), [] if axis is None else shape)
        return SparseTensor(array_ops.gather(result.indices, kept, axis=1), result.values, shape)

    form = "dense" if is_dense else "sparse"
    function.__doc__ = f"The {what} of the stored values along `axis`, as a {form} tensor."
    return function


reduce_sum = _reduction(math_ops.segment_sum, True, "sum")
reduce_max = _reduction(math_ops.segment_max, True, "maximum")
reduce_sum_sparse = _reduction(math_ops.segment_sum, False, "sum")
reduce_max_sparse = _reduction(math_ops.segment_max, False, "maximum")


def _reduction_v2(dense: Callable[..., Any], sparse: Callable[..., Any]) -> Callable[..., Any]:
    def function(
        sp_input: Any,
        axis: Any = None,
        keepdims: Any = None,
        output_is_sparse: bool = False,
        name: Name = None,
    ) -> Any:
        with name_scope(name, "SparseReduce", [sp_input]):
            return (sparse if output_is_sparse else dense)(sp_input, axis, keepdims)

    function.__doc__ = f"{dense.__doc__} With `output_is_sparse`, as a sparse one."
    return function


reduce_sum_v2 = _reduction_v2(reduce_sum, reduce_sum_sparse)
reduce_max_v2 = _reduction_v2(reduce_max, reduce_max_sparse)


def _segments_v2(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def function(
        data: Any,
        indices: Any,
        segment_ids: Any,
        num_segments: Any = None,
        name: Name = None,
        sparse_gradient: bool = False,
    ) -> Tensor:
        return reduce(data, indices, segment_ids, name, num_segments, sparse_gradient)

    function.__doc__ = reduce.__doc__
    return function


segment_sum_v2 = _segments_v2(math_ops.sparse_segment_sum)
segment_mean_v2 = _segments_v2(math_ops.sparse_segment_mean)
segment_sqrt_n_v2 = _segments_v2(math_ops.sparse_segment_sqrt_n)


def softmax(sp_input: Any, name: Name = None) -> SparseTensor:
    """The softmax of the stored values along the last axis."""
    with name_scope(name, "SparseSoftmax", [sp_input]):
        sparse = reorder(sp_input)
        return sparse.with_values(
            raw_ops.SparseSoftmax(
                sp_indices=sparse.indices, sp_values=sparse.values, sp_shape=sparse.dense_shape
            )
        )
