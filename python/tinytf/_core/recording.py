"""What a tape keeps of the operations that ran eagerly."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from tinytf import dtypes
from tinytf._core.context import Context
from tinytf._core.operation import attr_value
from tinytf._core.signature import signature_of
from tinytf._core.tensor import Tensor
from tinytf.tensor_shape import TensorShape

_positions = itertools.count(1)


class ExecutedOperation:
    """What a gradient function needs to know of an operation that has run."""

    _control_flow_context = None
    # Counts the operations that any tape has recorded.
    position = 0

    def __init__(
        self,
        type: str,
        inputs: Sequence[Tensor],
        outputs: list[Tensor],
        attrs: dict[str, Any],
        gradient_type: str | None,
    ) -> None:
        self.name = self.type = type
        self.inputs = tuple(inputs)
        self.outputs = outputs
        self._attrs = attrs
        self._gradient_type = gradient_type

    def get_attr(self, name: str) -> Any:
        """An attribute's value, as `Operation.get_attr` gives it."""
        signature = signature_of(self.type)
        spec = signature.attrs.get(name) if signature else None
        if spec is None or (name not in self._attrs and spec.default is None):
            raise ValueError(f"{self.type} has no attr named '{name}'")
        if name not in self._attrs:
            return attr_value(spec.default)  # type: ignore[arg-type]
        convert = _ATTR_READERS.get(spec.kind, lambda value: value)
        return (
            [convert(item) for item in self._attrs[name]]
            if spec.is_list
            else convert(self._attrs[name])
        )


_ATTR_READERS: dict[str, Any] = {
    "int": int,
    "float": float,
    "type": dtypes.as_dtype,
    "shape": lambda sizes: TensorShape(sizes).as_proto(),
    "string": lambda text: text.encode() if isinstance(text, str) else text,
}


class Recording:
    """The operations that this thread ran while a tape was on."""

    def __init__(self, graph: Context) -> None:
        self._graph = graph
        # By the identity of an output, which its operation keeps alive.
        self._producers: dict[int, ExecutedOperation] = {}
        self._variables: dict[Any, None] = {}

    def start(self) -> None:
        self._graph._state.recordings += (self,)

    def stop(self) -> None:
        state = self._graph._state
        state.recordings = tuple(other for other in state.recordings if other is not self)

    def add(self, operation: ExecutedOperation) -> None:
        operation.position = operation.position or next(_positions)
        self._producers.update(dict.fromkeys(map(id, operation.outputs), operation))
        if operation.inputs and operation.inputs[0].dtype is dtypes.resource:
            self._variables[self._graph._variables.get(operation.inputs[0])] = None

    def now(self) -> int | None:
        """The position of the next operation, or None while there has been none."""
        return next(_positions) if self._producers else None

    def position(self, operation: ExecutedOperation) -> int:
        return operation.position

    def producer(self, tensor: Tensor) -> ExecutedOperation | None:
        """The recorded operation that made `tensor`, or None."""
        return self._producers.get(id(tensor))

    def variables(self) -> list[Any]:
        """The variables that the recorded operations use."""
        return [variable for variable in self._variables if variable is not None]
