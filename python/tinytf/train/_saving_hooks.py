"""Hooks that write checkpoints and summaries."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from tinytf import logging, nest, protos
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import get_collection
from tinytf._saving.message_files import write_graph
from tinytf.summary._writer import FileWriterCache
from tinytf.train._hooks import SecondOrStepTimer, SessionRunArgs
from tinytf.train._run_hooks import StepHook


class CheckpointSaverListener:
    """Is told of what a `CheckpointSaverHook` does."""

    def begin(self) -> None:
        """Called before the graph becomes read-only."""

    def before_save(self, session: Any, global_step_value: int) -> None:
        """Called before each save."""

    def after_save(self, session: Any, global_step_value: int) -> bool | None:
        """Called after each save. True asks to stop."""
        return None

    def end(self, session: Any, global_step_value: int) -> None:
        """Called before the session closes."""


class CheckpointSaverHook(StepHook):
    """Saves at the start, every so many seconds or steps, and at the end."""

    def __init__(
        self,
        checkpoint_dir: Any,
        save_secs: float | None = None,
        save_steps: int | None = None,
        saver: Any = None,
        checkpoint_basename: str = "model.ckpt",
        scaffold: Any = None,
        listeners: Iterable[CheckpointSaverListener] | None = None,
        save_graph_def: bool = True,
    ) -> None:
        if saver is not None and scaffold is not None:
            raise ValueError("Give a saver or a scaffold, not both")
        self._folder = os.fsdecode(checkpoint_dir)
        self._prefix = os.path.join(self._folder, checkpoint_basename)
        self._timer = SecondOrStepTimer(save_secs, save_steps)
        self._saver, self._scaffold = saver, scaffold
        self._listeners, self._saves_graph = list(listeners or ()), save_graph_def

    def begin(self) -> None:
        super().begin()
        for listener in self._listeners:
            listener.begin()

    def after_create_session(self, session: Any, coord: Any) -> None:
        if self._saver is None:
            savers = [self._scaffold.saver] if self._scaffold else get_collection(GraphKeys.SAVERS)
            if len(savers) != 1:
                raise RuntimeError(f"The graph has {len(savers)} savers: pass saver=")
            self._saver = savers[0]
        if self._saves_graph:
            write_graph(session.graph.as_graph_def(add_shapes=True), self._folder, "graph.pbtxt")
        FileWriterCache.get(self._folder).add_graph(session.graph)
        self._save(session, self._step(session))

    def _save(self, session: Any, step: int) -> bool:
        """Whether a listener asks to stop."""
        self._timer.update_last_triggered_step(step)
        for listener in self._listeners:
            listener.before_save(session, step)
        logging.info("Saving step %d to %s", step, self._prefix)
        self._saver.save(session, self._prefix, step, write_meta_graph=self._saves_graph)
        return any([listener.after_save(session, step) for listener in self._listeners])

    def after_run(self, run_context: Any, run_values: Any) -> None:
        step = self._step(run_context.session)
        if self._timer.should_trigger_for_step(step) and self._save(run_context.session, step):
            run_context.request_stop()

    def end(self, session: Any) -> None:
        step = self._step(session)
        if step != self._timer.last_triggered_step():
            self._save(session, step)
        for listener in self._listeners:
            listener.end(session, step)


class _WritingHook(StepHook):
    def __init__(self, timer: SecondOrStepTimer, output_dir: Any, summary_writer: Any) -> None:
        self._timer, self._folder, self._writer = timer, output_dir, summary_writer

    def begin(self) -> None:
        super().begin()
        if self._writer is None and self._folder:
            self._writer = FileWriterCache.get(self._folder)


class SummarySaverHook(_WritingHook):
    """Writes `summary_op`, or that of `scaffold`, every so many steps or seconds."""

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: Any = None,
        summary_writer: Any = None,
        scaffold: Any = None,
        summary_op: Any = None,
    ) -> None:
        if (scaffold is None) == (summary_op is None):
            raise ValueError("Give either a scaffold or a summary_op")
        super().__init__(SecondOrStepTimer(save_secs, save_steps), output_dir, summary_writer)
        self._scaffold, self._summary_op = scaffold, summary_op

    def before_run(self, run_context: Any) -> SessionRunArgs | None:
        if not self._timer.should_trigger_for_step(self._step(run_context.session) + 1):
            return None
        summary_op = self._summary_op if self._scaffold is None else self._scaffold.summary_op
        return None if summary_op is None else SessionRunArgs(nest.flatten(summary_op))

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if run_values.results is not None and self._writer is not None:
            step = self._step(run_context.session)
            self._timer.update_last_triggered_step(step)
            for summary in run_values.results:
                self._writer.add_summary(summary, step)

    def end(self, session: object = None) -> None:
        """Nothing is left to write."""


class StepCounterHook(_WritingHook):
    """Logs the steps a second, and writes them as the summary `global_step/sec`."""

    def __init__(
        self,
        every_n_steps: int | None = 100,
        every_n_secs: float | None = None,
        output_dir: Any = None,
        summary_writer: Any = None,
    ) -> None:
        super().__init__(SecondOrStepTimer(every_n_secs, every_n_steps), output_dir, summary_writer)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        step = self._step(run_context.session)
        if not self._timer.should_trigger_for_step(step):
            return
        seconds, steps = self._timer.update_last_triggered_step(step)
        if seconds:
            value = {"tag": f"{self._step_tensor.op.name}/sec", "simple_value": steps / seconds}
            logging.info("%(tag)s: %(simple_value)g", value)
            if self._writer is not None:
                self._writer.add_summary(protos.Summary(value=[value]), step)
