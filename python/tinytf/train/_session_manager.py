"""Making a session whose variables are restored, or else initialized."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from tinytf import errors, protos
from tinytf._client.session import Session
from tinytf._core.graph import Graph
from tinytf._core.operation import Operation
from tinytf._core.scopes import get_default_graph
from tinytf._core.tensor import Tensor
from tinytf._paths import Path, is_within
from tinytf._saving.checkpoint_state import get_checkpoint_state
from tinytf._saving.saver import Saver
from tinytf._values.likes import Feeds


def _unready(session: Session, ready_op: Tensor | None) -> str:
    """The variables that `ready_op` reports; empty if there are none."""
    try:
        names = None if ready_op is None else session.run(ready_op)
    except errors.FailedPreconditionError as error:
        return error.message
    return "" if names is None or names.dtype.kind != "O" else b", ".join(names).decode()


class SessionManager:
    """`ready_op` gives the names of the variables that have no value, and
    `ready_for_local_init_op` of those that `local_init_op` waits for.
    """

    def __init__(
        self,
        local_init_op: Operation | None = None,
        ready_op: Tensor | None = None,
        ready_for_local_init_op: Tensor | None = None,
        graph: Graph | None = None,
        recovery_wait_secs: float = 30,
        local_init_run_options: protos.RunOptions | None = None,
        local_init_feed_dict: Feeds = None,
    ) -> None:
        self._graph, self._wait = graph or get_default_graph(), recovery_wait_secs
        self._ready_op, self._ready_for_local_init_op = ready_op, ready_for_local_init_op
        self._local_init_op = local_init_op
        self._local_init_arguments = local_init_feed_dict, local_init_run_options

    def _restore(
        self, session: Session, saver: Saver | None, folder: Path | None, prefix: Any, wait: float
    ) -> bool:
        """Whether there was a checkpoint, within `wait` seconds."""
        if folder and prefix:
            raise ValueError("Give checkpoint_dir or checkpoint_filename_with_path, not both")
        if saver is None or not (folder or prefix):
            return False
        if not folder:
            saver.restore(session, prefix)
            return True
        deadline = time.monotonic() + wait
        while (state := get_checkpoint_state(folder)) is None:
            if time.monotonic() >= deadline:
                return False
            time.sleep(self._wait)
        saver.restore(session, state.model_checkpoint_path)
        paths = state.all_model_checkpoint_paths
        saver.recover_last_checkpoints([path for path in paths if is_within(path, folder)])
        return True

    def _finish(self, session: Session) -> str:
        """Initialize what is local, and say what is still not ready."""
        if self._local_init_op is not None:
            if unready := _unready(session, self._ready_for_local_init_op):
                return unready
            session.run(self._local_init_op, *self._local_init_arguments)
        return _unready(session, self._ready_op)

    def prepare_session(
        self,
        master: str,
        init_op: Operation | None = None,
        saver: Saver | None = None,
        checkpoint_dir: Path | None = None,
        checkpoint_filename_with_path: Path | None = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: protos.ConfigProto | None = None,
        init_feed_dict: Feeds = None,
        init_fn: Callable[[Session], object] | None = None,
    ) -> Session:
        """A session restored from the checkpoint, or else set by `init_op` and `init_fn`."""
        session, wait = Session(master, self._graph, config), max_wait_secs * wait_for_checkpoint
        if not self._restore(session, saver, checkpoint_dir, checkpoint_filename_with_path, wait):
            if init_op is not None:
                session.run(init_op, init_feed_dict)
            if init_fn is not None:
                init_fn(session)
        if unready := self._finish(session):
            raise RuntimeError(f"Neither the checkpoint nor the init operations set {unready}")
        return session

    def recover_session(
        self,
        master: str,
        saver: Saver | None = None,
        checkpoint_dir: Path | None = None,
        checkpoint_filename_with_path: Path | None = None,
        wait_for_checkpoint: bool = False,
        max_wait_secs: float = 7200,
        config: protos.ConfigProto | None = None,
    ) -> tuple[Session, bool]:
        """A session, and whether a checkpoint made it ready."""
        session, wait = Session(master, self._graph, config), max_wait_secs * wait_for_checkpoint
        found = self._restore(session, saver, checkpoint_dir, checkpoint_filename_with_path, wait)
        return session, not self._finish(session) and found
