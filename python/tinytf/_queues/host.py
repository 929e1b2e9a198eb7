"""What the kernels of queues and readers ask of Python."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tinytf import _native, dtypes, errors, logging, protos
from tinytf._client.queue_room import extra_room
from tinytf._core.composite import SparseTensorValue
from tinytf._core.graph_keys import GraphKeys
from tinytf._queues import buffers, records
from tinytf._queues.waiting import Awaited
from tinytf._values.specs import SparseTensorSpec
from tinytf.data import _elements

if TYPE_CHECKING:
    from tinytf._client.session import Session

Arrays = Sequence[np.ndarray]


class Store:
    """The queues and readers of one session, or of eager execution."""

    def __init__(self, has_runners: Callable[[], object] = bool) -> None:
        self._found: dict[bytes, Any] = {}
        # By container and name, each with the description that made it.
        self._shared: dict[tuple[bytes, str], tuple[bytes, Awaited]] = {}
        self._is_closed, self._has_runners = False, has_runners
        self.sparse_tensors: dict[int, SparseTensorValue] = {}
        self.sparse_ids = itertools.count(1)
        self.runners_started = False
        # What first stopped a queue runner.
        self.failure: Exception | None = None

    def find(self, handle: np.ndarray, kind: type) -> Any:
        """The queue or reader that a handle describes."""
        description = handle.item()
        found = self._found.get(description)
        if found is None:
            found = self._found[description] = self._create(description)
        if not isinstance(found, kind):
            message = f"'{found.name}' is no {'reader' if kind is records.Reader else 'queue'}"
            raise errors.InvalidArgumentError(None, None, message)
        return found

    def _create(self, description: bytes) -> Awaited:
        node = protos.NodeDef.FromString(description)
        fresh = buffers.KINDS.get(node.op, records.Reader)(node)
        fresh.on_long_wait = self._explain_wait
        key = node.attr["container"].s, node.name
        first, shared = self._shared.setdefault(key, (description, fresh))
        if first != description:
            message = f"The shared_name '{node.name}' is taken by one with other settings"
            raise errors.InvalidArgumentError(None, None, message)
        if self._is_closed:
            shared.abandon()
        return shared

    def _explain_wait(self) -> None:
        if not self.runners_started and threading.active_count() == 1 and self._has_runners():
            self.runners_started = True
            logging.warning("A run waits for a queue: call tf.train.start_queue_runners first")

    def forget(self, name: str) -> None:
        """Free what has the given `shared_name`."""
        for key in [key for key in list(self._shared) if key[1] == name]:
            self._found.pop(self._shared.pop(key)[0], None)

    def close(self) -> None:
        """Cancel the runs that wait."""
        self._is_closed = True
        for _, shared in list(self._shared.values()):
            shared.abandon()


EAGER_STORE = Store()


def store_of(session: Session) -> Store:
    """The store of a session, made on first use."""
    if (store := session._host_state.get("queues")) is None:
        graph = session.graph
        fresh = Store(lambda: graph.get_collection(GraphKeys.QUEUE_RUNNERS))
        store = session._host_state.setdefault("queues", fresh)
        if session._closed:
            store.close()
    return store


def _queue_results(queue: buffers.FIFOQueue, op: str, arrays: Arrays) -> Arrays:
    if op.startswith("Enqueue"):
        queue.check(arrays, int(op == "EnqueueMany"))
        elements = [arrays] if op == "Enqueue" else [*_elements.unstack(arrays)]
        queue.put(elements, extra_room.get().get(queue.name, 0))
    elif op == "Dequeue":
        return queue.take(1)[0]
    elif op.startswith("Dequeue"):
        return queue.take_batch(_count(arrays[0]), op == "DequeueUpTo")
    elif op == "Close":
        queue.close(bool(arrays[0]))
    else:
        return [np.array(len(queue), np.int32) if op == "Size" else np.array(queue.is_closed)]
    return []


def _count(array: np.ndarray) -> int:
    if array.size != 1:
        raise errors.InvalidArgumentError(None, None, f"The count must be a scalar, not {array}")
    return array.item()


def _reader_results(store: Store, reader: records.Reader, op: str, arrays: Arrays) -> Arrays:
    if op == "Reset":
        reader.reset()
        return []
    if not op.startswith("Read"):
        count = reader.records_produced if op == "NumRecordsProduced" else reader.units_completed
        return [np.array(count, np.int64)]
    queue = store.find(arrays[0], buffers.FIFOQueue)
    if op == "Read":
        return [np.array(part, object) for part in reader.read(queue, 1)[0]]
    return [*np.array(reader.read(queue, _count(arrays[1])), object).reshape(-1, 2).T]


def _sparse_results(store: Store, op: str, arrays: Arrays) -> Arrays:
    """A sparse tensor passes through a queue as the id under which it is kept here."""
    try:
        if op.startswith("Take"):
            rows = [store.sparse_tensors.pop(id) for id in arrays[0].tolist()]
            return _elements.stack(SparseTensorSpec(), rows)
        whole, is_many = SparseTensorValue(*arrays), op.startswith("AddMany")
        parts = [row for (row,) in _elements.unstack([whole])] if is_many else [whole]
    except (IndexError, KeyError, TypeError, ValueError) as error:
        message = f"The sparse tensors or their handles are malformed: {error!r}"
        raise errors.InvalidArgumentError(None, None, message) from None
    kept = {next(store.sparse_ids): part for part in parts}
    store.sparse_tensors.update(kept)
    return [np.array([*kept], np.int64).reshape([-1] * is_many)]


def serve(token: str, arrays: Arrays, session: Session | None = None) -> list[_native.Value]:
    """The outputs of the op that `token` names."""
    store = EAGER_STORE if session is None else store_of(session)
    op = token.removeprefix("queue:")
    try:
        if op.startswith("Queue"):
            queue = store.find(arrays[0], buffers.FIFOQueue)
            results = _queue_results(queue, op.removeprefix("Queue"), arrays[1:])
        elif op.startswith("Reader"):
            reader = store.find(arrays[0], records.Reader)
            results = _reader_results(store, reader, op.removeprefix("Reader"), arrays[1:])
        else:
            results = _sparse_results(store, op, arrays)
    except errors.OutOfRangeError as error:
        if store.failure is None:
            raise
        message = f"{error.message}. A queue runner has failed: {store.failure}"
        raise errors.OutOfRangeError(None, None, message) from store.failure
    return [
        _native.Value(array, dtypes.as_dtype(array.dtype).as_datatype_enum) for array in results
    ]
