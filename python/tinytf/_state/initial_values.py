"""Lets one initializer run set up variables whose initial values read other variables."""

from __future__ import annotations

from tinytf._core.operation import Operation
from tinytf._core.signature import signature_of
from tinytf._core.tensor import Tensor

# What lies behind these is guarded already, or cannot be copied.
_BARRIERS = frozenset({"Merge", "Exit", "IsVariableInitialized", "VarIsInitializedOp"})


def guard_initial_value(initial: Tensor) -> Tensor:
    """`initial`, recomputed with each variable replaced by its `initialized_value`."""
    variables = initial.graph._variables
    outputs: dict[Operation, list[Tensor]] = {}
    pending = [initial.op]
    while pending:
        operation = pending.pop()
        if operation in outputs:
            continue
        signature = signature_of(operation.type)
        inputs = () if operation.type in _BARRIERS else operation.inputs
        is_read = operation.type == "ReadVariableOp"
        variable = variables.get(inputs[0] if is_read else operation.outputs[0])
        is_value = is_read or operation.type != "VarHandleOp"
        if variable is not None and is_value and variable.initial_value is not None:
            outputs[operation] = [variable.initialized_value()]
            continue
        if signature is None or any(argument.is_ref for argument in signature.inputs):
            outputs[operation] = operation.outputs
            continue
        if missing := [tensor.op for tensor in inputs if tensor.op not in outputs]:
            pending += [operation, *missing]
            continue
        guarded = tuple(outputs[tensor.op][tensor.value_index] for tensor in inputs)
        if all(new is old for new, old in zip(guarded, inputs, strict=True)):
            outputs[operation] = operation.outputs
            continue
        attrs = {
            name: attr.to_native(operation.get_attr(name)) for name, attr in signature.attrs.items()
        }
        name = initial.graph.unique_name(operation.name.rpartition("/")[2])
        outputs[operation] = initial.graph._add_operation(
            operation.type, guarded, attrs, name
        ).outputs
    return outputs[initial.op][initial.value_index]
