"""What a hook of a `MonitoredSession` is, and when a periodic one is due."""

from __future__ import annotations

import time
from typing import Any, NamedTuple


class SessionRunArgs(NamedTuple):
    """The arguments of a run, or what a hook adds to them."""

    fetches: Any
    feed_dict: Any = None
    options: Any = None


class SessionRunValues(NamedTuple):
    """The values of a hook's fetches, with the run's options and metadata."""

    results: Any
    options: Any
    run_metadata: Any


class SessionRunContext:
    """One run as hooks see it: the caller's arguments, and the session without hooks."""

    def __init__(self, original_args: SessionRunArgs, session: Any) -> None:
        self.original_args, self.session = original_args, session
        self.stop_requested = False

    def request_stop(self) -> None:
        """Make `should_stop` true after this run."""
        self.stop_requested = True


class SessionRunHook:
    """The base of hooks. Each method does nothing until it is overridden."""

    def begin(self) -> None:
        """Called before the graph becomes read-only."""

    def after_create_session(self, session: Any, coord: Any) -> None:
        """Called once the variables have their values."""

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        """What to add to the coming run, or None."""
        return None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        """Called after each run that did not fail."""

    def end(self, session: Any) -> None:
        """Called before the session closes, unless an error ends it."""


class SecondOrStepTimer:
    """Is due at the first step, and then every so many seconds or steps."""

    def __init__(self, every_secs: float | None = None, every_steps: int | None = None) -> None:
        if (every_secs is None) == (every_steps is None):
            raise ValueError("Give either a number of seconds or a number of steps")
        self._every_secs, self._every_steps = every_secs, every_steps
        self.reset()

    def reset(self) -> None:
        """Start again."""
        self._step: int | None = None
        self._time = 0.0

    def should_trigger_for_step(self, step: int) -> bool:
        """Whether the timer is due."""
        if self._step is None or self._step == step:
            return self._step is None
        if self._every_steps is not None:
            return step >= self._step + self._every_steps
        return time.monotonic() >= self._time + (self._every_secs or 0)

    def update_last_triggered_step(self, step: int) -> tuple[Any, Any]:
        """Note that it fired. Gives the seconds and steps since the last time, or two Nones."""
        now = time.monotonic()
        elapsed = (None, None) if self._step is None else (now - self._time, step - self._step)
        self._step, self._time = step, now
        return elapsed

    def last_triggered_step(self) -> int | None:
        """The step at which it last fired, or None."""
        return self._step
