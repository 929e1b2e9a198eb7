"""The control dependencies that make a function's stateful operations run as they were written."""

from __future__ import annotations

import contextlib
import enum
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tinytf import _native, dtypes
from tinytf._core.operation import Operation
from tinytf._core.signature import signature_of

# Their `flow` and their handles order these.
_SELF_ORDERED = ("TensorArray", "Stack", "Placeholder")


class Effect(enum.IntEnum):
    """What an operation does besides computing. Each kind waits for more than the one before."""

    NONE = 0
    READS = 1
    # Asserts or prints, and so runs although nothing uses it.
    REPORTS = 2
    CHANGES = 3


@functools.cache
def effect_of(op_type: str) -> Effect:
    signature = signature_of(op_type)
    if signature is None or not signature.is_stateful or op_type.startswith(_SELF_ORDERED):
        return Effect.NONE
    calls = any(attr.kind == "function" for attr in signature.attrs.values())
    if calls or _native.op_changes_state(op_type) or op_type.startswith(("Write", "Save")):
        return Effect.CHANGES
    if not signature.outputs or op_type == "Print":
        return Effect.REPORTS
    resource = dtypes.resource.as_datatype_enum
    has_handle = any(argument.dtype == resource for argument in signature.inputs)
    return Effect.READS if has_handle or op_type.startswith(("Read", "Restore")) else Effect.NONE


class _Waiting(NamedTuple):
    """What the next operations of one branch or loop, or of the top level, must follow."""

    change: list[Operation]
    report: list[Operation]
    reads: list[Operation]


class ProgramOrder:
    """Reads follow the last change, and a change follows all before it.

    `context` is a branch or loop, or None. What happened inside one reaches the enclosing one as a
    single operation, since its own may never run.
    """

    def __init__(self) -> None:
        self._waiting: dict[Any, _Waiting | None] = {None: _Waiting([], [], [])}
        self._strongest: dict[Any, Effect] = {}
        self._is_differentiating = False
        self._loose: list[Operation] = []

    @contextlib.contextmanager
    def differentiating(self) -> Iterator[None]:
        """Gradients run under guards that no context tells of, so nothing may wait for them."""
        outer, self._is_differentiating = self._is_differentiating, True
        try:
            yield
        finally:
            self._is_differentiating = outer

    def _in(self, context: Any) -> _Waiting | None:
        if context not in self._waiting:
            outer = self._in(context.outer)
            self._waiting[context] = outer and _Waiting(*map(list, outer))
        return self._waiting[context]

    def before(self, effect: Effect, context: Any) -> list[Operation]:
        """What a new operation with this effect must wait for."""
        waiting = self._in(context) if effect else None
        return [op for group in waiting[:effect] for op in group] if waiting else []

    def add(self, effect: Effect, context: Any, operation: Operation) -> None:
        waiting = self._in(context) if effect else None
        if waiting is None:
            return
        if self._is_differentiating:
            if effect > Effect.READS and not (context and context.loop):
                self._loose.append(operation)
            return
        self._strongest[context] = max(effect, self._strongest.get(context, effect))
        if effect is Effect.READS:
            waiting.reads.append(operation)
        elif effect is Effect.REPORTS:
            waiting.report[:] = [operation]
        else:
            self._waiting[context] = _Waiting([operation], [], [])

    def leave(self, context: Any) -> tuple[Effect, Sequence[Operation]]:
        """The strongest effect in a finished branch or loop, and what must run in it."""
        operations = [op for op in self.before(Effect.CHANGES, context) if context.contains(op)]
        self._waiting[context] = None
        return self._strongest.pop(context, Effect.NONE), operations

    @property
    def changes_state(self) -> bool:
        return self._strongest.get(None) is Effect.CHANGES

    def effects(self) -> list[Operation]:
        """What must run, whatever the results need."""
        return [*self.before(Effect.REPORTS, None), *self._loose]
