"""The loops and branches of a graph, read from its edges, so that imported graphs have them too."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from tinytf._core.operation import Operation
from tinytf._core.tensor import Tensor

# A predicate, and the port of a `Switch` on it that is live.
Guard = tuple[Tensor, int]


def kind_of(op: Operation) -> str:
    """The op type, with `RefSwitch` and the like under their plain names."""
    return op.type.removeprefix("Ref")


def is_invariant(op: Operation) -> bool:
    """Whether `op` brings an outer value into every iteration."""
    return kind_of(op) == "Enter" and op.get_attr("is_constant")


def entry_of(op: Operation) -> Operation | None:
    """The `Enter` of a loop variable's `Merge`; None for any other operation."""
    if kind_of(op) != "Merge":
        return None
    sources = (tensor.op for tensor in op.inputs)
    return next((op for op in sources if kind_of(op) == "Enter" and not is_invariant(op)), None)


def is_loop_switch(op: Operation) -> bool:
    """Whether `op` sends a loop variable to the body or the exit."""
    return kind_of(op) == "Switch" and op.inputs[1].op.type == "LoopCond"


class Place(NamedTuple):
    """The loops around a value, and the guards within the innermost under which it is live."""

    frames: tuple[str, ...] = ()
    guards: tuple[Guard, ...] = ()


def _joined(places: Iterable[Place]) -> Place:
    frames: tuple[str, ...] = ()
    guards: dict[Guard, None] = {}
    for place in places:
        frames = max(frames, place.frames, key=len)
        guards.update(dict.fromkeys(place.guards))
    return Place(frames, tuple(guards))


def _original(predicate: Tensor) -> Tensor:
    """The tensor that a predicate is a copy of, which tells that two guards are the same."""
    while predicate.op.type in ("Identity", "Switch") and not is_loop_switch(predicate.op):
        source = predicate.op.inputs[0]
        if source.dtype._is_ref_dtype:
            break
        predicate = source
    return predicate


class Places:
    """Finds and remembers the `Place` of tensors."""

    def __init__(self) -> None:
        self._known: dict[Operation, Place] = {}

    def of(self, tensor: Tensor) -> Place:
        pending = [tensor.op]
        while pending:
            op = pending.pop()
            if op in self._known:
                continue
            tensors, controls = self._sources(op)
            sources = [*(tensor.op for tensor in tensors), *controls]
            if missing := [source for source in sources if source not in self._known]:
                pending += [op, *missing]
            else:
                self._known[op] = self._place(op, tensors, controls)
        return self._of_output(tensor)

    @staticmethod
    def _sources(op: Operation) -> tuple[Iterable[Tensor], list[Operation]]:
        if kind_of(op) == "Exit":
            # The result is where the loop's first value came from.
            op = entry_of(op.inputs[0].op.inputs[0].op) or op
        elif entry := entry_of(op):
            return entry.outputs, []
        return op.inputs, op.control_inputs

    def _of_output(self, tensor: Tensor) -> Place:
        op = tensor.op
        place = self._known[op]
        if kind_of(op) != "Switch" or is_loop_switch(op):
            return place
        return _joined([place, Place((), ((_original(op.inputs[1]), tensor.value_index),))])

    def _place(self, op: Operation, tensors: Iterable[Tensor], controls: list[Operation]) -> Place:
        inputs = [self._of_output(tensor) for tensor in tensors]
        place = _joined([*inputs, *(self._known[control] for control in controls)])
        if kind_of(op) == "Enter":
            return Place((*place.frames, op.get_attr("frame_name")))
        if kind_of(op) == "Merge":
            shared = [g for g in place.guards if all(g in other.guards for other in inputs)]
            return Place(place.frames, tuple(shared))
        return place
