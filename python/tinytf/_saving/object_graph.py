"""The objects that a `train.Checkpoint` reaches, and the keys of their values.

An object takes part through a method `_checkpoint_children()` that returns its parts by name. An
optimizer needs none: its parts are its variables that are no slots, such as `beta1_power`. An
object whose state cannot be saved says why in `_why_unsaved`.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Set
from typing import Any

from tinytf import protos
from tinytf._state.tables import MutableHashTable
from tinytf._state.variables import Variable
from tinytf.dtypes import DType

Stateful = Variable | MutableHashTable


def attribute_name(item: object) -> str | None:
    """The name of the state that an object holds itself, if it has any."""
    if isinstance(item, MutableHashTable):
        return "table"
    return "VARIABLE_VALUE" if isinstance(item, Variable) else None


def tensor_keys(item: Stateful, key: str) -> dict[str, DType]:
    """The tensors that store an object under `key`."""
    if isinstance(item, Variable):
        return {key: item.dtype.base_dtype}
    return {f"{key}-keys": item.key_dtype, f"{key}-values": item.value_dtype}


def is_optimizer(item: Any) -> bool:
    """Whether `item` keeps slot variables."""
    return hasattr(item, "get_slot_names")


def is_trackable(item: Any) -> bool:
    """Whether `item` can hold something to save."""
    if isinstance(item, (Variable, Mapping, list, tuple, deque)):
        return True
    if isinstance(item, Set):
        return any(map(is_trackable, item))
    marks = "get_slot_names", "_checkpoint_children", "_why_unsaved"
    return any(hasattr(type(item), mark) for mark in marks)


def children(item: Any) -> dict[str, Any]:
    """The parts of `item` that can hold something to save, by name."""
    if hasattr(item, "_checkpoint_children"):
        parts = item._checkpoint_children()
    elif is_optimizer(item):
        parts = {name: variable for (name, _), variable in item._non_slot_dict.items()}
    elif isinstance(item, Mapping):
        parts = item
    elif isinstance(item, (list, tuple, deque)):
        parts = dict(zip(getattr(item, "_fields", map(str, range(len(item)))), item, strict=True))
    else:
        return {}
    tracked = {name: part for name, part in parts.items() if is_trackable(part)}
    if not all(isinstance(name, str) for name in tracked):
        raise ValueError(f"A saved dict's keys must be strings, not {list(tracked)}")
    return dict(sorted(tracked.items())) if isinstance(item, Mapping) else tracked


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")


class ObjectGraph:
    """Everything under `root`, breadth first, and then the slots of its optimizers."""

    def __init__(self, root: Any) -> None:
        self.proto = protos.TrackableObjectGraph()
        self.stateful: dict[str, Stateful] = {}
        self._objects: list[tuple[Any, str]] = []
        self._ids: dict[int, int] = {}
        self._add(root, "")
        # The list grows while it is walked.
        for number, (item, path) in enumerate(self._objects):
            for name, child in children(item).items():
                child_id = self._add(child, f"{path}/{_escaped(name)}" if path else _escaped(name))
                self.proto.nodes[number].children.add(node_id=child_id, local_name=name)
        objects = list(enumerate(self._objects))
        variables = [(number, *pair) for number, pair in objects if isinstance(pair[0], Variable)]
        for number, (item, path) in objects:
            if is_optimizer(item):
                self._add_slots(number, item, path, variables)

    def check_complete(self) -> None:
        """Raise ValueError if some state would be left out."""
        for item, path in self._objects:
            reason = getattr(item, "_why_unsaved", None)
            if isinstance(item, Set) and self._lacks_state_of(list(item)):
                reason = "a set has no order: use a list or a dict"
            if reason:
                raise ValueError(f"The checkpoint cannot hold '{path}', because {reason}")

    def _lacks_state_of(self, items: list[object]) -> bool:
        return any(id(item) not in self._ids for item in ObjectGraph(items).stateful.values())

    def _add(self, item: Any, path: str) -> int:
        if id(item) not in self._ids:
            self._ids[id(item)] = len(self._objects)
            self._objects.append((item, path))
            node = self.proto.nodes.add()
            if name := attribute_name(item):
                key = f"{path}/.ATTRIBUTES/{name}"
                self.stateful[key] = item
                full_name = item.name.rpartition(":")[0]
                node.attributes.add(name=name, full_name=full_name, checkpoint_key=key)
        return self._ids[id(item)]

    def _add_slots(self, number: int, optimizer: Any, path: str, variables: list[Any]) -> None:
        for name in optimizer.get_slot_names():
            for variable_id, variable, variable_path in variables:
                if (slot := optimizer.get_slot(variable, name)) is not None:
                    slot_id = self._add(
                        slot, f"{variable_path}/.OPTIMIZER_SLOT/{path}/{_escaped(name)}"
                    )
                    self.proto.nodes[number].slot_variables.add(
                        original_variable_node_id=variable_id,
                        slot_name=name,
                        slot_variable_node_id=slot_id,
                    )
