"""A node of a graph."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tinytf import _pickles, dtypes, protos
from tinytf._core import defaults
from tinytf._core.defaults import SessionLike
from tinytf._core.op_defs import op_def
from tinytf._core.signature import signature_of
from tinytf._core.tensor import Tensor
from tinytf._values.likes import Feeds

if TYPE_CHECKING:
    from tinytf._core.graph import Graph

_dtype_of = dtypes._BY_NUMBER.__getitem__


def attr_value(tagged: tuple[str, Any]) -> Any:
    """An attribute from the native graph, as `Operation.get_attr` returns it."""
    kind, value = tagged
    if kind == "list":
        return [attr_value(item) for item in value]
    if kind == "message":
        message = protos.AttrValue.FromString(value)
        return getattr(message, message.WhichOneof("value"))
    return _dtype_of(value) if kind == "type" else value


class Operation:
    """A node: an op `type`, with inputs, attributes and `outputs`."""

    __slots__ = ("__dict__", "__weakref__", "_id", "graph", "name", "outputs", "type")

    # The `cond` or `while_loop` being built when the operation was made.
    _control_flow_context: Any = None
    # In place of the gradient of `type`: a registered one's name, or a function.
    _gradient_type: Any = None

    def __init__(
        self, graph: Graph, id: int, name: str, type: str, output_types: list[int]
    ) -> None:
        self.graph = graph
        self._id = id
        self.name = name
        self.type = type
        self.outputs = [
            Tensor(self, index, _dtype_of(number)) for index, number in enumerate(output_types)
        ]

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        """The tensors that the operation takes."""
        operation = self.graph._operation
        return tuple(
            operation(id).outputs[port] for id, port in self.graph._native.inputs(self._id)
        )

    @property
    def control_inputs(self) -> list[Operation]:
        """The operations that run first."""
        return [self.graph._operation(id) for id in self.graph._native.control_inputs(self._id)]

    @property
    def device(self) -> str:
        """The device that the operation asks for; empty for any."""
        return self.graph._native.device(self._id)

    @property
    def node_def(self) -> protos.NodeDef:
        """A copy of the node as a `NodeDef`."""
        return protos.NodeDef.FromString(self.graph._native.node_def(self._id))

    @property
    def op_def(self) -> protos.OpDef:
        """The inputs, outputs and attributes of the operation's type."""
        signature = signature_of(self.type)
        if signature is None:
            raise ValueError(f"tinytf has no op {self.type}, which '{self.name}' is")
        return op_def(self.type, signature)

    def values(self) -> tuple[Tensor, ...]:
        """The outputs."""
        return tuple(self.outputs)

    def get_attr(self, name: str) -> Any:
        """An attribute's value. Strings are bytes; shapes and tensors are messages."""
        tagged = self.graph._native.attr(self._id, name)
        if tagged is None:
            raise ValueError(f"Operation '{self.name}' has no attr named '{name}'")
        return attr_value(tagged)

    def colocation_groups(self) -> list[bytes]:
        """The operations that this one is placed with, as `loc:@name`."""
        tagged = self.graph._native.attr(self._id, "_class")
        return (attr_value(tagged) if tagged else None) or [b"loc:@" + self.name.encode()]

    def run(self, feed_dict: Feeds = None, session: SessionLike | None = None) -> None:
        """Run the operation in `session`, or in the default session."""
        defaults.session_for(self.graph, session, f"run '{self.name}'").run(self, feed_dict)

    def _check_usable_in(self, context: Any) -> None:
        """Raise ValueError if the operation is in a loop that `context` is not in."""
        loop = self._control_flow_context and self._control_flow_context.loop
        while context is not None and context is not loop:
            context = context.outer
        if context is not loop:
            raise ValueError(
                f"Cannot use '{self.name}' outside its while loop: return it as a loop variable"
            )

    def _override_gradient(self, gradient: Any) -> None:
        """Use a function, or a registered gradient's name. An export keeps only the name."""
        self._gradient_type = gradient
        name = "CustomGradient" if callable(gradient) else gradient
        self._set_attr("_gradient_op_type", protos.AttrValue(s=name.encode()))

    def _update_input(self, index: int, tensor: Tensor) -> None:
        self.graph._check_owns(tensor)
        self.graph._native.set_input(self._id, index, tensor._endpoint)

    def _add_control_inputs(self, operations: Iterable[Operation]) -> None:
        ids = self.graph._native.control_inputs(self._id)
        for operation in operations:
            self.graph._check_owns(operation)
            ids.append(operation._id)
        self.graph._native.set_control_inputs(self._id, list(dict.fromkeys(ids)))

    def _add_control_input(self, operation: Operation) -> None:
        self._add_control_inputs([operation])

    def _set_device(self, device: Any) -> None:
        text = device.to_string() if hasattr(device, "to_string") else device or ""
        self.graph._native.set_device(self._id, text)

    def _set_attr(self, name: str, message: protos.AttrValue) -> None:
        self.graph._native.set_attr(self._id, name, message)

    def __reduce__(self) -> tuple[object, ...]:
        return _pickles.restore, ("element", self.graph, self.name)

    def __str__(self) -> str:
        return str(self.node_def)

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"
