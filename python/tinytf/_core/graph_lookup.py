"""Finding a graph's operations and tensors by name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tinytf import _native
from tinytf._core.operation import Operation
from tinytf._core.tensor import Tensor
from tinytf._spelling import did_you_mean

if TYPE_CHECKING:
    from tinytf._core.graph import Graph


def find(graph: Graph, name: str, allow_tensor: bool, allow_operation: bool) -> Tensor | Operation:
    """The tensor `node:index`, or the operation `node`."""
    node, colon, index = name.partition(":")
    if colon and not (index.isascii() and index.isdigit()):
        raise ValueError(f"{name!r} is no tensor name, which has the form <op_name>:<output_index>")
    if colon and not allow_tensor:
        raise ValueError(f"{name!r} names a tensor, not an operation: use {node!r}")
    if not colon and not allow_operation:
        raise ValueError(f"{name!r} names an operation, not a tensor: use {name + ':0'!r}")
    id = graph._native.find(node)
    if id is None:
        hint = did_you_mean(node, graph._native.names(range(graph.version)))
        raise KeyError(f"The graph has no operation named {node!r}{hint}")
    operation = graph._operation(id)
    if not colon:
        return operation
    if int(index) >= len(operation.outputs):
        if operation.type not in _native.op_names() and not graph._native.has_function(
            operation.type
        ):
            raise KeyError(f"{name!r} needs the op {operation.type}, which tinytf does not support")
        raise KeyError(
            f"There is no tensor {name!r}: {node!r} has {len(operation.outputs)} outputs"
        )
    return operation.outputs[int(index)]
