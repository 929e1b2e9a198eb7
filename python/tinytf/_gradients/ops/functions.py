"""Calls, branches and loops whose bodies are functions, as TensorFlow 2 writes them."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.pieces import CALLS, body_of, splice
from tinytf._core.signature import signature_of
from tinytf._core.tensor import Tensor
from tinytf._flow.conditionals import cond, switch_case
from tinytf._flow.loops import while_loop
from tinytf._gradients.ops.common import Op
from tinytf._gradients.ops.recomputed import by_recomputing
from tinytf._gradients.registry import gradient
from tinytf.tensor_shape import TensorShape

_IFS, _CASES, _WHILES = ((name, f"Stateless{name}") for name in ("If", "Case", "While"))
# Stateful ops that give the same result when run again.
_REPEATABLE = {
    *(*CALLS, *_IFS, *_CASES, *_WHILES, "ReadVariableOp", "ResourceGather", "ResourceGatherNd"),
    *("Placeholder", "VariableShape", "Assert", "LookupTableFindV2", "LookupTableSizeV2"),
}


def _inline(op: Op, attr: str, arguments: Sequence[Tensor], index: int = 0) -> list[Tensor]:
    """The results of a function that `op` calls, from a copy of its nodes."""
    body = body_of(op, attr, index)
    for inner in body.graph.get_operations():
        signature = signature_of(inner.type)
        if signature and signature.is_stateful and inner.type not in _REPEATABLE:
            raise LookupError(
                f"No gradient defined for '{op.name}': its function cannot be run again, "
                f"because of the {inner.type} op '{inner.name}'. Export the model for inference"
            )
    body.effects = ()
    return splice(body, arguments, "function", inlines_calls=False)[0]


@gradient(*CALLS)
def _call(op: Op, *grads: Any) -> Any:
    return by_recomputing(op, grads, lambda *inputs: _inline(op, "f", inputs))


@gradient(*_IFS)
def _if(op: Op, *grads: Any) -> Any:
    def compute(condition: Tensor, *inputs: Tensor) -> Any:
        names = ("then_branch", "else_branch")
        chosen, other = (functools.partial(_inline, op, name, inputs) for name in names)
        return cond(raw_ops.ToBool(input=condition), chosen, other, strict=True)

    return by_recomputing(op, grads, compute)


@gradient(*_CASES)
def _case(op: Op, *grads: Any) -> Any:
    def compute(index: Tensor, *inputs: Tensor) -> Any:
        branch = functools.partial(_inline, op, "branches", inputs)
        count = len(op.get_attr("branches"))
        return switch_case(index, [functools.partial(branch, number) for number in range(count)])

    return by_recomputing(op, grads, compute)


@gradient(*_WHILES)
def _while(op: Op, *grads: Any) -> Any:
    def compute(*inputs: Tensor) -> Any:
        # A handle is carried along unchanged, so it can be captured instead.
        carried = [None if tensor.dtype == dtypes.resource else tensor for tensor in inputs]

        def complete(values: Sequence[Any]) -> list[Tensor]:
            return [old if new is None else new for old, new in zip(inputs, values, strict=True)]

        def proceeds(*values: Any) -> Tensor:
            return raw_ops.ToBool(input=_inline(op, "cond", complete(values))[0])

        def body(*values: Any) -> list[Any]:
            results = _inline(op, "body", complete(values))
            return [None if old is None else new for old, new in zip(values, results, strict=True)]

        shapes = [TensorShape(None)] * len(inputs)
        return complete(while_loop(proceeds, body, carried, shapes, return_same_structure=True))

    return by_recomputing(op, grads, compute)
