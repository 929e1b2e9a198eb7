"""Ordering operations: groups, barriers and assertions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tinytf import dtypes, nest
from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.operation import Operation
from tinytf._core.scopes import control_dependencies, name_scope
from tinytf._values.operand import Operand


def no_op(name: str | None = None) -> Operation:
    """An operation that does nothing."""
    return raw_ops.NoOp(name=name)


def group(*inputs: Any, name: str | None = None) -> Operation:
    """An operation that finishes once all of `inputs`, which may be nested, have."""
    elements = [element for element in nest.flatten(inputs) if element is not None]
    for element in elements:
        if not hasattr(element, "device") and not hasattr(element, "op"):
            raise TypeError(f"tf.group takes tensors and operations, not {element!r}")
    with name_scope(name, "group_deps", elements) as scope, control_dependencies(elements):
        return no_op(scope)


def with_dependencies(
    dependencies: Iterable[Any], output_tensor: Any, name: str | None = None
) -> Any:
    """`output_tensor`, available only after `dependencies` have run."""
    dependencies = list(dependencies)
    with (
        name_scope(name, "control_dependency", [*dependencies, output_tensor]) as scope,
        control_dependencies(dependencies),
    ):
        if isinstance(output_tensor, IndexedSlices):
            values = raw_ops.Identity(input=output_tensor.values, name=scope)
            return IndexedSlices(values, output_tensor.indices, output_tensor.dense_shape)
        tensor = convert_to_tensor(output_tensor)
        identity = raw_ops.RefIdentity if tensor.dtype._is_ref_dtype else raw_ops.Identity
        return identity(input=tensor, name=scope)


def tuple(
    tensors: Iterable[Any], name: str | None = None, control_inputs: Iterable[Any] | None = None
) -> list[Any]:
    """`tensors`, each available only once all of them and `control_inputs` are."""
    tensors = list(tensors)
    with name_scope(name, "tuple", tensors):
        kept = (Operation, Operand, IndexedSlices, type(None))
        tensors = [item if isinstance(item, kept) else convert_to_tensor(item) for item in tensors]
        gates = [item for item in [*tensors, *(control_inputs or ())] if item is not None]
        if not gates:
            raise ValueError("tf.tuple needs at least one tensor")
        gate = group(gates)

        def gated(item: Any) -> Any:
            if isinstance(item, Operation):
                with control_dependencies([gate]):
                    return group(item)
            return None if item is None else with_dependencies([gate], item)

        return [gated(item) for item in tensors]


def Assert(
    condition: Any, data: Iterable[Any], summarize: int | None = None, name: str | None = None
) -> Operation:
    """An operation that fails, showing `summarize` elements of each of `data`, unless true."""
    data = list(data)
    with name_scope(name, "Assert", [condition, data]):
        return raw_ops.Assert(
            condition=convert_to_tensor(condition, dtypes.bool, "Condition"),
            data=data,
            summarize=summarize,
        )
