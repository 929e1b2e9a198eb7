"""The tensors that functional models are written with, and the calls that made them.

They are a graph's tensors, so every op takes them. Without eager execution that graph is the
default one, as in TensorFlow 1. With it, the graph holds shapes and never runs.
"""

from __future__ import annotations

import dataclasses
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tinytf import dtypes, nest
from tinytf._core import raw_ops
from tinytf._core.context import Attrs, Context
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.defaults import stacks
from tinytf._core.eager_context import EAGER
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.graph import Graph
from tinytf._core.operation import Operation
from tinytf._core.tensor import Tensor
from tinytf._core.tracing import FunctionGraph, home_context

if TYPE_CHECKING:
    from tinytf._keras.layer import Layer


class _Calls(threading.local):
    def __init__(self) -> None:
        # The layer whose `call` is running, and the `training` that it was given.
        self.layer: Layer | None = None
        self.training: Any = None
        self.is_loading = False


calls = _Calls()


class SymbolicGraph(Graph):
    """Only tensors keep their operations alive, and through those their layers."""

    def __init__(self) -> None:
        super().__init__()
        self._operations = weakref.WeakValueDictionary()  # type: ignore[assignment]

    def _add_operation(
        self, op_type: str, inputs: Sequence[Tensor], attrs: Attrs, name: str
    ) -> Operation:
        inputs = [self._adopt(tensor) for tensor in inputs]
        operation = super()._add_operation(op_type, inputs, attrs, name)
        vars(operation)["_kept_inputs"] = inputs
        return operation

    def _capture(self, handle: EagerTensor) -> Tensor:
        op_type, attrs = "Placeholder", {"dtype": handle._value.dtype, "shape": []}
        if (variable := EAGER._variables.get(handle)) is not None:
            op_type = "VarHandleOp"
            attrs = {"dtype": variable.dtype.as_datatype_enum, "shape": variable._sizes()}
        tensor = self._add_operation(op_type, (), attrs, self.unique_name("capture")).outputs[0]
        vars(tensor).update(_keras_handle=handle, _kept_variable=variable)
        return tensor


SYMBOLIC = SymbolicGraph()


class Trace(FunctionGraph):
    """A function that Keras traces. It takes over the constants of a TensorFlow 1 graph."""

    def _adopt(self, tensor: Tensor) -> Tensor:
        if tensor.op.type == "Const" and tensor.graph is not self:
            tensor = constant_value(tensor)
        return super()._adopt(tensor)


class ShapeTrace(Trace):
    """A function that is traced only to make weights and to learn shapes."""


def is_inferring_shapes() -> bool:
    """Whether the layers being called will never run, or not before a file gives them state."""
    return calls.is_loading or any(isinstance(it, ShapeTrace) for it in stacks.contexts)


def constant_value(tensor: Tensor) -> EagerTensor:
    """What a `Const` operation gives, as an eager tensor."""
    with EAGER.as_default():
        return raw_ops.Const(value=tensor.op.get_attr("value"), dtype=tensor.dtype)


def home() -> Context:
    """Where weights live: eager execution or a TensorFlow 1 graph, outside all functions."""
    context = home_context()
    return EAGER if context is SYMBOLIC else context


def symbolic_graph() -> Graph:
    """The graph that `Input` adds to."""
    context = home()
    return context if isinstance(context, Graph) else SYMBOLIC


@dataclasses.dataclass(eq=False)
class Node:
    """One call of a layer on symbolic tensors."""

    layer: Layer
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    outputs: Any

    @property
    def input_tensors(self) -> Any:
        return self.args[0] if self.args else self.outputs

    @property
    def output_tensors(self) -> Any:
        return self.outputs

    @property
    def outbound_layer(self) -> Layer:
        return self.layer

    @property
    def inbound_layers(self) -> Any:
        layers = [node.layer for node in map(node_of, self.sources()) if node]
        return layers[0] if len(layers) == 1 else layers

    def sources(self) -> list[Tensor]:
        """The symbolic tensors among the arguments."""
        return [leaf for leaf in flat_arguments([self.args, self.kwargs]) if is_symbolic(leaf)]

    def record(self) -> None:
        """Tell the layer and the outputs of this call."""
        for index, tensor in enumerate(nest.flatten(self.outputs)):
            if isinstance(tensor, Tensor):
                history = (self.layer, len(self.layer._inbound_nodes), index)
                vars(tensor).update(_keras_node=self, _keras_history=history)
                if is_symbolic(mask := mask_of(tensor)) and tensor.graph is SYMBOLIC:
                    vars(mask)["_keras_masked"] = tensor
        self.layer._inbound_nodes.append(self)


def flat_arguments(arguments: Any) -> list[Any]:
    """The leaves of a call's arguments, with the bounds of slices."""
    return [
        part
        for leaf in nest.flatten(arguments)
        for part in ((leaf.start, leaf.stop, leaf.step) if type(leaf) is slice else (leaf,))
    ]


def map_arguments(function: Callable[[Any], Any], arguments: Any) -> Any:
    """The arguments with `function` applied to what `flat_arguments` gives."""

    def mapped(leaf: Any) -> Any:
        is_slice = type(leaf) is slice
        return slice(*map(function, flat_arguments(leaf))) if is_slice else function(leaf)

    return nest.map_structure(mapped, arguments)


def is_symbolic(value: object) -> bool:
    return isinstance(value, Tensor) and not isinstance(value, EagerTensor)


def node_of(tensor: Tensor) -> Node | None:
    return vars(tensor).get("_keras_node")


def is_keras_tensor(x: object) -> bool:
    """Whether `x` came from `Input`, or from a layer that was called on such a tensor."""
    return isinstance(x, Tensor) and (x.graph is SYMBOLIC or node_of(x) is not None)


def mask_of(value: object) -> Tensor | None:
    """The mask that a layer attached to its output."""
    return getattr(value, "_keras_mask", None)


def with_mask(tensor: Any, mask: Any) -> Tensor:
    """A new tensor with this mask, so that `tensor` keeps its own."""
    result = raw_ops.Identity(input=tensor)
    result._keras_mask = (
        mask if mask is None or isinstance(mask, Tensor) else convert_to_tensor(mask)
    )
    return result


def stand_in(tensor: Any) -> Any:
    """A tensor of the current graph, of which as much is known as of `tensor`."""
    if not is_symbolic(tensor):
        return tensor
    sizes = tensor._sizes()
    is_short = tensor.dtype in (dtypes.int32, dtypes.int64) and sizes is not None and len(sizes) < 2
    known = tensor._partial_ints() if is_short else None
    if known and any(size is not None for size in known):
        unknown = raw_ops.Placeholder(dtype=tensor.dtype, shape=[])
        parts = [unknown if size is None else constant(size, tensor.dtype) for size in known]
        made = raw_ops.Pack(values=parts) if sizes else parts[0]
    else:
        made = raw_ops.Placeholder(dtype=tensor.dtype.base_dtype, shape=sizes)
    if (mask := mask_of(tensor)) is not None:
        vars(made)["_keras_mask"] = nest.map_structure(stand_in, mask)
    return made
