"""A restore of objects, which goes on as more of them appear."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from tinytf._core import tracking
from tinytf._core.scopes import current_context, executing_eagerly
from tinytf._saving.checkpoint_reader import OBJECT_GRAPH_KEY, CheckpointReader
from tinytf._saving.object_graph import ObjectGraph, Stateful, tensor_keys
from tinytf._saving.object_matching import Matches
from tinytf._saving.object_values import restore_values, session_or_default
from tinytf._state.variables import Variable


class _EagerRestoration:
    """Gives each object its stored values once, as soon as it can be reached."""

    def __init__(self, reader: CheckpointReader, matches: Matches) -> None:
        self._reader, self._matches = reader, matches
        self._graph = current_context()
        self._restored = self._held = 0
        self._is_busy = False
        tracking.start_waiting(self)

    def has_news(self) -> bool:
        return not self._is_busy and self._matches.has_news()

    def resume(self) -> None:
        if self._is_busy:
            return
        matches, self._is_busy = self._matches, True
        try:
            with self._graph.as_default():
                matches.extend()
                new = dict(itertools.islice(matches.stateful.items(), self._restored, None))
                self._restored += len(new)
                if new:
                    restore_values(self._reader, new, None)
        finally:
            self._is_busy = False
        if not matches.open:
            tracking.stop_waiting(self)
            return
        for item in itertools.islice(matches.objects.values(), self._held, None):
            while isinstance(item, tracking.Trackable):
                vars(item)["_restoration"] = self
                item = item._stands_for
        self._held = len(matches.objects)

    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        """A copy of a module is no part of the restore."""
        return type(None), ()


class LoadStatus:
    """How a checkpoint matches the objects. In graph mode, `run_restore_ops` sets the values."""

    def __init__(self, root: Any, reader: CheckpointReader | None) -> None:
        self._root, self._reader = root, reader
        stored = None if reader is None else reader._object_graph()
        self._by_place = None if stored is None else Matches(stored, root)
        self._restoration = None
        if reader is not None and self._by_place is not None and executing_eagerly():
            self._restoration = _EagerRestoration(reader, self._by_place)
        # With a `Saver`'s checkpoint: the ids of what eager execution has restored already.
        self._restored: set[int] = set()

    def _existing(self) -> list[Stateful]:
        return list(ObjectGraph(self._root).stateful.values())

    def _matches(self) -> dict[str, Stateful]:
        """The object for each key of the checkpoint that has one."""
        if self._reader is None:
            return {}
        if self._by_place is None:
            named = {item.name.removesuffix(":0"): item for item in self._existing()}
            has = self._reader.has_tensor
            return {
                key: item for key, item in named.items() if all(map(has, tensor_keys(item, key)))
            }
        (self._by_place.extend if self._restoration is None else self._restoration.resume)()
        return self._by_place.stateful

    def _unmatched(self) -> list[Stateful]:
        matched = set(map(id, self._matches().values()))
        return [item for item in self._existing() if id(item) not in matched]

    def _restore(self, reader: CheckpointReader, session: Any) -> None:
        matches = self._matches()
        if self._restoration is None:
            new = {key: item for key, item in matches.items() if id(item) not in self._restored}
            restore_values(reader, new, session)
            if executing_eagerly():
                self._restored.update(map(id, new.values()))

    def _check_has_checkpoint(self) -> CheckpointReader:
        if self._reader is None:
            raise AssertionError("No checkpoint was given, so nothing is restored")
        return self._reader

    def run_restore_ops(self, session: Any = None) -> None:
        """Set the variables that the checkpoint has values for."""
        self._restore(self._check_has_checkpoint(), session)

    def initialize_or_restore(self, session: Any = None) -> None:
        """Restore the variables that the checkpoint has values for, and initialize the others."""
        if self._reader is not None:
            self._restore(self._reader, session)
        if not executing_eagerly():
            fresh = [item.initializer for item in self._unmatched() if isinstance(item, Variable)]
            session_or_default(session).run(fresh)

    def assert_nontrivial_match(self) -> LoadStatus:
        """Fail unless some variable has a value in the checkpoint."""
        self._check_has_checkpoint()
        if all(variable is self._root._save_counter for variable in self._matches().values()):
            raise AssertionError("Nothing in the checkpoint matches the objects")
        return self

    def assert_existing_objects_matched(self) -> LoadStatus:
        """Fail unless every variable has a value in the checkpoint."""
        self._check_has_checkpoint()
        if names := [variable.name for variable in self._unmatched()]:
            raise AssertionError(f"The checkpoint has no values for {names}")
        return self

    def assert_consumed(self) -> LoadStatus:
        """Fail unless the variables and the checkpoint's values match one to one."""
        keys = self._check_has_checkpoint().get_variable_to_shape_map().keys()
        used = {name for key, item in self._matches().items() for name in tensor_keys(item, key)}
        unused = sorted(keys - {*used, OBJECT_GRAPH_KEY})
        if unused := [key for key in unused if not key.endswith("OBJECT_CONFIG_JSON")]:
            raise AssertionError(f"No variable takes the checkpoint's {unused}")
        return self.assert_existing_objects_matched()

    def expect_partial(self) -> LoadStatus:
        """Accept a partial match, which never warns here."""
        return self
