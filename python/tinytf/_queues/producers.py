"""Queues that a runner fills with the rows of tensors, epoch after epoch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import control_dependencies, executing_eagerly, name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops, parsing, random_ops
from tinytf._ops.arguments import Name
from tinytf._ops.shapes import required
from tinytf._queues.queues import FIFOQueue, QueueBase
from tinytf._queues.runners import QueueRunner, add_queue_runner
from tinytf._state.variables import Variable
from tinytf.summary._ops import scalar


def _local_variable(value: Any, name: str, **options: Any) -> Variable:
    return Variable(value, False, [GraphKeys.LOCAL_VARIABLES], name=name, **options)


def count_up_to(ref: Any, limit: int, name: Name = None) -> Tensor:
    """A variable's value before 1 is added to it. At `limit`, a run raises `OutOfRangeError`."""
    if ref.dtype._is_ref_dtype:
        return raw_ops.CountUpTo(ref=ref, limit=limit, name=name)
    return raw_ops.ResourceCountUpTo(resource=ref.handle, limit=limit, T=ref.dtype, name=name)


def match_filenames_once(pattern: Any, name: Name = None) -> Variable:
    """A local variable of the names of the files that match."""
    with name_scope(name, "matching_filenames", [pattern]) as scope:
        return _local_variable(parsing.matching_files(pattern), scope, validate_shape=False)


def limit_epochs(tensor: Any, num_epochs: int | None = None, name: Name = None) -> Any:
    """`tensor` for `num_epochs` runs, which a local variable counts; then `OutOfRangeError`."""
    if num_epochs is None:
        return tensor
    if num_epochs <= 0:
        raise ValueError(f"num_epochs must be positive, not {num_epochs}")
    with name_scope(name, "limit_epochs", [tensor]) as scope:
        epochs = _local_variable(constant(0, dtypes.int64), "epochs")
        with control_dependencies([count_up_to(epochs, num_epochs)]):
            return array_ops.identity(tensor, scope)


def refuse_eager() -> None:
    if executing_eagerly():
        raise RuntimeError("Input queues need a graph: with eager execution, use tf.data")


def summarize_fullness(name: str, queue: QueueBase, capacity: int, reserve: int = 0) -> None:
    """A summary of how full the queue is, above the elements that it must keep."""
    above = math_ops.to_float(math_ops.maximum(queue.size() - reserve, 0))
    scalar(name, above * (1.0 / (capacity - reserve)))


def input_producer(
    input_tensor: Any,
    element_shape: Any = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: Name = None,
    summary_name: Name = None,
    name: Name = None,
    cancel_op: Any = None,
) -> FIFOQueue:
    """A queue of the rows of `input_tensor`, in a new order for each epoch if they `shuffle`."""
    refuse_eager()
    with name_scope(name, "input_producer", [input_tensor]) as scope:
        rows = convert_to_tensor(input_tensor, name="input_tensor")
        shape = rows.shape[1:].merge_with(element_shape)
        if not shape.is_fully_defined():
            raise ValueError(f"The rows' shape must be known, not {shape}: give element_shape")
        rows = limit_epochs(random_ops.shuffle(rows, seed) if shuffle else rows, num_epochs)
        queue = FIFOQueue(capacity, [rows.dtype], [shape], shared_name=shared_name, name=scope)
        add_queue_runner(QueueRunner(queue, [queue.enqueue_many([rows])], cancel_op=cancel_op))
        if summary_name is not None:
            summarize_fullness(summary_name, queue, capacity)
        return queue


def string_input_producer(
    string_tensor: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: Name = None,
    name: Name = None,
    cancel_op: Any = None,
) -> FIFOQueue:
    """A queue of strings, such as the file names for a reader."""
    refuse_eager()
    complaint = "string_input_producer needs at least one string"
    if isinstance(string_tensor, (list, tuple)) and not string_tensor:
        raise ValueError(complaint)
    with name_scope(name, "input_producer", [string_tensor]) as scope:
        strings = convert_to_tensor(string_tensor, dtypes.string)
        strings = required(strings, array_ops.size(strings) > 0, complaint)
        options = num_epochs, shuffle, seed, capacity, shared_name, f"fraction_of_{capacity}_full"
        return input_producer(strings, [], *options, scope, cancel_op)


def range_input_producer(
    limit: Any,
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: Name = None,
    name: Name = None,
) -> FIFOQueue:
    """A queue of the integers from 0 to below `limit`."""
    with name_scope(name, "input_producer", [limit]) as scope:
        options = num_epochs, shuffle, seed, capacity, shared_name, f"fraction_of_{capacity}_full"
        return input_producer(array_ops.range(limit), [], *options, scope)


def slice_input_producer(
    tensor_list: Sequence[Any],
    num_epochs: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    capacity: int = 32,
    shared_name: Name = None,
    name: Name = None,
) -> list[Tensor]:
    """One row of each tensor, at an index that comes from a queue."""
    with name_scope(name, "input_producer", tensor_list):
        tensors = [*map(convert_to_tensor, tensor_list)]
        if not tensors:
            raise ValueError("slice_input_producer needs at least one tensor")
        count = array_ops.shape(tensors[0])[0]
        queue = range_input_producer(count, num_epochs, shuffle, seed, capacity, shared_name)
        index = queue.dequeue()
        return [array_ops.gather(tensor, index) for tensor in tensors]
