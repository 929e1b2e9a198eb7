"""Ops that pick or place elements by index."""

from __future__ import annotations

from typing import Any

from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, int32, known_ints, reshape_like, trailing_ones, where
from tinytf._gradients.registry import gradient, no_gradient
from tinytf._gradients.values import or_zeros, value_shape
from tinytf._ops import array_ops, math_ops

no_gradient(
    "Assign AssignAdd AssignSub ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterNdAdd "
    "ScatterNdSub ScatterNdUpdate LookupTableFind LookupTableFindV2"
)


def _rows(grad: Tensor, indices: Tensor, shape: Tensor) -> IndexedSlices:
    if indices.shape.rank != 1:
        count = array_ops.expand_dims(array_ops.size(indices), 0)
        grad = array_ops.reshape(grad, array_ops.concat([count, shape[1:]], 0))
        indices = array_ops.reshape(indices, count)
    return IndexedSlices(grad, indices, shape)


def _scatter_along(
    grad: Tensor, indices: Tensor, shape: Tensor, axis: Any, batch_dims: Any
) -> Tensor:
    """The gradient of a gather along `axis`, whose first `batch_dims` axes `indices` shares."""

    def count(sizes: Tensor) -> Tensor:
        return math_ops.reduce_prod(sizes, 0)

    batch, outer = count(shape[:batch_dims]), count(shape[batch_dims:axis])
    picks, size = count(array_ops.shape(indices)[batch_dims:]), shape[axis]
    lines = array_ops.reshape(array_ops.range(batch * outer) * size, [batch, outer, 1])
    rows = lines + array_ops.reshape(int32(indices), [batch, 1, picks])
    slices = array_ops.reshape(grad, [batch, outer, picks, count(shape[axis + 1 :])])
    sums = raw_ops.UnsortedSegmentSum(
        data=slices, segment_ids=rows, num_segments=batch * outer * size
    )
    return array_ops.reshape(sums, shape)


@gradient("Gather", "GatherV2", "ResourceGather")
def _gather(op: Op, grad: Tensor) -> Any:
    params, indices, *rest = op.inputs
    shape, unused = value_shape(params), [None] * (1 + len(rest))
    batch_dims = 0 if op.type == "Gather" else op.get_attr("batch_dims")
    known = known_ints(rest[0]) if rest else [0]
    if known == [0] and batch_dims == 0:
        return [_rows(grad, indices, shape), *unused]
    if batch_dims < 0:
        batch_dims += array_ops.rank(indices)
    # An axis of 0 stands for the first after the batch.
    axis = math_ops.maximum(int32(rest[0]) % array_ops.size(shape) if rest else 0, batch_dims)
    return [_scatter_along(grad, indices, shape, axis, batch_dims), *unused]


@gradient("GatherNd", "ResourceGatherNd")
def _gather_nd(op: Op, grad: Tensor) -> Any:
    params, indices = op.inputs
    shape, sizes = value_shape(params), indices._sizes()
    if sizes is not None and sizes[1:] == [1]:
        return IndexedSlices(grad, array_ops.squeeze(indices, 1), shape), None
    return array_ops.scatter_nd(indices, grad, math_ops.cast(shape, indices.dtype)), None


@gradient("ScatterNd")
def _scatter_nd(op: Op, grad: Tensor) -> Any:
    return None, array_ops.gather_nd(grad, op.inputs[0]), None


@gradient("TensorScatterAdd", "TensorScatterSub")
def _tensor_scatter_add(op: Op, grad: Tensor) -> Any:
    picked = array_ops.gather_nd(grad, op.inputs[1])
    return grad, None, picked if op.type == "TensorScatterAdd" else -picked


@gradient("TensorScatterUpdate")
def _tensor_scatter_update(op: Op, grad: Tensor) -> Any:
    _, indices, updates = op.inputs
    rest = array_ops.tensor_scatter_nd_update(grad, indices, array_ops.zeros_like(updates))
    return rest, None, array_ops.gather_nd(grad, indices)


@gradient("TensorScatterMax", "TensorScatterMin")
def _tensor_scatter_extreme(op: Op, grad: Tensor) -> Any:
    (tensor, indices, updates), result = op.inputs, op.outputs[0]
    kept = math_ops.cast(math_ops.equal(tensor, result), grad.dtype)
    taken = math_ops.cast(math_ops.equal(updates, array_ops.gather_nd(result, indices)), grad.dtype)
    share = grad / array_ops.tensor_scatter_nd_add(kept, indices, taken)
    return kept * share, None, taken * array_ops.gather_nd(share, indices)


@gradient("DynamicPartition")
def _dynamic_partition(op: Op, *grads: Any) -> Any:
    data, partitions = op.inputs
    positions = reshape_like(array_ops.range(array_ops.size(partitions)), partitions)
    origins = array_ops.dynamic_partition(positions, partitions, len(grads))
    return reshape_like(array_ops.dynamic_stitch(origins, or_zeros(grads, op.outputs)), data), None


@gradient("DynamicStitch", "ParallelDynamicStitch")
def _dynamic_stitch(op: Op, grad: Tensor) -> Any:
    indices = op.inputs[: len(op.inputs) // 2]
    # Of several rows for one index, only the last reaches the result.
    numbers = []
    start: Any = 0
    for part in indices:
        end = start + array_ops.size(part)
        numbers.append(reshape_like(array_ops.range(start, end), part))
        start = end
    winners = array_ops.dynamic_stitch(indices, numbers)

    def for_part(part: Tensor, own: Tensor) -> Tensor:
        rows = array_ops.gather(grad, part)
        return where(
            trailing_ones(math_ops.equal(array_ops.gather(winners, part), own), rows), rows
        )

    return [*[None] * len(indices), *map(for_part, indices, numbers)]


@gradient("TopKV2")
def _top_k(op: Op, grad: Tensor, _: None) -> Any:
    x = op.inputs[0]
    last = array_ops.rank(x) - 1
    return _scatter_along(grad, op.outputs[1], array_ops.shape(x), last, last), None


@gradient("NthElement")
def _nth_element(op: Op, grad: Tensor) -> Any:
    is_chosen = math_ops.equal(op.inputs[0], array_ops.expand_dims(op.outputs[0], -1))
    chosen = math_ops.cast(is_chosen, grad.dtype)
    return chosen * array_ops.expand_dims(grad / math_ops.reduce_sum(chosen, -1), -1), None
