"""Which object stands at each node of a stored object graph."""

from __future__ import annotations

import collections
from typing import Any

from tinytf._core.scopes import init_scope
from tinytf._core.tracking import Trackable
from tinytf._saving.object_graph import Stateful, attribute_name, children, is_optimizer
from tinytf._state.variables import Variable


class Matches:
    """Follows equal names from the root. `extend` goes on from where objects were missing."""

    def __init__(self, stored: Any, root: object) -> None:
        self._nodes = stored.nodes
        self.objects: dict[int, Any] = {0: root}
        # By key, in the order in which they were found.
        self.stateful: dict[str, Stateful] = {}
        # The nodes that have children with no object yet, and those children by name.
        self.open: dict[int, dict[str, int]] = {0: self._children(0)}
        # Under its optimizer's node, and under its variable's.
        self._slots: dict[int, list[tuple[int, Any]]] = collections.defaultdict(list)
        for number, node in enumerate(self._nodes):
            for slot in node.slot_variables:
                for owner in number, slot.original_variable_node_id:
                    self._slots[owner].append((number, slot))

    def _children(self, number: int) -> dict[str, int]:
        return {child.local_name: child.node_id for child in self._nodes[number].children}

    def _match(self, number: int, item: Any, pending: list[int]) -> None:
        self.objects[number] = item
        self.open[number] = self._children(number)
        pending.append(number)
        for attribute in self._nodes[number].attributes:
            if attribute.name == attribute_name(item):
                self.stateful[attribute.checkpoint_key] = item
        for owner, slot in self._slots.pop(number, ()):
            optimizer, variable = map(self.objects.get, (owner, slot.original_variable_node_id))
            if is_optimizer(optimizer) and isinstance(variable, Variable):
                self._match_slot(optimizer, variable, slot, pending)
                pending.append(owner)

    def _match_slot(
        self, optimizer: Any, variable: Variable, slot: Any, pending: list[int]
    ) -> None:
        # An optimizer that has not stepped yet has no slots for the stored ones to go to.
        if optimizer.get_slot(variable, slot.slot_name) is None:
            with variable.graph.as_default(), init_scope():
                optimizer._create_slots([variable])
        made = optimizer.get_slot(variable, slot.slot_name)
        if made is not None and slot.slot_variable_node_id not in self.objects:
            self._match(slot.slot_variable_node_id, made, pending)

    def extend(self) -> None:
        """Match whatever has been attached since the last time."""
        pending = list(self.open)
        # The list grows while it is walked.
        for number in pending:
            missing = self.open.pop(number, {})
            parts = children(self.objects[number]) if missing else {}
            for name, child in missing.items():
                if name in parts and child not in self.objects:
                    self._match(child, parts[name], pending)
            if missing := {name: n for name, n in missing.items() if n not in self.objects}:
                self.open[number] = missing

    def has_news(self) -> bool:
        """Whether an object that does not tell of its new parts has one of the missing."""
        return any(
            not missing.keys().isdisjoint(children(self.objects[number]))
            for number, missing in self.open.items()
            if not isinstance(self.objects[number], Trackable)
        )
