"""Adding a `GraphDef` to the default graph."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from tinytf import protos
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.graph import Graph
from tinytf._core.operation import Operation
from tinytf._core.scopes import context_of, get_default_graph, name_scope
from tinytf._core.tensor import Tensor
from tinytf._spelling import did_you_mean


def _text(name: object, role: str) -> str:
    if not isinstance(name, (str, bytes)):
        raise TypeError(f"{role} must be strings, not {type(name).__name__}")
    return name.decode() if isinstance(name, bytes) else name


def _endpoint(graph: Graph, name: str, value: object) -> tuple[int, int]:
    if name.startswith("^") and isinstance(value, Operation):
        graph._check_owns(value)
        return value._id, 0
    tensor = convert_to_tensor(value, name="_inputs")
    graph._check_owns(tensor)
    return tensor._endpoint


def _element(graph: Graph, ids: dict[str, int], name: str) -> Tensor | Operation:
    node, colon, index = name.partition(":")
    if node not in ids:
        hint = did_you_mean(node, ids)
        raise ValueError(f"Requested return element {name!r} is not in the GraphDef{hint}")
    operation = graph._operation(ids[node])
    if not colon:
        return operation
    if not index.isdigit() or int(index) >= len(operation.outputs):
        raise ValueError(f"Requested return element {name!r} is no output of {node!r}")
    return operation.outputs[int(index)]


def _check_known(input_names: Collection[str], graph_def: protos.GraphDef) -> None:
    known = {node.name for node in graph_def.node} if input_names else set()
    for name in input_names:
        if (node := name.removeprefix("^").partition(":")[0]) not in known:
            hint = did_you_mean(node, known)
            raise ValueError(f"The key {name!r} of input_map is not in the GraphDef{hint}")


def import_graph_def(
    graph_def: protos.GraphDef,
    input_map: Mapping[str, object] | None = None,
    return_elements: Iterable[str] | None = None,
    name: str | None = None,
    op_dict: None = None,
    producer_op_list: object = None,
) -> list[Any] | None:
    """Add the nodes of `graph_def` under the scope `name`, by default `import`.

    `input_map` replaces tensors of the `GraphDef` by existing ones. The result holds the tensors
    and operations that `return_elements` names. Unsupported ops import, and fail when run.
    `op_dict` and `producer_op_list` have no effect: unknown attributes are always kept.
    """
    kind = getattr(getattr(graph_def, "DESCRIPTOR", None), "name", type(graph_def).__name__)
    if kind != "GraphDef":
        raise TypeError(f"graph_def must be a GraphDef, not {kind}: see GraphDef.FromString")
    if not isinstance(input_map, (Mapping, type(None))):
        raise TypeError("input_map must map names to tensors")
    if isinstance(return_elements, (str, bytes)) and len(return_elements) > 1:
        raise ValueError(f"return_elements must be a list of names, such as [{return_elements!r}]")
    wanted = [_text(element, "return_elements") for element in return_elements or ()]
    inputs = {_text(key, "input_map's keys"): value for key, value in (input_map or {}).items()}

    _check_known(inputs, graph_def)
    if context_of(inputs.values())._is_eager:
        raise RuntimeError("Importing needs a graph: do it inside `with tf.Graph().as_default():`")
    with name_scope(name, "import", inputs.values()) as prefix:
        graph = get_default_graph()
        mapped = [(key, _endpoint(graph, key, value)) for key, value in inputs.items()]
        ids = graph._import(graph_def.SerializeToString(), prefix, mapped)
    state = graph._state
    if (
        state.devices
        or state.colocated_with
        or state.control_inputs
        or state.control_flow_context
        or state.gradient_overrides
    ):
        _apply_scopes(graph, ids)
    if return_elements is None:
        return None
    ids_by_name = {node.name: id for node, id in zip(graph_def.node, ids, strict=True)}
    replacements = {
        key if ":" in key else f"{key}:0": graph._operation(id).outputs[port]
        for key, (id, port) in mapped
        if not key.startswith("^")
    }
    return [
        replacements[element] if element in replacements else _element(graph, ids_by_name, element)
        for element in wanted
    ]


def _apply_scopes(graph: Graph, ids: list[int]) -> None:
    """Treat imported nodes as if they had been built under the current scopes."""
    state, context = graph._state, graph._state.control_flow_context
    operations = [graph._operation(id) for id in sorted(ids)]
    for operation in operations:
        operation._control_flow_context = context
        operation._gradient_type = state.gradient_overrides.get(operation.type)
        graph._apply_devices(operation)
    first = min(ids, default=0)
    for operation in operations:
        inputs = operation.inputs
        is_source = not any(tensor.op._id >= first for tensor in inputs)
        control_inputs = state.control_inputs if is_source else ()
        if context is not None:
            admitted, control_inputs = context.admit(operation.type, inputs, control_inputs)
            for index, tensor in enumerate(admitted):
                operation._update_input(index, tensor)
        operation._add_control_inputs(control_inputs)
