"""Ops on the values of sparse and ragged tensors."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, attrs, conj, reshape_like, sum_to, where
from tinytf._gradients.registry import gradient
from tinytf._gradients.values import total
from tinytf._ops import array_ops, math_ops


def _sum_of_rest(grad: Tensor, picked: Tensor) -> Tensor:
    return math_ops.reduce_sum(grad) - math_ops.reduce_sum(picked)


@gradient("SparseToDense")
def _to_dense(op: Op, grad: Tensor) -> Any:
    indices, shape, values, _ = op.inputs
    picked = array_ops.gather_nd(grad, array_ops.reshape(indices, [-1, array_ops.size(shape)]))
    return None, None, sum_to(picked, array_ops.shape(values)), lambda: _sum_of_rest(grad, picked)


@gradient("SparseTensorDenseAdd")
def _dense_add(op: Op, grad: Tensor) -> Any:
    return None, lambda: array_ops.gather_nd(grad, op.inputs[0]), None, grad


@gradient("SparseAdd")
def _add(op: Op, _: None, grad: Tensor, shape_grad: None) -> Any:
    for_a, for_b = raw_ops.SparseAddGrad(
        backprop_val_grad=grad,
        a_indices=op.inputs[0],
        b_indices=op.inputs[3],
        sum_indices=op.outputs[0],
    )
    return None, for_a, None, None, for_b, None, None


@gradient("SparseAddGrad")
def _add_grad(op: Op, *grads: Any) -> Any:
    incoming, a_indices, b_indices, sum_indices = op.inputs
    count = array_ops.size(incoming)
    # Numbered from one, since an entry that the sum dropped gets zero.
    numbers = raw_ops.SparseAddGrad(
        backprop_val_grad=array_ops.range(count) + 1,
        a_indices=a_indices,
        b_indices=b_indices,
        sum_indices=sum_indices,
    )
    sums = [
        math_ops.unsorted_segment_sum(grad, places - 1, count)
        for grad, places in zip(grads, numbers, strict=True)
        if grad is not None
    ]
    return total(sums), None, None, None


@gradient("SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv")
def _with_dense(op: Op, grad: Tensor) -> Any:
    indices, values, shape, dense = op.inputs
    count = array_ops.size(dense)
    sources = raw_ops.SparseDenseCwiseAdd(
        sp_indices=indices,
        sp_values=array_ops.zeros_like(values, dtypes.int32),
        sp_shape=shape,
        dense=reshape_like(array_ops.range(count), dense),
    )
    met = conj(array_ops.gather(array_ops.reshape(dense, [-1]), sources))
    for_values, for_met = grad, grad
    if op.type.endswith("Mul"):
        for_values, for_met = grad * met, grad * conj(values)
    elif op.type.endswith("Div"):
        for_values, for_met = grad / met, -grad * conj(op.outputs[0]) / met
    return (
        None,
        for_values,
        None,
        reshape_like(math_ops.unsorted_segment_sum(for_met, sources, count), dense),
    )


@gradient("SparseSlice")
def _slice(op: Op, _: None, grad: Tensor, shape_grad: None) -> Any:
    indices, values, shape, start, size = op.inputs
    count = array_ops.size(values)
    numbers = array_ops.range(count)
    kept = raw_ops.SparseSlice(
        indices=indices, values=numbers, shape=shape, start=start, size=size
    )[1]
    return None, math_ops.unsorted_segment_sum(grad, kept, count), None, None, None


@gradient("SparseSoftmax")
def _softmax(op: Op, grad: Tensor) -> Any:
    y = op.outputs[0]
    rows = raw_ops.UniqueV2(x=op.inputs[0][:, :-1], axis=[0])[1]
    sums = math_ops.unsorted_segment_sum(grad * y, rows, array_ops.size(rows))
    return None, (grad - array_ops.gather(sums, rows)) * y, None


@gradient("SparseTensorDenseMatMul")
def _dense_matmul(op: Op, grad: Tensor) -> Any:
    indices, values, shape, b = op.inputs
    flips_a, flips_b = op.get_attr("adjoint_a"), op.get_attr("adjoint_b")

    def for_values() -> Tensor:
        rows, columns = indices[:, int(flips_a)], indices[:, int(not flips_a)]
        right = array_ops.transpose(b) if flips_b else conj(b)
        products = array_ops.gather(grad, rows) * array_ops.gather(right, columns)
        return math_ops.reduce_sum(conj(products) if flips_a else products, 1)

    def for_dense() -> Tensor:
        result = raw_ops.SparseTensorDenseMatMul(
            a_indices=indices, a_values=values, a_shape=shape, b=grad, adjoint_a=not flips_a
        )
        return array_ops.transpose(result, conjugate=True) if flips_b else result

    return None, for_values, None, for_dense


@gradient("SparseFillEmptyRows")
def _fill_empty_rows(op: Op, _: None, grad: Tensor, *others: None) -> Any:
    picked = array_ops.gather(grad, op.outputs[3])
    return None, picked, None, lambda: _sum_of_rest(grad, picked)


@gradient("SparseReorder")
def _reorder(op: Op, _: None, grad: Tensor) -> Any:
    indices, values, shape = op.inputs
    numbers = array_ops.range(array_ops.size(values))
    _, order = raw_ops.SparseReorder(input_indices=indices, input_values=numbers, input_shape=shape)
    return None, array_ops.gather(grad, array_ops.invert_permutation(order)), None


@gradient("SparseReduceSum")
def _reduce_sum(op: Op, grad: Tensor) -> Any:
    indices, _, shape, axes = op.inputs
    rank = array_ops.size(shape)
    matches = math_ops.equal(array_ops.range(rank), array_ops.reshape(axes % rank, [-1, 1]))
    is_kept = ~math_ops.reduce_any(matches, 0)
    grad = array_ops.reshape(grad, where(is_kept, shape, array_ops.ones([], dtypes.int64)))
    return None, array_ops.gather_nd(grad, where(is_kept, indices)), None, None


@gradient("RaggedTensorToTensor")
def _ragged_to_dense(op: Op, grad: Tensor) -> Any:
    shape, values, default, *partitions = op.inputs
    count = array_ops.size(values)
    origins = raw_ops.RaggedTensorToTensor(
        shape=shape,
        values=reshape_like(array_ops.range(count), values),
        default_value=-1,
        row_partition_tensors=partitions,
        **attrs(op, "row_partition_types"),
    )
    sums = raw_ops.UnsortedSegmentSum(data=grad, segment_ids=origins, num_segments=count)
    return [
        None,
        reshape_like(sums, values),
        lambda: sum_to(where(origins < 0, grad), array_ops.shape(default)),
        *[None] * len(partitions),
    ]
