"""State that runs wait on, until their time-out, Ctrl-C, or the end of their session."""

from __future__ import annotations

import collections
import contextlib
import threading
from collections.abc import Callable, Iterator

from tinytf import _native, errors
from tinytf._forking import notify_after_fork

# How long a wait lasts before `Awaited.on_long_wait` is told of it.
_LONG_SECONDS = 5.0

# The runs that wait for one thing, in the order of their coming.
Line = collections.deque[object]


class Awaited:
    """The base of queues and readers. Waiting holds neither the GIL nor a lock of the runtime."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.on_long_wait: Callable[[], None] = lambda: None
        self._is_abandoned = False
        self._changed = threading.Condition()
        self._lines: dict[str, Line] = collections.defaultdict(collections.deque)
        notify_after_fork(self)

    def _after_fork(self) -> None:
        self._changed = threading.Condition()
        self._lines.clear()

    def abandon(self) -> None:
        """Cancel every wait, now and later."""
        with self._changed:
            self._is_abandoned = True
            self._changed.notify_all()

    def _wait_until(self, is_ready: Callable[[], object]) -> None:
        """The caller holds `_changed`."""
        while not is_ready():
            if self._is_abandoned:
                raise errors.CancelledError(None, None, "The session was closed")
            seconds = _native.seconds_left()
            if seconds == 0:
                message = f"The run timed out waiting for '{self.name}'"
                raise errors.DeadlineExceededError(None, None, message)
            if not self._changed.wait(min(seconds or _LONG_SECONDS, _LONG_SECONDS)):
                self.on_long_wait()

    @contextlib.contextmanager
    def _turn(self, purpose: str, ticket: object) -> Iterator[None]:
        """A context that is entered after those who came earlier for the same `purpose` left."""
        line = self._lines[purpose]
        try:
            with self._changed:
                line.append(ticket)
                self._wait_until(lambda: line[0] is ticket)
            yield
        finally:
            with self._changed:
                if ticket in line:
                    line.remove(ticket)
                self._changed.notify_all()
