"""The operations that start and save a model, and what makes sessions from them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import add_to_collection, get_collection, get_default_graph
from tinytf._ops.control_flow import group
from tinytf._saving.saver import Saver
from tinytf._state.variable_collections import (
    global_variables,
    global_variables_initializer,
    local_variables_initializer,
    report_uninitialized_variables,
    tables_initializer,
)
from tinytf.summary._ops import merge_all
from tinytf.train._session_manager import SessionManager


class Scaffold:
    """The operations that start and save a model. `finalize` makes those that are not given.

    `init_fn(scaffold, session)` runs after `init_op`. `ready_op` gives the names of the variables
    that have no value, and `ready_for_local_init_op` of those that `local_init_op` waits for.
    """

    def __init__(
        self,
        init_op: Any = None,
        init_feed_dict: Any = None,
        init_fn: Callable[[Scaffold, Any], Any] | None = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        local_init_op: Any = None,
        summary_op: Any = None,
        saver: Any = None,
        copy_from_scaffold: Scaffold | None = None,
        local_init_feed_dict: Any = None,
    ) -> None:
        self.init_op, self.init_feed_dict, self.init_fn = init_op, init_feed_dict, init_fn
        self.ready_op, self.ready_for_local_init_op = ready_op, ready_for_local_init_op
        self.local_init_op, self.local_init_feed_dict = local_init_op, local_init_feed_dict
        self.summary_op, self.saver = summary_op, saver
        if copy_from_scaffold is not None:
            for name, value in vars(self).items():
                setattr(self, name, getattr(copy_from_scaffold, name) if value is None else value)

    @staticmethod
    def get_or_default(arg_name: str, collection_key: str, default_constructor: Any) -> Any:
        """The only item of a collection, which is made if there is none."""
        items = get_collection(collection_key)
        if len(items) > 1:
            raise RuntimeError(
                f"The collection {collection_key!r} has {len(items)} items: "
                f"choose one with Scaffold({arg_name}=)"
            )
        if not items and (item := default_constructor()) is not None:
            add_to_collection(collection_key, item)
            return item
        return items[0] if items else None

    @staticmethod
    def default_local_init_op() -> Any:
        """An operation that initializes the local variables and the tables."""
        return group(local_variables_initializer(), tables_initializer())

    def finalize(self) -> Scaffold:
        """Make what was not given, and then make the default graph read-only."""
        for name, (key, make) in DEFAULTS.items():
            if getattr(self, name) is None:
                setattr(self, name, self.get_or_default(name, key, make))
        self.saver.build()
        get_default_graph().finalize()
        return self


# For each part of a scaffold, its collection and what makes it.
DEFAULTS: dict[str, tuple[str, Callable[[], object]]] = {
    "init_op": (GraphKeys.INIT_OP, global_variables_initializer),
    "ready_op": (GraphKeys.READY_OP, report_uninitialized_variables),
    "ready_for_local_init_op": (
        GraphKeys.READY_FOR_LOCAL_INIT_OP,
        lambda: report_uninitialized_variables(global_variables()),
    ),
    "local_init_op": (GraphKeys.LOCAL_INIT_OP, Scaffold.default_local_init_op),
    "summary_op": (GraphKeys.SUMMARY_OP, merge_all),
    "saver": (GraphKeys.SAVERS, lambda: Saver(sharded=True, allow_empty=True)),
}


class SessionCreator:
    """The base of what a `MonitoredSession` gets its session from."""

    def create_session(self) -> Any:
        """A session that is ready to run."""
        raise NotImplementedError(f"{type(self).__name__} must define create_session")


class ChiefSessionCreator(SessionCreator):
    """Restores the given checkpoint or a folder's latest one, or else initializes the model."""

    def __init__(
        self,
        scaffold: Scaffold | None = None,
        master: str = "",
        config: Any = None,
        checkpoint_dir: Any = None,
        checkpoint_filename_with_path: Any = None,
    ) -> None:
        if checkpoint_dir and checkpoint_filename_with_path:
            raise ValueError("Give checkpoint_dir or checkpoint_filename_with_path, not both")
        self._scaffold, self._master, self._config = scaffold or Scaffold(), master, config
        self._folder, self._prefix = checkpoint_dir, checkpoint_filename_with_path

    def create_session(self) -> Any:
        scaffold = self._scaffold.finalize()
        manager = SessionManager(
            scaffold.local_init_op,
            scaffold.ready_op,
            scaffold.ready_for_local_init_op,
            local_init_feed_dict=scaffold.local_init_feed_dict,
        )
        return manager.prepare_session(
            self._master,
            scaffold.init_op,
            scaffold.saver,
            self._folder,
            self._prefix,
            config=self._config,
            init_feed_dict=scaffold.init_feed_dict,
            init_fn=scaffold.init_fn and functools.partial(scaffold.init_fn, scaffold),
        )
