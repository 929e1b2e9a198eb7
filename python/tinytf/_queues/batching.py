"""Batches of tensors, which runners gather in a queue."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tinytf import dtypes, nest
from tinytf._core import raw_ops
from tinytf._core.composite import SparseTensor
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._flow.conditionals import cond
from tinytf._ops import array_ops, math_ops, sparse_ops
from tinytf._ops.arguments import Name
from tinytf._ops.control_flow import no_op
from tinytf._ops.packing import convert_to_tensor_or_sparse_tensor
from tinytf._queues.producers import refuse_eager, summarize_fullness
from tinytf._queues.queues import FIFOQueue, PaddingFIFOQueue, QueueBase, RandomShuffleQueue
from tinytf._queues.runners import QueueRunner, add_queue_runner
from tinytf.tensor_shape import TensorShape


def _leaves(tensors: Any) -> list[Any]:
    values = (
        [tensors[key] for key in sorted(tensors, key=str)]
        if isinstance(tensors, Mapping)
        else tensors
    )
    if not (leaves := [*map(convert_to_tensor_or_sparse_tensor, values)]):
        raise ValueError("A batch needs at least one tensor")
    return leaves


def _static_shapes(sources: list[list[Any]], is_many: bool) -> list[TensorShape]:
    """The shape of each component of an element. That of a sparse one's handle is a scalar."""
    shapes = [TensorShape([] if isinstance(leaf, SparseTensor) else None) for leaf in sources[0]]
    for leaves in sources:
        for at, leaf in enumerate(leaves):
            if isinstance(leaf, Tensor):
                shape = leaf.shape.with_rank_at_least(1)[1:] if is_many else leaf.shape
                shapes[at] = shapes[at].merge_with(shape)
    return shapes


def _enqueue(
    queue: QueueBase, leaves: list[Any], keep_input: Any, is_many: bool, map_name: str
) -> Any:
    def component(leaf: Any) -> Tensor:
        if not isinstance(leaf, SparseTensor):
            return leaf
        add = raw_ops.AddManySparseToTensorsMap if is_many else raw_ops.AddSparseToTensorsMap
        return add(
            sparse_indices=leaf.indices,
            sparse_values=leaf.values,
            sparse_shape=leaf.dense_shape,
            shared_name=map_name,
        )

    def enqueue() -> Any:
        return (queue.enqueue_many if is_many else queue.enqueue)([*map(component, leaves)])

    if keep_input is True:
        return enqueue()
    keep = convert_to_tensor(keep_input, dtypes.bool)
    if keep.shape.rank == 0:
        return cond(keep, enqueue, no_op)
    if keep.shape.rank != 1 or not is_many:
        raise ValueError("keep_input must be a scalar, or with enqueue_many a vector")
    leaves = [_kept_rows(leaf, keep) for leaf in leaves]
    return enqueue()


def _kept_rows(leaf: Any, keep: Tensor) -> Any:
    if not isinstance(leaf, SparseTensor):
        return array_ops.boolean_mask(leaf, keep)
    counts = math_ops.to_int64(keep)
    kept = sparse_ops.retain(leaf, array_ops.gather(keep, leaf.indices[:, 0]))
    rows = array_ops.gather(math_ops.cumsum(counts, exclusive=True), kept.indices[:, :1])
    shape = array_ops.concat([[math_ops.reduce_sum(counts)], leaf.dense_shape[1:]], 0)
    return SparseTensor(array_ops.concat([rows, kept.indices[:, 1:]], 1), kept.values, shape)


def _restored(like: Any, batched: Tensor, is_many: bool, map_name: str) -> Any:
    if not isinstance(like, SparseTensor):
        return batched
    indices, values, shape = raw_ops.TakeManySparseFromTensorsMap(
        sparse_handles=batched, dtype=like.dtype, shared_name=map_name
    )
    if (rank := like.shape.rank) is not None:
        shape.set_shape([rank + (not is_many)])
    return SparseTensor(indices, values, shape)


def _batch(
    default_name: str,
    *,
    batch_size: Any,
    capacity: int,
    enqueue_many: bool,
    shapes: Any,
    allow_smaller_final_batch: bool,
    shared_name: Name,
    name: Name,
    tensors: Any = None,
    tensors_list: Sequence[Any] | None = None,
    keep_input: Any = True,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    min_after_dequeue: int | None = None,
    seed: int | None = None,
) -> Any:
    refuse_eager()
    tensors_list = [tensors] if tensors_list is None else tensors_list
    if not tensors_list:
        raise ValueError("A batch needs at least one list of tensors")
    with name_scope(name, default_name, nest.flatten(tensors_list)) as scope:
        sources = [*map(_leaves, tensors_list)]
        model, first = tensors_list[0], sources[0]
        if len({tuple(leaf.dtype.base_dtype for leaf in leaves) for leaves in sources}) > 1:
            raise TypeError("Each list of tensors must have the same dtypes")
        types = [dtypes.int64 if isinstance(leaf, SparseTensor) else leaf.dtype for leaf in first]
        shapes = _static_shapes(sources, enqueue_many) if shapes is None else shapes
        queue: QueueBase
        if min_after_dequeue is None:
            kind = PaddingFIFOQueue if dynamic_pad else FIFOQueue
            queue = kind(capacity, types, shapes, shared_name=shared_name)
            summarize_fullness(f"fraction_of_{capacity}_full", queue, capacity)
        else:
            if min_after_dequeue >= capacity:
                raise ValueError(f"capacity={capacity} must be above min_after_dequeue")
            queue = RandomShuffleQueue(
                capacity, min_after_dequeue, types, shapes, None, seed, shared_name
            )
            title = f"fraction_over_{min_after_dequeue}_of_{capacity - min_after_dequeue}_full"
            summarize_fullness(title, queue, capacity, min_after_dequeue)
        enqueues = [_enqueue(queue, leaves, keep_input, enqueue_many, scope) for leaves in sources]
        add_queue_runner(QueueRunner(queue, enqueues * num_threads))
        dequeue = queue.dequeue_up_to if allow_smaller_final_batch else queue.dequeue_many
        pairs = zip(first, nest.flatten(dequeue(batch_size, scope)), strict=True)
        results = [_restored(*pair, enqueue_many, scope) for pair in pairs]
    if isinstance(model, Mapping):
        return dict(zip(sorted(model, key=str), results, strict=True))
    return results[0] if len(results) == 1 else results


def batch(
    tensors: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """A list or dict of tensors, each stacked from `batch_size` runs; or of their rows."""
    return _batch("batch", **locals())


def batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`batch`, with a thread for each of several lists of tensors."""
    return _batch("batch_join", **locals())


def shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`batch`, drawn at random from more than `min_after_dequeue` elements."""
    return _batch("shuffle_batch", **locals())


def shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`shuffle_batch`, with a thread for each of several lists of tensors."""
    return _batch("shuffle_batch_join", **locals())


def maybe_batch(
    tensors: Any,
    keep_input: Any,
    batch_size: Any,
    num_threads: int = 1,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`batch` of the elements for which `keep_input` is true."""
    return _batch("batch", **locals())


def maybe_batch_join(
    tensors_list: Sequence[Any],
    keep_input: Any,
    batch_size: Any,
    capacity: int = 32,
    enqueue_many: bool = False,
    shapes: Any = None,
    dynamic_pad: bool = False,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`batch_join` of the elements for which `keep_input` is true."""
    return _batch("batch_join", **locals())


def maybe_shuffle_batch(
    tensors: Any,
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    num_threads: int = 1,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`shuffle_batch` of the elements for which `keep_input` is true."""
    return _batch("shuffle_batch", **locals())


def maybe_shuffle_batch_join(
    tensors_list: Sequence[Any],
    batch_size: Any,
    capacity: int,
    min_after_dequeue: int,
    keep_input: Any,
    seed: int | None = None,
    enqueue_many: bool = False,
    shapes: Any = None,
    allow_smaller_final_batch: bool = False,
    shared_name: Name = None,
    name: Name = None,
) -> Any:
    """`shuffle_batch_join` of the elements for which `keep_input` is true."""
    return _batch("shuffle_batch_join", **locals())
