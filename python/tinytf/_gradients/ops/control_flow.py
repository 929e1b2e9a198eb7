"""The ops of a `cond`. A gradient is dead whenever the value that it belongs to is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices
from tinytf._core.tensor import Tensor
from tinytf._gradients import frames
from tinytf._gradients.ops.common import Op
from tinytf._gradients.registry import gradient, no_gradient
from tinytf._gradients.values import as_slices, value_shape, zeros_for
from tinytf._ops import math_ops

no_gradient("PyFunc PyFuncStateless")


def _each_part(function: Callable[[Tensor], Tensor], grad: Any) -> Any:
    if isinstance(grad, IndexedSlices):
        return IndexedSlices(function(grad.values), function(grad.indices), grad.dense_shape)
    return function(grad)


def _only_if(grad: Any, predicate: Tensor, port: int) -> Any:
    return _each_part(lambda part: raw_ops.Switch(data=part, pred=predicate)[port], grad)


def _is_being_built(op: Op) -> bool:
    """Whether the gradient is taken from inside the branch that `op` leads into."""
    context = op.graph._state.control_flow_context
    while context is not None and context is not op._control_flow_context:
        context = context.outer
    return context is not None and op in context.switches


@gradient("Switch", "RefSwitch", sparse=True)
def _switch(op: Op, *grads: Any) -> Any:
    data, predicate = op.inputs
    given = next(grad for grad in grads if grad is not None)
    if frames.is_loop_switch(op) or _is_being_built(op):
        return given, None
    both: list[Any] = [zeros_for(data, given.dtype) if grad is None else grad for grad in grads]
    is_sparse = any(isinstance(grad, IndexedSlices) for grad in both)
    if is_sparse:
        both = [as_slices(grad) for grad in both]
    both = [_only_if(grad, predicate, port) for port, grad in enumerate(both)]
    if not is_sparse:
        return raw_ops.Merge(inputs=both)[0], None
    values = raw_ops.Merge(inputs=[grad.values for grad in both])[0]
    indices = raw_ops.Merge(inputs=[grad.indices for grad in both])[0]
    return IndexedSlices(values, indices, value_shape(data)), None


@gradient("Merge", "RefMerge", sparse=True)
def _merge(op: Op, grad: Any, _: None) -> Any:
    chosen = op.outputs[1]
    if len(op.inputs) == 2:
        is_second = math_ops.cast(chosen, dtypes.bool)
        return [_only_if(grad, is_second, port) for port in (0, 1)]
    return [_only_if(grad, math_ops.equal(chosen, index), 1) for index in range(len(op.inputs))]


@gradient("Enter", "RefEnter", sparse=True)
def _enter(op: Op, grad: Any) -> Any:
    """Reached only from inside a loop's body, where the gradient is that of one iteration."""
    return grad
