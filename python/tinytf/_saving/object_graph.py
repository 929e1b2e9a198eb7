"""The objects that a `train.Checkpoint` reaches, and the keys of their variables.

An object takes part through a method `_checkpoint_children()` that returns its parts by name. An
optimizer needs none: its parts are its variables that are no slots, such as `beta1_power`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tinytf import protos
from tinytf._ops.variables import Variable

VALUE_ATTRIBUTE = "VARIABLE_VALUE"


def is_optimizer(item: Any) -> bool:
    """Whether `item` keeps slot variables."""
    return hasattr(item, "get_slot_names")


def is_trackable(item: Any) -> bool:
    """Whether `item` can hold something to save."""
    is_container = isinstance(item, (Variable, Mapping, list, tuple))
    return is_container or is_optimizer(item) or hasattr(item, "_checkpoint_children")


def children(item: Any) -> dict[str, Any]:
    """The parts of `item` that can hold something to save, by name."""
    if hasattr(item, "_checkpoint_children"):
        parts = item._checkpoint_children()
    elif is_optimizer(item):
        parts = {name: variable for (name, _), variable in item._non_slot_dict.items()}
    elif isinstance(item, Mapping):
        parts = item
    elif isinstance(item, (list, tuple)):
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
        self.variables: dict[str, Variable] = {}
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

    def _add(self, item: Any, path: str) -> int:
        if id(item) not in self._ids:
            self._ids[id(item)] = len(self._objects)
            self._objects.append((item, path))
            node = self.proto.nodes.add()
            if isinstance(item, Variable):
                key = f"{path}/.ATTRIBUTES/{VALUE_ATTRIBUTE}"
                self.variables[key] = item
                full_name = item.name.rpartition(":")[0]
                node.attributes.add(name=VALUE_ATTRIBUTE, full_name=full_name, checkpoint_key=key)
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
