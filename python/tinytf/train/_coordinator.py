"""Stopping a group of threads together."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any

from tinytf import errors

_POLL_SECONDS = 0.1


class Coordinator:
    """Tells threads to stop, and hands the first error among them to `join`.

    An error of `clean_stop_exception_types`, by default `OutOfRangeError`, is a normal stop.
    """

    def __init__(self, clean_stop_exception_types: Iterable[type[Exception]] | None = None) -> None:
        given = clean_stop_exception_types
        self._clean_stops = (errors.OutOfRangeError,) if given is None else tuple(given)
        self._stopped, self._lock = threading.Event(), threading.Lock()
        self._error: BaseException | None = None
        self._threads: set[threading.Thread] = set()
        self.joined = False

    def request_stop(self, ex: Any = None) -> None:
        """Ask all threads to stop. `ex` is the reason: an exception, or `sys.exc_info()`."""
        error = ex[1] if isinstance(ex, tuple) else ex
        is_failure = error is not None and not isinstance(error, self._clean_stops)
        with self._lock:
            if is_failure and self.joined:
                raise error
            if is_failure and not self.should_stop():
                self._error = error
            self._stopped.set()

    def should_stop(self) -> bool:
        """Whether a stop was requested."""
        return self._stopped.is_set()

    def wait_for_stop(self, timeout: float | None = None) -> bool:
        """Wait for a request to stop, and say whether one came."""
        return self._stopped.wait(timeout)

    def clear_stop(self) -> None:
        """Forget the request to stop, and its error."""
        with self._lock:
            self._error, self.joined = None, False
            self._stopped.clear()

    @contextlib.contextmanager
    def stop_on_exception(self) -> Iterator[None]:
        """A context whose exception becomes a request to stop."""
        try:
            yield
        except BaseException as error:
            self.request_stop(error)

    def register_thread(self, thread: threading.Thread) -> None:
        """Have `join` wait for `thread` too."""
        with self._lock:
            self._threads.add(thread)

    def raise_requested_exception(self) -> None:
        """Raise the error that was given to `request_stop`, if any."""
        if self._error is not None:
            raise self._error

    def join(
        self,
        threads: Iterable[threading.Thread] | None = None,
        stop_grace_period_secs: float = 120,
        ignore_live_threads: bool = False,
    ) -> None:
        """Wait for the threads to end; after a request to stop, only for the grace period."""
        with self._lock:
            waiting, self._threads = [*self._threads, *(threads or ())], set()
        for thread in waiting:
            while thread.is_alive() and not self.should_stop():
                thread.join(_POLL_SECONDS)
        deadline = time.monotonic() + stop_grace_period_secs
        for thread in filter(threading.Thread.is_alive, waiting):
            thread.join(max(deadline - time.monotonic(), 0))
        self.joined = True
        self.raise_requested_exception()
        if (names := [t.name for t in waiting if t.is_alive()]) and not ignore_live_threads:
            raise RuntimeError(f"The threads {names} still run: have them check should_stop()")
