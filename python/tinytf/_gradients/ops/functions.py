"""Calls, branches and loops whose bodies are functions, as TensorFlow 2 writes them."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from tinytf import dtypes, protos, raw_ops
from tinytf._framework.graph import Graph
from tinytf._framework.importer import import_graph_def
from tinytf._framework.signature import signature_of
from tinytf._framework.tensor import Tensor
from tinytf._gradients.ops.common import Op
from tinytf._gradients.ops.recomputed import by_recomputing
from tinytf._gradients.registry import gradient
from tinytf._ops.conditionals import cond, switch_case
from tinytf._ops.loops import while_loop
from tinytf.tensor_shape import TensorShape

_CALLS = ("PartitionedCall", "StatefulPartitionedCall")
_IFS, _CASES, _WHILES = ((name, f"Stateless{name}") for name in ("If", "Case", "While"))
# Stateful ops that give the same result when run again.
_REPEATABLE = {
    *(*_CALLS, *_IFS, *_CASES, *_WHILES, "ReadVariableOp", "ResourceGather", "ResourceGatherNd"),
    *("VariableShape", "Assert", "LookupTableFindV2", "LookupTableSizeV2"),
}

_libraries: weakref.WeakKeyDictionary[Graph, dict[str, Any]] = weakref.WeakKeyDictionary()


def _function(graph: Graph, name: str) -> Any:
    library = _libraries.setdefault(graph, {})
    if name not in library:
        # Copies, which do not keep the whole GraphDef alive.
        functions = graph.as_graph_def().library.function
        library.update({function.signature.name: deepcopy(function) for function in functions})
    return library[name]


def _first_port(node: Any, output_name: str) -> int:
    signature, port = signature_of(node.op), 0
    for output in signature.outputs if signature else ():
        if output.name == output_name:
            break
        if output.count_attr:
            port += node.attr[output.count_attr].i
        else:
            port += len(node.attr[output.type_list_attr].list.type) if output.type_list_attr else 1
    return port


def _inline(op: Op, name: str, arguments: Sequence[Tensor]) -> list[Tensor]:
    """The results of a function, from a copy of its nodes without their control edges."""
    function = _function(op.graph, name)
    nodes = {node.name: node for node in function.node_def}

    def tensor_name(reference: str) -> str:
        node, _, output = reference.partition(":")
        output_name, _, index = output.partition(":")
        port = _first_port(nodes[node], output_name) + int(index or 0) if node in nodes else 0
        return f"{node}:{port}"

    body, inputs = protos.GraphDef(), {}
    for declared, argument in zip(function.signature.input_arg, arguments, strict=True):
        body.node.add(name=declared.name, op="Placeholder").attr["dtype"].type = declared.type
        inputs[f"{declared.name}:0"] = raw_ops.Identity(input=argument)
    for node in function.node_def:
        signature = signature_of(node.op)
        if signature and signature.is_stateful and node.op not in _REPEATABLE:
            raise LookupError(
                f"No gradient defined for '{op.name}': its function {name} cannot be run again, "
                f"because of the {node.op} op '{node.name}'. Export the model for inference"
            )
        copy = body.node.add()
        copy.CopyFrom(node)
        copy.input[:] = [tensor_name(source) for source in node.input if source[0] != "^"]
        copy.attr.pop("_class", None)
    names = [tensor_name(function.ret[output.name]) for output in function.signature.output_arg]
    computed = import_graph_def(body, inputs, names, "function") or []
    return [inputs.get(name, tensor) for name, tensor in zip(names, computed, strict=True)]


@gradient(*_CALLS)
def _call(op: Op, *grads: Any) -> Any:
    return by_recomputing(op, grads, lambda *inputs: _inline(op, op.get_attr("f").name, inputs))


@gradient(*_IFS)
def _if(op: Op, *grads: Any) -> Any:
    def compute(condition: Tensor, *inputs: Tensor) -> Any:
        names = (op.get_attr(branch).name for branch in ("then_branch", "else_branch"))
        chosen, other = (functools.partial(_inline, op, name, inputs) for name in names)
        return cond(raw_ops.ToBool(input=condition), chosen, other, strict=True)

    return by_recomputing(op, grads, compute)


@gradient(*_CASES)
def _case(op: Op, *grads: Any) -> Any:
    def compute(index: Tensor, *inputs: Tensor) -> Any:
        names = [branch.name for branch in op.get_attr("branches")]
        return switch_case(index, [functools.partial(_inline, op, name, inputs) for name in names])

    return by_recomputing(op, grads, compute)


@gradient(*_WHILES)
def _while(op: Op, *grads: Any) -> Any:
    def compute(*inputs: Tensor) -> Any:
        # A handle is carried along unchanged, so it can be captured instead.
        carried = [None if tensor.dtype == dtypes.resource else tensor for tensor in inputs]

        def complete(values: Sequence[Any]) -> list[Tensor]:
            return [old if new is None else new for old, new in zip(inputs, values, strict=True)]

        def proceeds(*values: Any) -> Tensor:
            return raw_ops.ToBool(input=_inline(op, op.get_attr("cond").name, complete(values))[0])

        def body(*values: Any) -> list[Any]:
            results = _inline(op, op.get_attr("body").name, complete(values))
            return [None if old is None else new for old, new in zip(values, results, strict=True)]

        shapes = [TensorShape(None)] * len(inputs)
        return complete(while_loop(proceeds, body, carried, shapes, return_same_structure=True))

    return by_recomputing(op, grads, compute)
