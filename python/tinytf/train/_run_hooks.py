"""Hooks that stop, feed or log a run."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tinytf import logging
from tinytf._core.scopes import get_default_graph
from tinytf.train._global_step import get_global_step
from tinytf.train._hooks import SecondOrStepTimer, SessionRunArgs, SessionRunHook


class StepHook(SessionRunHook):
    """A hook that needs the global step."""

    def begin(self) -> None:
        self._step_tensor = get_global_step()
        if self._step_tensor is None:
            raise RuntimeError(
                f"{type(self).__name__} needs a global step: call train.get_or_create_global_step"
            )

    def _step(self, session: Any) -> int:
        return int(session.run(self._step_tensor))


class StopAtStepHook(StepHook):
    """Stops after `num_steps` more global steps, or at `last_step`."""

    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        if (num_steps is None) == (last_step is None):
            raise ValueError("Give either num_steps or last_step")
        self._num_steps, self._last_step = num_steps, last_step or 0

    def after_create_session(self, session: Any, coord: Any) -> None:
        if self._num_steps is not None:
            self._last_step = self._step(session) + self._num_steps

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if self._step(run_context.session) >= self._last_step:
            run_context.request_stop()


class LoggingTensorHook(SessionRunHook):
    """Logs tensors, given in a list or by label, every so many runs or seconds, or at the end."""

    def __init__(
        self,
        tensors: Any,
        every_n_iter: int | None = None,
        every_n_secs: float | None = None,
        at_end: bool = False,
        formatter: Callable[[dict[Any, Any]], str] | None = None,
    ) -> None:
        if every_n_iter is not None and every_n_iter <= 0:
            raise ValueError(f"every_n_iter must be positive, not {every_n_iter}")
        is_periodic = not (at_end and every_n_iter is None and every_n_secs is None)
        self._timer = SecondOrStepTimer(every_n_secs, every_n_iter) if is_periodic else None
        self._given = tensors if isinstance(tensors, Mapping) else {item: item for item in tensors}
        self._at_end, self._formatter = at_end, formatter

    def begin(self) -> None:
        self._runs = 0
        if self._timer is not None:
            self._timer.reset()
        self._tensors = {
            label: get_default_graph().as_graph_element(
                f"{item}:0" if isinstance(item, str) and ":" not in item else item
            )
            for label, item in self._given.items()
        }

    def _log(self, values: dict[Any, Any]) -> None:
        with np.printoptions(suppress=True):
            plain = ", ".join(f"{label} = {value!s}" for label, value in values.items())
            logging.info("%s", self._formatter(values) if self._formatter else plain)

    def before_run(self, run_context: Any) -> SessionRunArgs | None:
        if self._timer is None or not self._timer.should_trigger_for_step(self._runs):
            return None
        self._timer.update_last_triggered_step(self._runs)
        return SessionRunArgs(self._tensors)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        self._runs += 1
        if run_values.results is not None:
            self._log(run_values.results)

    def end(self, session: Any) -> None:
        if self._at_end:
            self._log(session.run(self._tensors))


class NanLossDuringTrainingError(RuntimeError):
    """The loss that a `NanTensorHook` watches is NaN."""


class NanTensorHook(SessionRunHook):
    """When the loss is NaN, raises an error, or without `fail_on_nan_loss` asks to stop."""

    def __init__(self, loss_tensor: Any, fail_on_nan_loss: bool = True) -> None:
        self._loss, self._fails = loss_tensor, fail_on_nan_loss

    def before_run(self, run_context: Any) -> SessionRunArgs:
        return SessionRunArgs(self._loss)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if np.isnan(run_values.results).any():
            message = f"The loss '{self._loss.name}' is NaN: try a lower learning rate"
            if self._fails:
                raise NanLossDuringTrainingError(message)
            logging.warning(message)
            run_context.request_stop()


class FeedFnHook(SessionRunHook):
    """Adds the feeds that `feed_fn()` gives to each run."""

    def __init__(self, feed_fn: Callable[[], Any]) -> None:
        self.feed_fn = feed_fn

    def before_run(self, run_context: Any) -> SessionRunArgs:
        return SessionRunArgs(None, self.feed_fn())


class FinalOpsHook(SessionRunHook):
    """Runs `final_ops` at the end, and keeps their results in `final_ops_values`."""

    def __init__(self, final_ops: Any, final_ops_feed_dict: Any = None) -> None:
        self._ops, self._feeds = final_ops, final_ops_feed_dict
        self.final_ops_values: Any = None

    def end(self, session: Any) -> None:
        if self._ops is not None:
            self.final_ops_values = session.run(self._ops, self._feeds)
