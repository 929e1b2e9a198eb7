"""Ops on sparse tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import SPARSE_TYPES, SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, either, positive_axis, thin
from tinytf._ops.checks import assert_equal
from tinytf._ops.control_flow import with_dependencies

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
    return SparseTensor(indices, combine(ordered.values, segments), sparse.dense_shape)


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
    rank = _rank(parts[0])
    axis = positive_axis(either("axis", axis, "concat_dim", concat_dim), rank)
    with name_scope(name, "SparseConcat", parts):
        along = array_ops.one_hot(axis, rank, dtype=dtypes.int64)
        shapes = array_ops.stack([part.dense_shape for part in parts])
        others = shapes * (1 - along)
        shape = math_ops.reduce_max(others, 0) + math_ops.reduce_sum(shapes * along, 0)
        if not (expand_nonconcat_dim or expand_nonconcat_dims):
            check = assert_equal(others, others[0], message="The other sizes must agree.")
            shape = with_dependencies([check], shape)
        offsets = math_ops.cumsum(shapes * along, exclusive=True)
        indices = array_ops.concat([part.indices + offsets[at] for at, part in enumerate(parts)], 0)
        return reorder(SparseTensor(indices, array_ops.concat([p.values for p in parts], 0), shape))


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
    b = _sparse(b)
    a.shape.assert_is_compatible_with(b.shape)
    indices = array_ops.concat([a.indices, b.indices], 0)
    check = assert_equal(a.dense_shape, b.dense_shape, message="The shapes must agree.")
    values = with_dependencies([check], array_ops.concat([a.values, b.values], 0))
    total = _merged(SparseTensor(indices, values, a.dense_shape), math_ops.segment_sum)
    return total if threshold is None else retain(total, math_ops.abs(total.values) >= threshold)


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


def softmax(sp_input: Any, name: Name = None) -> SparseTensor:
    """The softmax of the stored values along the last axis."""
    with name_scope(name, "SparseSoftmax", [sp_input]):
        sparse = reorder(sp_input)
        return sparse.with_values(
            raw_ops.SparseSoftmax(
                sp_indices=sparse.indices, sp_values=sparse.values, sp_shape=sparse.dense_shape
            )
        )
