"""Saving and restoring variables by their place among objects."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from tinytf import _native, dtypes
from tinytf._framework.defaults import get_default_session
from tinytf._framework.scopes import executing_eagerly, init_scope
from tinytf._ops.variables import Variable
from tinytf._saving.checkpoint_reader import OBJECT_GRAPH_KEY, CheckpointReader
from tinytf._saving.checkpoint_state import update_checkpoint_state
from tinytf._saving.object_graph import (
    VALUE_ATTRIBUTE,
    ObjectGraph,
    children,
    is_optimizer,
    is_trackable,
)


def _session(session: Any) -> Any:
    session = session or get_default_session()
    if session is None:
        raise RuntimeError("In graph mode, pass session= or call this inside `with Session()`")
    return session


def _read(variables: list[Variable], session: Any) -> list[Any]:
    if executing_eagerly():
        return [np.asarray(variable.read_value()) for variable in variables]
    return _session(session).run(variables)


def _write(variable: Variable, value: Any, session: Any) -> None:
    if executing_eagerly():
        variable.assign(value)
    else:
        variable.load(value, _session(session))


class LoadStatus:
    """How a checkpoint matches the objects. In graph mode, `run_restore_ops` sets the values."""

    def __init__(self, root: Checkpoint, reader: CheckpointReader | None) -> None:
        self._root, self._reader = root, reader
        self._stored: Any = None if reader is None else reader._object_graph()
        # By id: the variables that eager execution has restored already.
        self._restored: dict[int, Variable] = {}

    def _matched_objects(self) -> dict[int, Any]:
        """The object at each node of the stored graph, following equal names from the root."""
        nodes, matched, pending = self._stored.nodes, {0: self._root}, [0]
        for number in pending:
            parts = children(matched[number])
            for child in nodes[number].children:
                if child.local_name in parts and child.node_id not in matched:
                    matched[child.node_id] = parts[child.local_name]
                    pending.append(child.node_id)
        return matched

    def _matched_slots(self, matched: dict[int, Any]) -> Iterator[tuple[Any, Any, Any]]:
        for number, optimizer in list(matched.items()):
            slots = self._stored.nodes[number].slot_variables if is_optimizer(optimizer) else ()
            for slot in slots:
                if slot.original_variable_node_id in matched:
                    yield optimizer, matched[slot.original_variable_node_id], slot

    def _matches(self) -> dict[str, Variable]:
        """The variable for each key of the checkpoint that has one."""
        if self._reader is None:
            return {}
        if self._stored is None:
            named = {v.name.rpartition(":")[0]: v for v in self._variables()}
            return {key: v for key, v in named.items() if self._reader.has_tensor(key)}
        # An optimizer that has not stepped yet has no slots for the stored ones to go to.
        for optimizer, variable, slot in self._matched_slots(self._matched_objects()):
            if optimizer.get_slot(variable, slot.slot_name) is None:
                with init_scope():
                    optimizer._create_slots([variable])
        matched = self._matched_objects()
        for optimizer, variable, slot in self._matched_slots(matched):
            matched[slot.slot_variable_node_id] = optimizer.get_slot(variable, slot.slot_name)
        return {
            attribute.checkpoint_key: item
            for number, item in matched.items()
            for attribute in self._stored.nodes[number].attributes
            if attribute.name == VALUE_ATTRIBUTE and isinstance(item, Variable)
        }

    def _variables(self) -> list[Variable]:
        return list(ObjectGraph(self._root).variables.values())

    def _unmatched(self) -> list[Variable]:
        matched = {id(variable) for variable in self._matches().values()}
        return [variable for variable in self._variables() if id(variable) not in matched]

    def _restore(self, session: Any) -> None:
        """Reads and checks every value before it changes a variable."""
        assert self._reader is not None
        matches = {key: v for key, v in self._matches().items() if id(v) not in self._restored}
        stored_dtypes, values = self._reader.get_variable_to_dtype_map(), []
        for key, variable in matches.items():
            values.append(self._reader.get_tensor(key))
            dtype, shape = stored_dtypes[key], np.shape(values[-1])
            if dtype != variable.dtype.base_dtype or not variable.shape.is_compatible_with(shape):
                raise ValueError(f"{key} is {dtype.name} of shape {shape}, unlike {variable!r}")
        for variable, value in zip(matches.values(), values, strict=True):
            _write(variable, value, session)
            if executing_eagerly():
                self._restored[id(variable)] = variable
        if executing_eagerly() and self._stored is not None:
            for item in self._matched_objects().values():
                if hasattr(item, "_finish_restore") and not item.built:
                    item._finish_restore = self.run_restore_ops

    def _check_has_checkpoint(self) -> CheckpointReader:
        if self._reader is None:
            raise AssertionError("No checkpoint was given, so nothing is restored")
        return self._reader

    def run_restore_ops(self, session: Any = None) -> None:
        """Set the variables that the checkpoint has values for."""
        self._check_has_checkpoint()
        self._restore(session)

    def initialize_or_restore(self, session: Any = None) -> None:
        """Restore the variables that the checkpoint has values for, and initialize the others."""
        if self._reader is not None:
            self._restore(session)
        if not executing_eagerly():
            _session(session).run([variable.initializer for variable in self._unmatched()])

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
        unused = sorted(keys - {*self._matches(), OBJECT_GRAPH_KEY})
        if unused := [key for key in unused if not key.endswith("OBJECT_CONFIG_JSON")]:
            raise AssertionError(f"No variable takes the checkpoint's {unused}")
        return self.assert_existing_objects_matched()

    def expect_partial(self) -> LoadStatus:
        """Accept a partial match, which never warns here."""
        return self


class Checkpoint:
    """Saves and restores its attributes: variables, optimizers, and nests of those."""

    def __init__(self, **objects: Any) -> None:
        self._save_counter: Variable | None = None
        self._status: LoadStatus | None = None
        for name, item in sorted(objects.items()):
            if not is_trackable(item):
                raise ValueError(
                    f"Checkpoint cannot save {name}={item!r}: pass variables, optimizers, "
                    "layers, modules, checkpoints, or lists and dicts of those"
                )
            setattr(self, name, item)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if not name.startswith("_") and self._status is not None and executing_eagerly():
            self._status._restore(None)

    def _checkpoint_children(self) -> dict[str, Any]:
        parts = {name: item for name, item in vars(self).items() if name != "_save_counter"}
        return parts | {"save_counter": self._save_counter}

    @property
    def save_counter(self) -> Variable:
        """The number of calls of `save`, which is saved too."""
        if self._save_counter is None:
            with init_scope():
                self._save_counter = Variable(
                    0, trainable=False, name="save_counter", dtype=dtypes.int64, use_resource=True
                )
        return self._save_counter

    def write(self, file_prefix: Any, session: Any = None) -> str:
        """Write a checkpoint with exactly this prefix, and return it."""
        graph, prefix = ObjectGraph(self), os.fsdecode(file_prefix)
        variables = list(graph.variables.values())
        values = [
            _native.Value(value, variable.dtype.base_dtype.as_datatype_enum)
            for variable, value in zip(variables, _read(variables, session), strict=True)
        ]
        description = np.array(graph.proto.SerializeToString(), object)
        values.append(_native.Value(description, dtypes.string.as_datatype_enum))
        _native.write_checkpoint(prefix, [*graph.variables, OBJECT_GRAPH_KEY], values)
        return prefix

    def _count_save(self, session: Any) -> int:
        is_new = self._save_counter is None
        count = 1 if is_new else int(_read([self.save_counter], session)[0]) + 1
        _write(self.save_counter, count, session)
        return count

    def save(self, file_prefix: Any, session: Any = None) -> str:
        """Write the checkpoint `file_prefix-COUNT`, make it the folder's latest, and return it."""
        count = self._count_save(session)
        prefix = self.write(f"{os.fsdecode(file_prefix)}-{count}", session)
        update_checkpoint_state(os.path.dirname(prefix), prefix)
        return prefix

    def read(self, save_path: Any) -> LoadStatus:
        """Like `restore`, for a checkpoint from `write`."""
        status = LoadStatus(self, None if save_path is None else CheckpointReader(save_path))
        if save_path is not None:
            self._status = status
            if executing_eagerly():
                status.run_restore_ops()
        return status

    def restore(self, save_path: Any) -> LoadStatus:
        """Match a checkpoint to the objects. Eagerly, this sets the variables at once."""
        self.save_counter  # noqa: B018 (creates it, so that numbering carries on)
        return self.read(save_path)
