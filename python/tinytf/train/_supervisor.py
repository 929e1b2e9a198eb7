"""The predecessor of `MonitoredTrainingSession`, which saves from threads."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from tinytf import errors, protos
from tinytf._client.session import Session
from tinytf._core.graph import Graph
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.operation import Operation
from tinytf._core.scopes import executing_eagerly, get_default_graph
from tinytf._core.tensor import Tensor
from tinytf._paths import Path
from tinytf._saving.message_files import write_graph
from tinytf._saving.saver import Saver
from tinytf._state.variable_collections import global_variables
from tinytf._values.likes import Feeds
from tinytf.summary._writer import FileWriter
from tinytf.train._coordinator import Coordinator
from tinytf.train._global_step import get_global_step
from tinytf.train._looper import LooperThread
from tinytf.train._scaffold import DEFAULTS, Scaffold
from tinytf.train._session_manager import SessionManager

Threads = list[threading.Thread]


class Supervisor:
    """Starts a model, runs its queue runners, and saves checkpoints and summaries in `logdir`.

    An argument left at `USE_DEFAULT` comes from its collection or is made, and None turns it off.
    The graph becomes read-only.
    """

    USE_DEFAULT = 0

    def __init__(
        self,
        graph: Graph | None = None,
        ready_op: Tensor | int | None = USE_DEFAULT,
        ready_for_local_init_op: Tensor | int | None = USE_DEFAULT,
        is_chief: bool = True,
        init_op: Operation | int | None = USE_DEFAULT,
        init_feed_dict: Feeds = None,
        local_init_op: Operation | int | None = USE_DEFAULT,
        logdir: Path | None = None,
        summary_op: Tensor | int | None = USE_DEFAULT,
        saver: Saver | int | None = USE_DEFAULT,
        global_step: Tensor | int | None = USE_DEFAULT,
        save_summaries_secs: float = 120,
        save_model_secs: float = 600,
        recovery_wait_secs: float = 30,
        stop_grace_secs: float = 120,
        checkpoint_basename: str = "model.ckpt",
        session_manager: SessionManager | None = None,
        summary_writer: FileWriter | int | None = USE_DEFAULT,
        init_fn: Callable[[Session], object] | None = None,
        local_init_run_options: protos.RunOptions | None = None,
    ) -> None:
        if not is_chief:
            raise NotImplementedError("tinytf trains in one process, so is_chief must be true")
        if executing_eagerly() and graph is None:
            raise RuntimeError("A Supervisor needs a graph: call tf.disable_eager_execution()")
        self._graph = graph or get_default_graph()
        defaults = DEFAULTS | {
            "ready_for_local_init_op": (GraphKeys.READY_FOR_LOCAL_INIT_OP, lambda: None),
            "saver": (GraphKeys.SAVERS, lambda: Saver() if global_variables() else None),
        }

        def chosen(name: str, given: object) -> Any:
            if type(given) is not int:
                return given
            key, make = defaults[name]
            return (self._graph.get_collection(key) or [Scaffold.get_or_default(name, key, make)])[
                0
            ]

        with self._graph.as_default():
            self.ready_op = chosen("ready_op", ready_op)
            self.ready_for_local_init_op = chosen(
                "ready_for_local_init_op", ready_for_local_init_op
            )
            local_init = chosen("local_init_op", local_init_op)
            self.saver, self.summary_op = chosen("saver", saver), chosen("summary_op", summary_op)
            self.init_op = chosen("init_op", init_op)
            self.global_step: Any = get_global_step() if type(global_step) is int else global_step
        self.is_chief, self.coord, self.init_feed_dict = True, Coordinator(), init_feed_dict
        self.save_summaries_secs, self.save_model_secs = save_summaries_secs, save_model_secs
        self._logdir = logdir and os.fsdecode(logdir)
        self.save_path = os.path.join(self._logdir, checkpoint_basename) if self._logdir else None
        self.summary_writer: Any = summary_writer
        if type(summary_writer) is int:
            self.summary_writer = FileWriter(logdir) if logdir else None
        self._init_fn, self._grace_period = init_fn, stop_grace_secs
        self.session_manager = session_manager or SessionManager(
            local_init,
            self.ready_op,
            self.ready_for_local_init_op,
            self._graph,
            recovery_wait_secs,
            local_init_run_options,
        )
        self._graph.finalize()

    def prepare_or_wait_for_session(
        self,
        master: str = "",
        config: protos.ConfigProto | None = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        start_standard_services: bool = True,
    ) -> Session:
        """A session restored from `logdir`, or else initialized; by default, with its threads."""
        self.coord.clear_stop()
        session = self.session_manager.prepare_session(
            master,
            self.init_op,
            self.saver,
            self._logdir,
            wait_for_checkpoint=wait_for_checkpoint,
            max_wait_secs=max_wait_secs,
            config=config,
            init_feed_dict=self.init_feed_dict,
            init_fn=self._init_fn,
        )
        if self._logdir:
            write_graph(self._graph.as_graph_def(add_shapes=True), self._logdir, "graph.pbtxt")
        if self.summary_writer is not None:
            self.summary_writer.add_graph(self._graph)
        if start_standard_services:
            self.start_standard_services(session)
            self.start_queue_runners(session)
        return session

    def start_standard_services(self, sess: Session) -> Threads:
        """Start the threads that save summaries, the rate of steps, and checkpoints."""
        tasks: list[tuple[float, Callable[[], object]]] = []
        if self.save_summaries_secs and self.summary_writer is not None:
            if self.summary_op is not None:
                summarize = lambda: self.summary_computed(sess, sess.run(self.summary_op))  # noqa: E731
                tasks.append((self.save_summaries_secs, summarize))
            if self.global_step is not None:
                tasks.append((self.save_summaries_secs, self._step_counter(sess)))
        if self.saver is not None and self.save_model_secs:
            save = lambda: self.saver.save(sess, self.save_path, self.global_step)  # noqa: E731
            tasks.append((self.save_model_secs, save))
        return [self.loop(*task) for task in tasks] if self._logdir else []

    def _step_counter(self, session: Session) -> Callable[[], None]:
        last = [session.run(self.global_step), time.perf_counter()]

        def count() -> None:
            step, now = session.run(self.global_step), time.perf_counter()
            rate = (step - last[0]) / (now - last[1])
            value = {"tag": f"{self.global_step.op.name}/sec", "simple_value": rate}
            self.summary_computed(session, protos.Summary(value=[value]), step)
            last[:] = step, now

        return count

    def start_queue_runners(
        self, sess: Session, queue_runners: Iterable[Any] | None = None
    ) -> Threads:
        """Start the threads of the given queue runners, by default all of the graph's."""
        if queue_runners is None:
            queue_runners = self._graph.get_collection(GraphKeys.QUEUE_RUNNERS)
        return [
            thread
            for runner in queue_runners
            for thread in runner.create_threads(sess, self.coord, daemon=True, start=True)
        ]

    def loop(
        self,
        timer_interval_secs: float | None,
        target: Callable[..., object],
        args: Sequence[object] | None = None,
        kwargs: Mapping[str, object] | None = None,
    ) -> threading.Thread:
        """Start a thread that calls `target` every so many seconds, until the stop."""
        return LooperThread.loop(self.coord, timer_interval_secs, target, args, kwargs)

    def summary_computed(self, sess: Session, summary: object, global_step: object = None) -> None:
        """Write a summary, by default at the current step."""
        if self.summary_writer is None:
            raise RuntimeError("Writing a summary needs a logdir or a summary_writer")
        if global_step is None and self.global_step is not None:
            global_step = sess.run(self.global_step)
        self.summary_writer.add_summary(summary, global_step)

    def request_stop(self, ex: object = None) -> None:
        """Ask all threads to stop. `ex` is the reason."""
        self.coord.request_stop(ex)

    def should_stop(self) -> bool:
        """Whether a stop was requested."""
        return self.coord.should_stop()

    def wait_for_stop(self) -> None:
        """Wait for a request to stop."""
        self.coord.wait_for_stop()

    def stop_on_exception(self) -> contextlib.AbstractContextManager[None]:
        """A context whose exception becomes a request to stop."""
        return self.coord.stop_on_exception()

    def stop(
        self,
        threads: Iterable[threading.Thread] | None = None,
        close_summary_writer: bool = True,
        ignore_live_threads: bool = False,
    ) -> None:
        """Stop the threads, and raise the first error among them."""
        self.coord.request_stop()
        try:
            self.coord.join(threads, self._grace_period, ignore_live_threads)
        finally:
            if close_summary_writer and self.summary_writer is not None:
                self.summary_writer.close()

    @contextlib.contextmanager
    def managed_session(
        self,
        master: str = "",
        config: protos.ConfigProto | None = None,
        start_standard_services: bool = True,
        close_summary_writer: bool = True,
    ) -> Iterator[Session]:
        """A context with a prepared session. It ends without an error when the input does."""
        session = self.prepare_or_wait_for_session(
            master, config, start_standard_services=start_standard_services
        )
        try:
            yield session
        except Exception as error:
            # After a request to stop, the coordinator keeps no error.
            was_stopped = self.should_stop()
            self.request_stop(error)
            if was_stopped and not isinstance(
                error, (errors.OutOfRangeError, errors.CancelledError)
            ):
                raise
        finally:
            with contextlib.closing(session):
                self.stop(close_summary_writer=close_summary_writer)

    PrepareSession = prepare_or_wait_for_session
    StartQueueRunners = start_queue_runners
    StartStandardServices = start_standard_services
    RequestStop, ShouldStop, Stop = request_stop, should_stop, stop
    Loop, SummaryComputed = loop, summary_computed
    StopOnException, WaitForStop = stop_on_exception, wait_for_stop
