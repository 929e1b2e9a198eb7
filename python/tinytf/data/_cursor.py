"""A place in a stream of elements, which neither Ctrl-C nor a time-out turns into its end."""

from __future__ import annotations

import concurrent.futures
import contextvars
import threading
from collections.abc import Iterable

from tinytf import _native, errors
from tinytf._forking import notify_after_fork
from tinytf.data._elements import Element
from tinytf.data._streams import demand


class Cursor:
    """Gives each element once, to any number of threads."""

    def __init__(self, elements: Iterable[Element]) -> None:
        self._elements = iter(elements)
        self._lock = threading.Lock()
        # The element that a run gave up waiting for, and whether another waits for it now.
        self._overdue: concurrent.futures.Future[Element | None] | None = None
        self._is_wanted = threading.Event()
        # What cut an element short. The stages of a pipeline cannot go on from there.
        self._spoilt_by: str | None = None
        notify_after_fork(self)

    def _after_fork(self) -> None:
        if self._lock.locked() or self._overdue is not None:
            self._spoilt_by = "a fork"
        self._lock, self._is_wanted = threading.Lock(), threading.Event()

    def _compute(self) -> Element | None:
        try:
            return next(self._elements, None)
        except Exception:
            raise
        except BaseException as interruption:
            self._spoilt_by = type(interruption).__name__
            raise

    def _compute_aside(self) -> concurrent.futures.Future[Element | None]:
        """A daemon thread, since the pipeline may never come back."""
        future: concurrent.futures.Future[Element | None] = concurrent.futures.Future()

        def compute() -> None:
            demand.set(self._is_wanted.wait)
            try:
                future.set_result(self._compute())
            except BaseException as error:
                future.set_exception(error)

        context = contextvars.copy_context()
        threading.Thread(target=context.run, args=[compute], daemon=True).start()
        return future

    def _wait(self) -> Element | None:
        self._is_wanted.set()
        try:
            self._overdue = future = self._overdue or self._compute_aside()
            if not concurrent.futures.wait([future], _native.seconds_left()).done:
                raise _timed_out()
        finally:
            self._is_wanted.clear()
        self._overdue = None
        return future.result()

    def advance(self) -> Element | None:
        """The next element, or None at the end. After a time-out, the next call gets that one."""
        seconds, lock = _native.seconds_left(), self._lock
        if seconds is None:
            with lock:
                return self._advance(aside=self._overdue is not None)
        if not lock.acquire(timeout=min(seconds, threading.TIMEOUT_MAX)):
            raise _timed_out()
        try:
            return self._advance(aside=True)
        finally:
            lock.release()

    def _advance(self, aside: bool) -> Element | None:
        if self._spoilt_by is not None:
            raise errors.AbortedError(
                None,
                None,
                f"The iterator was interrupted by {self._spoilt_by} while it computed an element, "
                "and would skip some: run its initializer again, or make a new one",
            )
        return self._wait() if aside else self._compute()


def _timed_out() -> errors.OpError:
    return errors.DeadlineExceededError(None, None, "The run timed out waiting for its dataset")
