"""The room in queues that a run will free itself.

A run's steps follow each other, so its enqueue must not wait for its own dequeue.
"""

from __future__ import annotations

import contextvars
from collections.abc import Collection, Iterable, Mapping
from types import MappingProxyType

from tinytf._core.operation import Operation
from tinytf._core.tensor import Tensor

# By the name under which the queue is shared.
extra_room: contextvars.ContextVar[Mapping[str, int]] = contextvars.ContextVar(
    "extra_room", default=MappingProxyType({})
)


def room_freed_by(targets: Iterable[Operation], fed: Collection[Tensor]) -> dict[str, int]:
    """How many elements the run of `targets` takes from each queue that it also adds to."""
    seen, taken, filled = set(targets), dict[str, int](), set()
    waiting = list(seen)
    while waiting:
        op = waiting.pop()
        sources = {tensor.op for tensor in op.inputs if tensor not in fed} | {*op.control_inputs}
        waiting += sources - seen
        seen |= sources
        is_dequeue = op.type.startswith("QueueDequeue")
        if (is_dequeue or op.type.startswith("QueueEnqueue")) and not op.inputs[0].op.inputs:
            queue = op.inputs[0].op
            name = queue.node_def.attr["shared_name"].s.decode() or queue.name
            if is_dequeue:
                counts = op.inputs[1]._partial_ints() if len(op.inputs) > 1 else None
                taken[name] = taken.get(name, 0) + ((counts or [1])[0] or 1)
            else:
                filled.add(name)
    return {name: count for name, count in taken.items() if name in filled}
