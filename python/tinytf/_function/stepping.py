"""Running a piece of graph one eager operation at a time, so that a tape records each.

A value arrives in an iteration of a frame. A dead value is one that never arrives.
"""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Any

from tinytf._core import raw_ops
from tinytf._core.eager_context import EAGER
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.operation import Operation
from tinytf._core.pieces import Piece
from tinytf._core.signature import signature_of
from tinytf._core.tensor import Tensor

# For each enclosing loop, its name and the number of the iteration.
_Place = tuple[tuple[bytes, int], ...]
_Source = Tensor | Operation


def _is_true(condition: Tensor) -> bool:
    return bool(raw_ops.ToBool(input=condition))


def _outputs(piece: Piece, op: Operation, inputs: list[Tensor]) -> Sequence[Tensor]:
    kind = op.type.removeprefix("Stateless")
    if callee := piece.callee(op):
        return step_through(callee, inputs)
    if kind == "If":
        branch = "then_branch" if _is_true(inputs[0]) else "else_branch"
        return step_through(piece.body(op, branch), inputs[1:])
    if kind == "Case":
        index, count = int(inputs[0]), len(op.get_attr("branches"))
        branch_index = index if 0 <= index < count else count - 1
        return step_through(piece.body(op, "branches", branch_index), inputs[1:])
    if kind == "While":
        while _is_true(step_through(piece.body(op, "cond"), inputs)[0]):
            inputs = step_through(piece.body(op, "body"), inputs)
        return inputs
    if kind == "Const":
        return [EagerTensor(op.graph._native.value(op.outputs[0]._endpoint))]
    if kind in ("NoOp", "LoopCond", "PlaceholderWithDefault"):
        return inputs
    if (signature := signature_of(op.type)) is None:
        raise NotImplementedError(f"tinytf has no op {op.type}, which '{op.name}' is")
    attrs = {name: attr.to_native(op.get_attr(name)) for name, attr in signature.attrs.items()}
    overrides = {op.type: op._gradient_type} if op._gradient_type else {}
    with EAGER._scoped(gradient_overrides=overrides):
        return EAGER.run(op.type, inputs, attrs)


class _Run:
    def __init__(self, piece: Piece) -> None:
        self._piece = piece
        self._sources = {op: (op.inputs, op.control_inputs) for op in piece.operations}
        self._users = collections.defaultdict(list)
        for op, (inputs, waits) in self._sources.items():
            for source in (*inputs, *waits):
                self._users[source].append(op)
        self.values: dict[tuple[_Source, _Place], Any] = {}
        self._pending: collections.deque[tuple[Operation, _Place]] = collections.deque(
            (op, ()) for op, sources in self._sources.items() if not any(sources)
        )
        self._done: set[tuple[Operation, _Place]] = set()
        # By a loop's first iteration: how many have begun, and what all of them get.
        self._iterations: dict[_Place, int] = collections.defaultdict(lambda: 1)
        self._invariants: dict[_Place, list[Any]] = collections.defaultdict(list)

    def give(self, op: Operation, place: _Place, outputs: Sequence[Tensor | None]) -> None:
        made: list[tuple[Any, object]] = [(op, op), *zip(op.outputs, outputs, strict=False)]
        for source, value in made:
            if value is not None and (source, place) not in self.values:
                self.values[source, place] = value
                self._pending += [(user, place) for user in self._users[source]]

    def finish(self) -> None:
        while self._pending:
            op, place = step = self._pending.popleft()
            inputs, waits = self._sources[op]
            found = [self.values.get((tensor, place)) for tensor in inputs]
            live = [value for value in found if value is not None]
            has_inputs = bool(live) if op.type.endswith("Merge") else len(live) == len(found)
            is_ready = has_inputs and all((other, place) in self.values for other in waits)
            if is_ready and step not in self._done:
                self._done.add(step)
                self._run(op, place, found, live)

    def _run(self, op: Operation, place: _Place, found: list[Any], live: list[Tensor]) -> None:
        kind = op.type.removeprefix("Ref")
        if kind == "Merge":
            port = next(port for port, value in enumerate(found) if value is not None)
            self.give(op, place, [live[0], EagerTensor(port)])
        elif kind == "Switch":
            self.give(op, place, [None, live[0]] if live[1] else [live[0], None])
        elif kind == "Exit":
            self.give(op, place[:-1], live)
        elif kind == "Enter":
            name, is_constant = op.get_attr("frame_name"), op.get_attr("is_constant")
            first = (*place, (name, 0))
            self._invariants[first] += [(op, live)] * is_constant
            for number in range(self._iterations[first] if is_constant else 1):
                self.give(op, (*place, (name, number)), live)
        elif kind == "NextIteration":
            *outer, (name, number) = place
            first, following = (*outer, (name, 0)), (*outer, (name, number + 1))
            if self._iterations[first] == number + 1:
                self._iterations[first] += 1
                for enter, values in self._invariants[first]:
                    self.give(enter, following, values)
            self.give(op, following, live)
        else:
            self.give(op, place, _outputs(self._piece, op, live))


def step_through(piece: Piece, arguments: Sequence[Tensor]) -> list[Tensor]:
    """The results of a piece for eager arguments."""
    EAGER._python_functions.update(piece.graph._python_functions)
    run = _Run(piece)
    for parameter, argument in zip(piece.parameters, arguments, strict=True):
        run.give(parameter.op, (), [*[None] * parameter.value_index, argument])
    run.finish()
    return [run.values[result, ()] for result in piece.results]
