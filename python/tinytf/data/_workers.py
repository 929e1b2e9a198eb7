"""Threads that compute a stream's elements ahead of its reader, and keep their order."""

from __future__ import annotations

import collections
import functools
import os
import queue
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Generic, TypeVar

from tinytf import errors
from tinytf.data._streams import demand

T = TypeVar("T")
U = TypeVar("U")

# A quicker call costs less than handing it to a thread.
_QUICK_SECONDS = 1e-4
_QUICK_CALLS = 8


def _settle(future: Future[T], task: Callable[[], T], caught: type[BaseException]) -> Future[T]:
    try:
        future.set_result(task())
    except caught as error:
        future.set_exception(error)
    return future


def _now(task: Callable[[], T]) -> Future[T]:
    return _settle(Future(), task, Exception)


def _work(
    tasks: queue.SimpleQueue[Callable[[], object] | None], is_dropped: threading.Event
) -> None:
    def stop_if_dropped() -> None:
        if is_dropped.is_set():
            raise errors.CancelledError(None, None, "The iterator is gone")

    demand.set(stop_if_dropped)
    while (task := tasks.get()) is not None and not is_dropped.is_set():
        task()
        del task
    tasks.put(None)


def _dismiss(
    tasks: queue.SimpleQueue[Callable[[], object] | None], is_dropped: threading.Event
) -> None:
    is_dropped.set()
    tasks.put(None)


class Workers:
    """Daemon threads, since a pipeline may never come back. They end when this is dropped."""

    def __init__(self, count: int) -> None:
        self._count, self._process = count, 0

    def submit(self, task: Callable[[], T]) -> Future[T]:
        if self._process != os.getpid():
            self._process, self._started, self._is_dropped = os.getpid(), 0, threading.Event()
            self._tasks: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
            weakref.finalize(self, _dismiss, self._tasks, self._is_dropped)
        if self._started < self._count:
            self._started += 1
            threading.Thread(
                target=_work, args=[self._tasks, self._is_dropped], daemon=True
            ).start()
        future: Future[T] = Future()
        self._tasks.put(functools.partial(_settle, future, task, BaseException))
        return future


class _Ahead(Iterator[T], Generic[T]):
    """The results of the futures that `start` gives, of which `size` are under way."""

    def __init__(self, start: Callable[[], Future[T]], size: int) -> None:
        self._start, self._size = start, size
        self._pending: collections.deque[tuple[int, Future[T]]] = collections.deque()

    def fill(self) -> _Ahead[T]:
        while len(self._pending) < self._size:
            self._pending.append((os.getpid(), self._start()))
        return self

    def __next__(self) -> T:
        self.fill()
        if not self._pending:
            raise StopIteration
        process, future = self._pending[0]
        if process != os.getpid() and not future.done():
            raise errors.AbortedError(
                None, None, "The process was forked while its iterator worked ahead: make a new one"
            )
        if isinstance(future.exception(), StopIteration):
            self._size = 0
            self._pending.clear()
            raise StopIteration
        self._pending.popleft()
        self.fill()
        return future.result()


def prefetched(elements: Iterable[T], size: int, workers: Workers) -> Iterator[T]:
    """Several workers may serve only a `size` of 1, since a stream has one reader at a time."""
    task = functools.partial(next, iter(elements))
    return _Ahead(functools.partial(workers.submit, task), size).fill()


def mapped(
    function: Callable[[T], U], elements: Iterable[T], threads: int, adapts: bool
) -> Iterator[U]:
    """`map` on `threads` threads. If it `adapts`, quick calls run on the reader's thread."""
    source, workers, quick_calls = iter(elements), Workers(threads), 0

    def call(element: T) -> U:
        nonlocal quick_calls
        began = time.perf_counter()
        result = function(element)
        quick_calls = quick_calls + 1 if time.perf_counter() - began < _QUICK_SECONDS else 0
        return result

    def start() -> Future[U]:
        taken = _now(functools.partial(next, source))
        if taken.exception() is not None:
            return taken
        submit = _now if adapts and quick_calls >= _QUICK_CALLS else workers.submit
        return submit(functools.partial(call, taken.result()))

    return _Ahead(start, threads)
