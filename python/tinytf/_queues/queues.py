"""Queues, as a program builds them."""

from __future__ import annotations

import itertools
import weakref
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from tinytf import _pickles, dtypes as _dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.operation import Operation
from tinytf._core.scopes import executing_eagerly, init_scope, name_scope
from tinytf._core.tensor import Tensor
from tinytf._flow.conditionals import switch_case
from tinytf._ops.arguments import Name
from tinytf._ops.random_ops import get_seed
from tinytf._queues.host import EAGER_STORE
from tinytf.tensor_shape import TensorShape, as_shape

_eager_ids = itertools.count()


def new_handle(owner: object, op_type: str, shared_name: Name = None, **attrs: Any) -> Tensor:
    """The handle of a new queue or reader. Eagerly, an unshared one lives as long as `owner`."""
    with init_scope():
        if executing_eagerly() and not shared_name:
            shared_name = f"{attrs['name'] or op_type}:{next(_eager_ids)}"
            weakref.finalize(owner, EAGER_STORE.forget, shared_name)
        return getattr(raw_ops, op_type)(shared_name=shared_name, **attrs)


def op_for(handle: Tensor, op_type: str) -> Any:
    """The version of an op that takes this kind of handle."""
    return getattr(raw_ops, op_type + "V2" * (handle.dtype is _dtypes.resource))


def _listed(items: Any) -> list[Any]:
    return list(items) if isinstance(items, (list, tuple)) else [items]


def _shapes(shapes: Any, is_partial: bool = False) -> list[TensorShape] | None:
    """A shape for each component, from a list of them or the only one."""
    if shapes is None:
        return None
    is_single = isinstance(shapes, TensorShape) or not any(
        isinstance(item, (list, tuple, TensorShape)) for item in shapes
    )
    listed = [*map(as_shape, [shapes] if is_single else shapes)]
    if not all(s.rank is not None if is_partial else s.is_fully_defined() for s in listed):
        raise ValueError(f"All {'ranks' if is_partial else 'shapes'} must be known: {listed}")
    return listed


class QueueBase(_pickles.Stored):
    """Elements that wait between runs. Each is a list of tensors, or with `names` a dict."""

    def __init__(
        self,
        dtypes: Sequence[Any] | None,
        shapes: Sequence[Any] | None,
        names: Sequence[str] | None,
        queue_ref: Tensor,
    ) -> None:
        self.dtypes = [_dtypes.as_dtype(dtype).base_dtype for dtype in dtypes or ()]
        self.shapes = [*map(as_shape, [None] * len(self.dtypes) if shapes is None else shapes)]
        self.names = None if names is None else _listed(names)
        if len({len(self.dtypes), len(self.shapes), len(self.names or self.dtypes)}) > 1:
            raise ValueError("A queue needs as many shapes and names as dtypes")
        self.queue_ref = queue_ref
        self.name = queue_ref.op.name.rpartition("/")[2]

    def _create(self, op_type: str, dtypes: Any, shapes: Any, names: Any, **attrs: Any) -> None:
        dtypes = _listed(dtypes)
        handle = new_handle(self, op_type, component_types=dtypes, shapes=shapes or [], **attrs)
        if op_type == "PriorityQueueV2":
            dtypes, shapes = [_dtypes.int64, *dtypes], shapes and [[], *shapes]
        QueueBase.__init__(self, dtypes, shapes, names, handle)

    @staticmethod
    def from_list(index: Any, queues: Sequence[QueueBase]) -> QueueBase:
        """A queue that stands for `queues[index]`."""
        if not queues or not all(isinstance(queue, QueueBase) for queue in queues):
            raise TypeError("queues must be a list of at least one queue")
        first, shapes = queues[0], queues[0].shapes
        for queue in queues:
            if (queue.dtypes, queue.names) != (first.dtypes, first.names):
                raise TypeError("The queues must have the same dtypes and names")
            shapes = [*map(TensorShape.most_specific_compatible_shape, shapes, queue.shapes)]
        # Gathering refuses an index that is out of range.
        index = raw_ops.GatherV2(params=[*range(len(queues))], indices=index, axis=0)
        handles = [lambda queue=queue: queue.queue_ref for queue in queues]
        return QueueBase(first.dtypes, shapes, first.names, switch_case(index, handles))

    def _call(self, op_type: str, name: Name, default_name: str, **arguments: Any) -> Any:
        op = op_for(self.queue_ref, op_type)
        return op(handle=self.queue_ref, name=name or f"{self.name}_{default_name}", **arguments)

    def _components(self, vals: Any, batch: list[None]) -> list[Tensor]:
        if isinstance(vals, Mapping) != bool(self.names):
            raise ValueError("A queue with names takes dicts, and one without them takes lists")
        if self.names and sorted(vals) != sorted(self.names):
            raise ValueError(f"The queue takes the keys {self.names}, not {list(vals)}")
        values = [vals[name] for name in self.names] if self.names else _listed(vals)
        if len(values) != len(self.dtypes):
            raise ValueError(f"The queue takes {len(self.dtypes)} components, not {len(values)}")
        with name_scope(None, f"{self.name}_components", [self.queue_ref]):
            tensors = [*map(convert_to_tensor, values, self.dtypes)]
        outer = TensorShape(batch)
        for tensor, shape in zip(tensors, self.shapes, strict=True):
            outer = tensor.shape.merge_with(outer.concatenate(shape))[: len(batch)]
            outer = outer.with_rank(len(batch))
        return tensors

    def _element(self, tensors: list[Tensor], batch: list[int | None]) -> Any:
        for tensor, shape in zip(tensors, self.shapes, strict=True):
            tensor.set_shape(TensorShape(batch).concatenate(shape))
        if self.names:
            return dict(zip(self.names, tensors, strict=True))
        return tensors[0] if len(tensors) == 1 else tensors

    def enqueue(self, vals: Any, name: Name = None) -> Operation:
        """An operation that adds one element, and waits while the queue is full."""
        return self._call("QueueEnqueue", name, "enqueue", components=self._components(vals, []))

    def enqueue_many(self, vals: Any, name: Name = None) -> Operation:
        """An operation that adds an element for each index of the first axis."""
        components = self._components(vals, [None])
        return self._call("QueueEnqueueMany", name, "EnqueueMany", components=components)

    def dequeue(self, name: Name = None) -> Any:
        """The next element. A run waits for one, or raises `OutOfRangeError` if none can come."""
        tensors = self._call("QueueDequeue", name, "Dequeue", component_types=self.dtypes)
        return self._element(tensors, [])

    def dequeue_many(self, n: Any, name: Name = None) -> Any:
        """The next `n` elements, stacked."""
        options = {"n": n, "component_types": self.dtypes}
        tensors = self._call("QueueDequeueMany", name, "DequeueMany", **options)
        return self._element(tensors, [n if isinstance(n, int) else None])

    def dequeue_up_to(self, n: Any, name: Name = None) -> Any:
        """Like `dequeue_many`, but a closed queue gives the fewer that are left."""
        options = {"n": n, "component_types": self.dtypes}
        return self._element(self._call("QueueDequeueUpTo", name, "DequeueUpTo", **options), [None])

    def close(self, cancel_pending_enqueues: bool = False, name: Name = None) -> Operation:
        """An operation after which new elements are refused, with `CancelledError`."""
        return self._call(
            "QueueClose", name, "Close", cancel_pending_enqueues=cancel_pending_enqueues
        )

    def is_closed(self, name: Name = None) -> Tensor:
        """Whether the queue is closed."""
        return self._call("QueueIsClosed", name, "Is_Closed")

    def size(self, name: Name = None) -> Tensor:
        """The number of elements."""
        return self._call("QueueSize", name, "Size")


class FIFOQueue(QueueBase):
    """Gives elements in the order in which they came."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: Name = None,
        name: Name = "fifo_queue",
    ) -> None:
        attrs = {"capacity": capacity, "shared_name": shared_name, "name": name}
        self._create("FIFOQueueV2", dtypes, _shapes(shapes), names, **attrs)


class PaddingFIFOQueue(QueueBase):
    """A `FIFOQueue` whose batches are padded with zeros where `shapes` has None."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any,
        names: Any = None,
        shared_name: Name = None,
        name: Name = "padding_fifo_queue",
    ) -> None:
        attrs = {"capacity": capacity, "shared_name": shared_name, "name": name}
        self._create("PaddingFIFOQueueV2", dtypes, _shapes(shapes, True), names, **attrs)


class PriorityQueue(QueueBase):
    """Gives the element of the lowest priority, which is an int64 before the other components."""

    def __init__(
        self,
        capacity: int,
        types: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: Name = None,
        name: Name = "priority_queue",
    ) -> None:
        attrs = {"capacity": capacity, "shared_name": shared_name, "name": name}
        self._create("PriorityQueueV2", types, _shapes(shapes), names, **attrs)


class RandomShuffleQueue(QueueBase):
    """Gives elements at random, and keeps `min_after_dequeue` of them until it is closed."""

    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: Name = None,
        name: Name = "random_shuffle_queue",
    ) -> None:
        first, second = get_seed(seed)
        if shared_name and seed is None and first is not None:
            # Nodes that share a queue must agree on its seeds.
            second = zlib.crc32(shared_name.encode())
        attrs = {"capacity": capacity, "shared_name": shared_name, "name": name}
        attrs |= {"min_after_dequeue": min_after_dequeue, "seed": first, "seed2": second}
        self._create("RandomShuffleQueueV2", dtypes, _shapes(shapes), names, **attrs)
