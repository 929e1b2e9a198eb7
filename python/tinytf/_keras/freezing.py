"""A Keras file as a SavedModel in memory, which `tinytf.load` then runs in its sandbox."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tinytf import nest, protos
from tinytf._core import raw_ops
from tinytf._core.context import Attrs
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.eager_context import EAGER
from tinytf._core.operation import Operation
from tinytf._core.tensor import Tensor
from tinytf._keras import symbolic
from tinytf._keras.loading import load_model
from tinytf._keras.weighted import scope_name
from tinytf._models.names import DEFAULT_SIGNATURE
from tinytf._saving.signature_defs import predict_signature_def


class _Frozen(symbolic.Trace):
    """A trace in which reading one of `fixed`, the identities of handles, gives a constant."""

    def __init__(self, fixed: set[int]) -> None:
        super().__init__()
        self._fixed = fixed

    def _add_operation(
        self, op_type: str, inputs: Sequence[Tensor], attrs: Attrs, name: str
    ) -> Operation:
        if op_type not in ("ReadVariableOp", "ResourceGather") or id(inputs[0]) not in self._fixed:
            return super()._add_operation(op_type, inputs, attrs, name)
        value = self._constant(EAGER._variables[inputs[0]]._now()._value, None)
        if op_type == "ResourceGather":
            batch_dims = attrs.get("batch_dims", 0)
            value = raw_ops.GatherV2(
                params=value, indices=inputs[1], axis=batch_dims, batch_dims=batch_dims
            )
        return value.op


def _output_keys(model: Any, outputs: Any) -> list[str]:
    """A dict's keys, or else the names of the last layers; with a number where they repeat."""
    names = model.output_names
    if isinstance(outputs, Mapping):
        names = [path for path, _ in nest.flatten_with_joined_string_paths(outputs)]
    keys: dict[str, None] = {}
    for index, name in enumerate(names):
        keys[f"{name}_{index}" if name in keys else name] = None
    return list(keys)


def _trace(model: Any, graph: _Frozen) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    network, inputs = model._network, {}
    with graph.as_default():
        for name, declared in zip(model.input_names, network.flat_inputs, strict=True):
            sizes = declared._sizes() and [network.batch_size, *declared._sizes()[1:]]
            inputs[name] = raw_ops.Placeholder(
                dtype=declared.dtype, shape=sizes, name=scope_name(name)
            )
        results = model.predict_step(
            (list(inputs.values()),) if len(inputs) > 1 else (*inputs.values(),)
        )
        named = zip(_output_keys(model, results), nest.flatten(results), strict=True)
        with graph.control_dependencies(graph._order.effects()):
            return inputs, {
                key: raw_ops.Identity(
                    input=convert_to_tensor(result), name=f"outputs/{scope_name(key)}"
                )
                for key, result in named
            }


def _state_initializer(graph: _Frozen, path: str) -> Operation:
    """An operation that gives the variables that are left, such as states, their values."""
    assignments = []
    for outer, inner in graph.captures:
        if inner.op.type == "Placeholder":
            raise ValueError(f"{path} has a layer with a table: use keras.models.load_model")
        if inner.op.type == "VarHandleOp":
            value = graph._adopt(EAGER._variables[outer]._now())
            attrs, name = {"dtype": value.dtype.as_datatype_enum}, graph.unique_name("initialize")
            # Not in program order, which would make it wait for the model.
            assign = super(symbolic.FunctionGraph, graph)._add_operation
            assignments.append(assign("AssignVariableOp", [inner, value], attrs, name))
    with graph.as_default(), graph.control_dependencies(assignments):
        return raw_ops.NoOp(name="initialize")


def saved_model_of(path: str, custom_objects: Mapping[str, Any] | None = None) -> bytes:
    """A serialised `SavedModel`, whose collections give the order of the inputs and outputs."""
    with EAGER.as_default():
        model = load_model(path, custom_objects)
        if model._network is None:
            raise ValueError(f"{path} does not state its inputs: use keras.models.load_model")
        fixed = {id(variable._handle) for variable in model.weights}
        inputs, outputs = _trace(model, graph := _Frozen(fixed))
        if written := fixed & {id(outer) for outer, _ in graph.captures}:
            inputs, outputs = _trace(model, graph := _Frozen(fixed - written))
        initializer = _state_initializer(graph, path)
    meta_graph = protos.MetaGraphDef(meta_info_def={"tags": ["serve"]})
    meta_graph.signature_def[DEFAULT_SIGNATURE].CopyFrom(predict_signature_def(inputs, outputs))
    meta_graph.collection_def["saved_model_main_op"].node_list.value.append(initializer.name)
    for name, keys in (("tinytf_input_order", inputs), ("tinytf_output_order", outputs)):
        meta_graph.collection_def[name].bytes_list.value.extend(key.encode() for key in keys)
    # Messages merge when joined, so the weights need not pass through protobuf's objects.
    graph_def = _field(protos.MetaGraphDef, "graph_def", graph._native.graph_def(False))
    return _field(protos.SavedModel, "meta_graphs", meta_graph.SerializeToString() + graph_def)


def _field(message: Any, name: str, content: bytes) -> bytes:
    """`content` as the field `name` of a message."""
    header, length = [message.DESCRIPTOR.fields_by_name[name].number << 3 | 2], len(content)
    while length > 0x7F:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length]) + content
