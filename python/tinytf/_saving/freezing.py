"""Turning a graph's variables into constants."""

from __future__ import annotations

import collections
from collections.abc import Iterable
from typing import Any

from tinytf import dtypes, protos
from tinytf._core import raw_ops
from tinytf._saving.subgraphs import extract_sub_graph, node_name
from tinytf._values.tensor_util import make_tensor_proto

_VARIABLE_OPS = ("Variable", "VariableV2", "VarHandleOp")
_PASSING_OPS = ("Identity", "Switch", "Enter", "Exit", "Merge", "NextIteration")
# The op that does on a value what one does on a handle: its name, its attribute for the
# variable's dtype, and the attributes that carry over.
_VALUE_OPS = {
    "ReadVariableOp": ("Identity", "T", ()),
    "VariableShape": ("Shape", "T", ("out_type",)),
    "ResourceGather": ("GatherV2", "Tparams", ("Tindices", "batch_dims")),
    "ResourceGatherNd": ("GatherNd", "Tparams", ("Tindices",)),
}


def _value_tensor(graph: Any, node: Any) -> Any:
    handle = graph.get_tensor_by_name(f"{node.name}:0")
    if node.op != "VarHandleOp":
        return handle
    if handle in graph._variables:
        return graph._variables[handle]
    with graph.as_default():
        return raw_ops.ReadVariableOp(resource=handle, dtype=node.attr["dtype"].type)


def _make_constant(node: Any, value: Any, dtype: int) -> None:
    node.op = "Const"
    node.ClearField("attr")
    node.ClearField("experimental_type")
    node.attr["dtype"].type = dtype
    tensor = make_tensor_proto(value, dtypes.as_dtype(dtype))
    node.attr["value"].tensor.ParseFromString(tensor.SerializeToString())


def _take_value(node: Any, dtype: int, graph_def: Any) -> None:
    """Change a node that takes a handle into one that takes the value."""
    op, dtype_attr, kept = _VALUE_OPS[node.op]
    for name in set(node.attr) - {*kept, "_class", "_output_shapes"}:
        del node.attr[name]
    node.op, node.attr[dtype_attr].type = op, dtype
    if op == "GatherV2":
        axis = protos.NodeDef(name=f"{node.name}/axis", input=[f"^{node_name(node.input[1])}"])
        node.attr["Taxis"].type = dtypes.int32.as_datatype_enum
        batch_dims = node.attr["batch_dims"].i if "batch_dims" in node.attr else 0
        _make_constant(axis, batch_dims, node.attr["Taxis"].type)
        node.input.insert(2, axis.name)
        graph_def.node.append(axis)


def _rewrite_consumers(variable: Any, consumers: dict[str, list[Any]], graph_def: Any) -> None:
    """Follow a reference or handle through control flow, to the nodes that read it."""
    is_handle, dtype = variable.op == "VarHandleOp", variable.attr["dtype"].type
    pending, seen = list(consumers[variable.name]), set()
    while pending:
        node = pending.pop()
        if node.name in seen:
            continue
        seen.add(node.name)
        plain_op = node.op.removeprefix("Ref")
        if plain_op in _PASSING_OPS and (is_handle or plain_op != node.op):
            node.op, node.attr["T"].type = plain_op, dtype
            if "_output_shapes" in node.attr:
                del node.attr["_output_shapes"]
            pending += consumers[node.name]
        elif is_handle and node.op in _VALUE_OPS:
            _take_value(node, dtype, graph_def)
        elif is_handle:
            raise ValueError(
                f"Cannot freeze '{variable.name}': the outputs need '{node.name}' ({node.op}), "
                "which takes the variable itself. Freeze a graph built for inference, or list "
                "the variable in variable_names_blacklist"
            )


def convert_variables_to_constants(
    sess: Any,
    input_graph_def: Any,
    output_node_names: Iterable[str],
    variable_names_whitelist: Iterable[str] | None = None,
    variable_names_blacklist: Iterable[str] | None = None,
) -> Any:
    """The nodes that the outputs need, with each variable a constant of its value in `sess`."""
    graph_def = extract_sub_graph(input_graph_def, output_node_names)
    names = {node.name for node in graph_def.node if node.op in _VARIABLE_OPS}
    if variable_names_whitelist is not None:
        names &= set(variable_names_whitelist)
    names -= set(variable_names_blacklist or ())
    variables = [node for node in graph_def.node if node.name in names]
    values = sess.run([_value_tensor(sess.graph, node) for node in variables]) if names else []
    consumers = collections.defaultdict(list)
    for node in graph_def.node:
        for name in node.input[:1] if node.op.endswith("Switch") else node.input:
            if not name.startswith("^"):
                consumers[node_name(name)].append(node)
    for variable, value in zip(variables, values, strict=True):
        _rewrite_consumers(variable, consumers, graph_def)
        _make_constant(variable, value, variable.attr["dtype"].type)
    return graph_def
