"""A thread that repeats a task until its coordinator stops."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping, Sequence

from tinytf.train._coordinator import Coordinator


class LooperThread(threading.Thread):
    """Calls `target`, or `run_loop`, at once and then every so many seconds; if None, nonstop."""

    def __init__(
        self,
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Callable[..., object] | None = None,
        args: Sequence[object] | None = None,
        kwargs: Mapping[str, object] | None = None,
    ) -> None:
        if target is None and (args or kwargs):
            raise ValueError("args and kwargs need a target")
        super().__init__(daemon=True)
        self._coord, self._interval = coord, timer_interval_secs or 0
        self._task = target and (lambda: target(*(args or ()), **(kwargs or {})))
        coord.register_thread(self)

    @staticmethod
    def loop(
        coord: Coordinator,
        timer_interval_secs: float | None,
        target: Callable[..., object],
        args: Sequence[object] | None = None,
        kwargs: Mapping[str, object] | None = None,
    ) -> LooperThread:
        """Make such a thread, and start it."""
        thread = LooperThread(coord, timer_interval_secs, target, args, kwargs)
        thread.start()
        return thread

    def run(self) -> None:
        with self._coord.stop_on_exception():
            self.start_loop()
            due = time.monotonic()
            while not self._coord.wait_for_stop(due - time.monotonic()):
                due += self._interval
                self.run_loop()
            self.stop_loop()

    def start_loop(self) -> None:
        """Called before the first round."""

    def run_loop(self) -> None:
        """One round."""
        if self._task is not None:
            self._task()

    def stop_loop(self) -> None:
        """Called after the last round."""
