"""The threads that fill queues."""

from __future__ import annotations

import contextlib
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tinytf import _pickles, errors, protos
from tinytf._client.session import Session
from tinytf._core.defaults import get_default_session
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import (
    add_to_collection,
    executing_eagerly,
    get_default_graph,
    scope_prefix,
)
from tinytf._queues.host import store_of

# The threads that each runner has in each session.
_running: weakref.WeakKeyDictionary[Any, dict[QueueRunner, set[threading.Thread]]]
_running = weakref.WeakKeyDictionary()


def _need_graph() -> None:
    if executing_eagerly():
        raise RuntimeError("Queue runners need a graph: with eager execution, use tf.data")


@contextlib.contextmanager
def _unless_closed(session: Any) -> Iterator[None]:
    """Closing a session is a fair way to stop its runners."""
    try:
        yield
    except (RuntimeError, errors.CancelledError):
        if not getattr(session, "_closed", False):
            raise


class QueueRunner(_pickles.Stored):
    """Runs each of `enqueue_ops` over and over on a thread, and closes `queue` when all end."""

    def __init__(
        self,
        queue: Any = None,
        enqueue_ops: Sequence[Any] | None = None,
        close_op: Any = None,
        cancel_op: Any = None,
        queue_closed_exception_types: Iterable[type[errors.OpError]] | None = None,
        queue_runner_def: protos.QueueRunnerDef | None = None,
        import_scope: str | None = None,
    ) -> None:
        _need_graph()
        endings = queue_closed_exception_types
        if (stored := queue_runner_def) is not None:
            if queue or enqueue_ops:
                raise ValueError("Give queue_runner_def, or a queue and enqueue_ops, not both")
            names = stored.queue_name, stored.close_op_name, stored.cancel_op_name
            queue, close_op, cancel_op, *enqueue_ops = (
                get_default_graph().as_graph_element(scope_prefix(import_scope) + name)
                for name in (*names, *stored.enqueue_op_name)
            )
            codes = stored.queue_closed_exception_types
            endings = [*map(errors.exception_type_from_error_code, codes)]
        if queue is None or not enqueue_ops:
            raise ValueError("A QueueRunner needs a queue and enqueue_ops")
        self.queue, self.enqueue_ops = queue, enqueue_ops
        self.close_op = queue.close() if close_op is None else close_op
        self.cancel_op = queue.close(True) if cancel_op is None else cancel_op
        self.queue_closed_exception_types = tuple(endings or [errors.OutOfRangeError])
        # The failures of threads that had no coordinator to tell.
        self.exceptions_raised: list[Exception] = []

    @property
    def name(self) -> str:
        """The name of the queue."""
        return self.queue.name

    def _fill(self, session: Any, enqueue: Any, coord: Any, peers: set[threading.Thread]) -> None:
        try:
            with _unless_closed(session):
                self._enqueue_until_stopped(session, enqueue, coord, peers)
        except Exception as error:
            is_stopping = coord is not None and coord.should_stop()
            if isinstance(session, Session) and not is_stopping:
                store = store_of(session)
                store.failure = store.failure or error
            if coord is not None:
                coord.request_stop(error)
                return
            self.exceptions_raised.append(error)
            # Otherwise, whatever reads the queue would wait for ever.
            self._cancel(session)
            raise
        finally:
            peers.discard(threading.current_thread())

    def _enqueue_until_stopped(
        self, session: Any, enqueue: Any, coord: Any, peers: set[threading.Thread]
    ) -> None:
        try:
            while coord is None or not coord.should_stop():
                session.run(enqueue)
        except self.queue_closed_exception_types:
            peers.discard(threading.current_thread())
            if not peers:
                session.run(self.close_op)
        except errors.CancelledError:
            if coord is None or not coord.should_stop():
                raise

    def _cancel(self, session: Any, coord: Any = None) -> None:
        if coord is not None:
            coord.wait_for_stop()
        with _unless_closed(session):
            session.run(self.cancel_op)

    def create_threads(
        self, sess: Any, coord: Any = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        """A thread for each enqueue operation, and one that cancels them when `coord` stops.

        There are none if this runner's threads still run in `sess`.
        """
        peers = _running.setdefault(sess, {}).setdefault(self, set())
        if peers:
            return []
        if isinstance(sess, Session):
            store_of(sess).runners_started = True
        name = f"QueueRunnerThread-{self.name}"
        threads = [
            threading.Thread(None, self._fill, name, (sess, op, coord, peers), daemon=daemon)
            for op in self.enqueue_ops
        ]
        peers.update(threads)
        if coord is not None:
            threads.append(threading.Thread(None, self._cancel, name, (sess, coord), daemon=daemon))
        for thread in threads:
            if coord is not None:
                coord.register_thread(thread)
            if start:
                thread.start()
        return threads

    def to_proto(self, export_scope: str | None = None) -> protos.QueueRunnerDef | None:
        """The message for a meta graph; None if the queue is outside `export_scope`."""
        prefix, queue = scope_prefix(export_scope), getattr(self.queue, "queue_ref", self.queue)
        queue_name = getattr(queue, "op", queue).name
        if not queue_name.startswith(prefix):
            return None
        endings = self.queue_closed_exception_types
        return protos.QueueRunnerDef(
            queue_name=queue_name.removeprefix(prefix),
            enqueue_op_name=[op.name.removeprefix(prefix) for op in self.enqueue_ops],
            close_op_name=self.close_op.name.removeprefix(prefix),
            cancel_op_name=self.cancel_op.name.removeprefix(prefix),
            queue_closed_exception_types=map(errors.error_code_from_exception_type, endings),
        )

    @staticmethod
    def from_proto(
        queue_runner_def: protos.QueueRunnerDef, import_scope: str | None = None
    ) -> QueueRunner:
        """The runner of operations that were imported under `import_scope`."""
        return QueueRunner(queue_runner_def=queue_runner_def, import_scope=import_scope)


def add_queue_runner(qr: QueueRunner, collection: str = GraphKeys.QUEUE_RUNNERS) -> None:
    """Have `start_queue_runners` start `qr`."""
    add_to_collection(collection, qr)


def start_queue_runners(
    sess: Any = None,
    coord: Any = None,
    daemon: bool = True,
    start: bool = True,
    collection: str = GraphKeys.QUEUE_RUNNERS,
) -> list[threading.Thread]:
    """The threads of all the runners of the session's graph."""
    _need_graph()
    sess = get_default_session() if sess is None else sess
    if sess is None:
        raise ValueError("There is no default session: pass one as `sess`")
    if not isinstance(sess, Session):
        if not hasattr(sess, "should_stop"):
            raise TypeError(f"sess must be a tf.Session, not a {type(sess).__name__}")
        # A monitored session has started them.
        return []
    runners = sess.graph.get_collection(collection)
    return [thread for qr in runners for thread in qr.create_threads(sess, coord, daemon, start)]
