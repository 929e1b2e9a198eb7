"""Sessions that start a model by themselves, and run hooks around each step."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tinytf import errors, protos
from tinytf._core.graph_keys import GraphKeys
from tinytf.train._coordinator import Coordinator
from tinytf.train._hooks import SessionRunArgs, SessionRunContext, SessionRunHook, SessionRunValues
from tinytf.train._saving_hooks import CheckpointSaverHook, StepCounterHook, SummarySaverHook
from tinytf.train._scaffold import ChiefSessionCreator, Scaffold, SessionCreator

_END_OF_INPUT = (errors.OutOfRangeError, StopIteration)
# None turns a period off, so this marks one that was not given.
_DEFAULT: Any = object()


def _merged_feeds(requests: Iterable[SessionRunArgs]) -> dict[Any, Any]:
    feeds: dict[Any, Any] = {}
    for request in requests:
        for key, value in (request.feed_dict or {}).items():
            if key in feeds:
                raise RuntimeError(
                    f"{key!r} is fed twice, by the caller and a hook or by two hooks"
                )
            feeds[key] = value
    return feeds


def _merged_options(requests: Iterable[SessionRunArgs]) -> Any:
    given = [request.options for request in requests if request.options is not None]
    if not given:
        return None
    return protos.RunOptions(
        trace_level=max(options.trace_level for options in given),
        timeout_in_ms=max(options.timeout_in_ms for options in given),
    )


class MonitoredSession:
    """A session from `session_creator` that calls `hooks`, and runs the queue runners.

    It makes the graph read-only. As a context, it ends without an error when the input does.
    """

    def __init__(
        self,
        session_creator: SessionCreator | None = None,
        hooks: Iterable[SessionRunHook] | None = None,
        stop_grace_period_secs: float = 120,
    ) -> None:
        self._hooks, self._grace_period = list(hooks or ()), stop_grace_period_secs
        for hook in self._hooks:
            hook.begin()
        self._session = (session_creator or ChiefSessionCreator()).create_session()
        self.graph = self._session.graph
        self._coordinator = Coordinator(clean_stop_exception_types=[])
        self._hook_asked_to_stop = False
        for runner in self.graph.get_collection(GraphKeys.QUEUE_RUNNERS):
            runner.create_threads(self._session, self._coordinator, daemon=True, start=True)
        for hook in self._hooks:
            hook.after_create_session(self._session, self._coordinator)

    def should_stop(self) -> bool:
        """Whether a hook or one of its threads asked to stop, or the session is closed."""
        return self._hook_asked_to_stop or self._coordinator.should_stop()

    def run(
        self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None
    ) -> Any:
        """`Session.run`, together with what the hooks ask for."""
        if self._hook_asked_to_stop:
            raise RuntimeError("A hook asked to stop: check should_stop() before each run")
        own = SessionRunArgs(fetches, feed_dict, options)
        context = SessionRunContext(own, self._session)
        added = [hook.before_run(context) or SessionRunArgs(None) for hook in self._hooks]
        wanted = {
            at: request.fetches for at, request in enumerate(added) if request.fetches is not None
        }
        options = _merged_options([own, *added])
        if run_metadata is None and options is not None:
            run_metadata = protos.RunMetadata()
        try:
            result, values = self._session.run(
                (fetches, wanted), _merged_feeds([own, *added]), options, run_metadata
            )
        except errors.OpError:
            # A queue runner that fails closes its queue, which looks like the end of the input.
            self._coordinator.raise_requested_exception()
            raise
        for at, hook in enumerate(self._hooks):
            hook.after_run(context, SessionRunValues(values.get(at), options, run_metadata))
        self._hook_asked_to_stop = context.stop_requested
        return result

    def _close(self, ends_hooks: bool) -> None:
        if self._session._closed:
            return
        try:
            for hook in self._hooks if ends_hooks else ():
                hook.end(self._session)
        finally:
            self._coordinator.request_stop()
            try:
                self._coordinator.join(None, self._grace_period, ignore_live_threads=True)
            finally:
                self._session.close()

    def close(self) -> None:
        """End the hooks, and close the session."""
        self._close(ends_hooks=True)

    def __enter__(self) -> MonitoredSession:
        return self

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool:
        is_clean = error is None or isinstance(error, _END_OF_INPUT)
        self._close(ends_hooks=is_clean)
        return is_clean


class SingularMonitoredSession(MonitoredSession):
    """A `MonitoredSession` with the arguments of its `ChiefSessionCreator`."""

    def __init__(
        self,
        hooks: Iterable[SessionRunHook] | None = None,
        scaffold: Scaffold | None = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: Any = None,
        stop_grace_period_secs: float = 120,
        checkpoint_filename_with_path: Any = None,
    ) -> None:
        creator = ChiefSessionCreator(
            scaffold, master, config, checkpoint_dir, checkpoint_filename_with_path
        )
        super().__init__(creator, hooks, stop_grace_period_secs)

    def raw_session(self) -> Any:
        """The session without hooks."""
        return self._session


def _period(seconds: Any, steps: Any, default: tuple[Any, Any]) -> tuple[Any, Any] | None:
    """The seconds and the steps, of which one is None; or None if neither is positive."""
    if seconds is _DEFAULT and steps is _DEFAULT:
        return default
    seconds, steps = (None if n is _DEFAULT or not n or n < 0 else n for n in (seconds, steps))
    return (seconds, steps) if seconds or steps else None


def MonitoredTrainingSession(
    master: str = "",
    is_chief: bool = True,
    checkpoint_dir: Any = None,
    scaffold: Scaffold | None = None,
    hooks: Iterable[SessionRunHook] | None = None,
    chief_only_hooks: Iterable[SessionRunHook] | None = None,
    save_checkpoint_secs: Any = _DEFAULT,
    save_summaries_steps: Any = _DEFAULT,
    save_summaries_secs: Any = _DEFAULT,
    config: Any = None,
    stop_grace_period_secs: float = 120,
    log_step_count_steps: int | None = 100,
    max_wait_secs: float = 7200,
    save_checkpoint_steps: Any = _DEFAULT,
    summary_dir: Any = None,
    save_graph_def: bool = True,
) -> MonitoredSession:
    """A `MonitoredSession` that resumes from `checkpoint_dir`, and saves there.

    By default it saves a checkpoint every 600 seconds, and summaries every 100 steps. The one
    process is the chief, so `max_wait_secs` changes nothing.
    """
    if not is_chief:
        raise NotImplementedError("tinytf trains in one process, so is_chief must be true")
    scaffold, summary_dir = scaffold or Scaffold(), summary_dir or checkpoint_dir
    own = list(chief_only_hooks or ())
    if summary_dir and (log_step_count_steps or 0) > 0:
        own.append(StepCounterHook(log_step_count_steps, output_dir=summary_dir))
    if summary_dir and (period := _period(save_summaries_secs, save_summaries_steps, (None, 100))):
        own.append(SummarySaverHook(period[1], period[0], summary_dir, scaffold=scaffold))
    if checkpoint_dir and (
        period := _period(save_checkpoint_secs, save_checkpoint_steps, (600, None))
    ):
        own.append(
            CheckpointSaverHook(
                checkpoint_dir, *period, scaffold=scaffold, save_graph_def=save_graph_def
            )
        )
    creator = ChiefSessionCreator(scaffold, master, config, checkpoint_dir)
    return MonitoredSession(creator, [*own, *(hooks or ())], stop_grace_period_secs)
