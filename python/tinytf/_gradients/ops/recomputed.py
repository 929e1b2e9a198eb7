"""Gradients found by computing an op again from simpler ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op
from tinytf._gradients.tape import GradientTape


def by_recomputing(op: Op, grads: Sequence[Any], compute: Callable[..., Sequence[Tensor]]) -> Any:
    """The gradients of `op`, whose outputs equal those of `compute(*inputs)`."""
    inputs = [raw_ops.Identity(input=tensor) for tensor in op.inputs]
    with GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(inputs)
        outputs = compute(*inputs)
    used = [index for index, grad in enumerate(grads) if grad is not None]
    return tape.gradient([outputs[i] for i in used], inputs, [grads[i] for i in used])
