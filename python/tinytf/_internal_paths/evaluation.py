"""`training.evaluation`: running a model's metrics from a checkpoint."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tinytf import dtypes, protos
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import get_collection
from tinytf._core.tensor import Tensor
from tinytf._paths import Path
from tinytf._state.initializers import Zeros
from tinytf._state.variable_scope import get_local_variable
from tinytf._values.likes import Feeds
from tinytf.train._hooks import SessionRunArgs, SessionRunContext, SessionRunHook, SessionRunValues
from tinytf.train._monitored_session import MonitoredSession
from tinytf.train._run_hooks import FinalOpsHook
from tinytf.train._scaffold import ChiefSessionCreator, Scaffold


def _get_or_create_eval_step() -> Any:
    """The local variable that counts the batches evaluated."""
    key = GraphKeys.EVAL_STEP
    steps = get_collection(key)
    if len(steps) > 1:
        raise ValueError(f"The graph has {len(steps)} evaluation steps, and must have one")
    return (
        steps[0] if steps else get_local_variable(key, [], dtypes.int64, Zeros(), collections=[key])
    )


class _StopAfterNEvalsHook(SessionRunHook):
    """Asks to stop after so many batches; with None, never."""

    def __init__(self, num_evals: int | None, log_progress: bool = True) -> None:
        self._wanted = num_evals
        self._completed: Tensor | None = None

    def _set_evals_completed_tensor(self, updated_eval_step: Tensor) -> None:
        self._completed = updated_eval_step

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(self._completed)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._wanted is not None and run_values.results >= self._wanted:
            run_context.request_stop()


def _evaluate_once(
    checkpoint_path: Path | None,
    master: str = "",
    scaffold: Scaffold | None = None,
    eval_ops: object = None,
    feed_dict: Feeds = None,
    final_ops: object = None,
    final_ops_feed_dict: Feeds = None,
    hooks: Iterable[SessionRunHook] | None = None,
    config: protos.ConfigProto | None = None,
) -> object:
    """Run `eval_ops` until a hook or the input says to stop, and give the values of `final_ops`."""
    counted = _get_or_create_eval_step().assign_add(1)
    final = FinalOpsHook(final_ops, final_ops_feed_dict)
    hooks = [*(hooks or ()), final]
    for hook in hooks:
        if isinstance(hook, _StopAfterNEvalsHook):
            hook._set_evals_completed_tensor(counted)
    creator = ChiefSessionCreator(scaffold, master, config, None, checkpoint_path)
    with MonitoredSession(creator, hooks) as session:
        while eval_ops is not None and not session.should_stop():
            session.run([eval_ops, counted], feed_dict)
    return final.final_ops_values
