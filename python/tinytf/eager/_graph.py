"""Eager execution as a graph that runs each operation instead of adding it.

The whole API builds through the default graph, so it needs no second implementation.
"""

from __future__ import annotations

import itertools
import random
import weakref
from collections.abc import Sequence
from typing import Any

from tinytf import _native, dtypes
from tinytf._client import placement
from tinytf._framework import device_spec
from tinytf._framework.graph import Graph
from tinytf._framework.operation import attr_value
from tinytf._framework.signature import signature_of
from tinytf.eager import _support
from tinytf.eager._tensor import EagerTensor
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
        inputs: Sequence[Any],
        outputs: list[Any],
        attrs: dict[str, Any],
        gradient_type: Any,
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

    def __init__(self, graph: EagerGraph) -> None:
        self._graph = graph
        self._producers: dict[Any, ExecutedOperation] = {}
        self._variables: dict[Any, None] = {}

    def start(self) -> None:
        self._graph._state.recordings += (self,)

    def stop(self) -> None:
        state = self._graph._state
        state.recordings = tuple(other for other in state.recordings if other is not self)

    def add(self, operation: ExecutedOperation) -> None:
        operation.position = operation.position or next(_positions)
        self._producers.update(dict.fromkeys(operation.outputs, operation))
        if operation.inputs and operation.inputs[0].dtype is dtypes.resource:
            self._variables[self._graph._variables.get(operation.inputs[0])] = None

    def now(self) -> int | None:
        """The position of the next operation, or None while there has been none."""
        return next(_positions) if self._producers else None

    def position(self, operation: ExecutedOperation) -> int:
        return operation.position

    def producer(self, tensor: Any) -> ExecutedOperation | None:
        """The recorded operation that made `tensor`, or None."""
        return self._producers.get(tensor)

    def variables(self) -> list[Any]:
        """The variables that the recorded operations use."""
        return [variable for variable in self._variables if variable is not None]


class EagerGraph(Graph):
    """The default graph after `enable_eager_execution`. It keeps no operations."""

    _is_eager = True

    def __init__(self) -> None:
        super().__init__()
        self._variables: Any = weakref.WeakValueDictionary()
        self._python_functions = _support.python_functions

    @property
    def seed(self) -> int | None:
        """The random seed. Setting it restarts every sequence."""
        return self._seed

    @seed.setter
    def seed(self, value: int | None) -> None:
        self._seed, self._op_seeds = value, random.Random(value)
        _native.forget_eager_kernels()

    def _draw_op_seed(self) -> int:
        return self._op_seeds.randint(0, 2**31 - 1)

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name` under the current name scope. Eager names need not be unique."""
        return self._state.prefix + name

    def control_dependencies(self, control_inputs: Any) -> Any:
        """A context that changes nothing: operations run in program order."""
        return self._scoped()

    def colocate_with(self, op: Any, ignore_existing: bool = False) -> Any:
        """A context that changes nothing: there is one device."""
        return self._scoped()

    def _device(self) -> str:
        name = ""
        for device in self._state.devices:
            if callable(device):
                raise RuntimeError("With eager execution, tf.device takes a name, not a function")
            name = "" if device is None else device_spec.merge_names(name, device)
        return "" if placement.defaults.allow_soft_placement else name

    def _add_operation(
        self, op_type: str, inputs: Sequence[Any], attrs: dict[str, Any], name: str
    ) -> Any:
        state = self._state
        if op_type == "Const":
            value = attrs["value"]
            values = [value.expand() if isinstance(value, _native.Padded) else value]
        elif op_type.startswith("Placeholder") and not inputs:
            raise RuntimeError("A placeholder needs a graph, but eager execution is enabled")
        else:
            device = self._device() if state.devices else ""
            values = _native.execute_op(
                op_type, device, [tensor._value for tensor in inputs], attrs, _support.threads()
            )
        outputs = [EagerTensor(value) for value in values]
        operation = ExecutedOperation(
            op_type, inputs, outputs, attrs, state.gradient_overrides.get(op_type)
        )
        for recording in state.recordings if inputs else ():
            recording.add(operation)
        return operation

    def _import(self, wire: bytes, prefix: str, input_map: list[Any]) -> list[int]:
        raise RuntimeError("Importing needs a graph: do it inside `with tf.Graph().as_default():`")

    def _new_recording(self) -> Recording:
        return Recording(self)


GRAPH = EagerTensor.graph = EagerGraph()
