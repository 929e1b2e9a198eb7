"""Keeping Ctrl-C out of updates that belong together."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold a Ctrl-C back until the block ends. A second one gets through, in case it hangs."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    presses: list[FrameType | None] = []

    def hold(number: int, frame: FrameType | None) -> None:
        presses.append(frame)
        if len(presses) > 1:
            handler(number, frame)

    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if len(presses) == 1:
            handler(signal.SIGINT, presses[0])
