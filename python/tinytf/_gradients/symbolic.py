"""`tf.gradients` and `tf.hessians`."""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Callable, Sequence
from typing import Any

from tinytf import dtypes
from tinytf._core.composite import IndexedSlices
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import current_context, name_scope
from tinytf._core.tensor import Tensor
from tinytf._core.tracing import CapturingGraph
from tinytf._flow.functional import map_fn
from tinytf._gradients.backprop import Backprop, current_source
from tinytf._gradients.values import dense, is_differentiable, zeros_for
from tinytf._ops import array_ops
from tinytf._state.variables import Variable


class UnconnectedGradients(enum.Enum):
    """What stands for the gradient of a source that the result does not depend on."""

    NONE = "none"
    ZERO = "zero"


class AggregationMethod:
    """Ways to sum the gradients that reach one tensor. tinytf gives each the same sum."""

    ADD_N = 0
    DEFAULT = ADD_N
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


def _as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, (list, tuple)) else [values]


def source_tensor(source: Any) -> Tensor:
    """The tensor where the gradient of a tensor or variable arrives."""
    tensor = source._handle if isinstance(source, Variable) else convert_to_tensor(source)
    context = current_context()
    return context._adopt(tensor) if isinstance(context, CapturingGraph) else tensor


def _seed(result: Tensor, grad: Any) -> Any:
    if grad is None:
        if result.dtype.is_complex:
            raise TypeError(f"{result!r} is complex, so its gradient must be given in grad_ys")
        return array_ops.ones_like(result)
    if not isinstance(grad, IndexedSlices):
        # A copy, so that the shapes learnt on the way do not reach the caller's tensor.
        grad = array_ops.identity(convert_to_tensor(grad, dtype_hint=result.dtype), "grad_ys")
        if result.graph._is_eager and not result.shape.is_compatible_with(grad.shape):
            grad = array_ops.broadcast_to(grad, array_ops.shape(result))
    if grad.dtype.is_complex != result.dtype.is_complex:
        raise TypeError(f"The gradient of {result!r} cannot be {grad.dtype.name}")
    return grad


def differentiate(
    results: Sequence[Tensor],
    result_grads: Sequence[Any],
    sources: Sequence[Tensor],
    producer: Callable[[Any], Any],
    scope: str,
) -> list[Any]:
    """The gradient of each source, or None. A result's gradient of None stands for ones."""
    if len(result_grads) != len(results):
        raise ValueError(f"Got {len(result_grads)} gradients for {len(results)} results")
    backprop = Backprop(results, sources, producer)
    seeds = [
        (result, _seed(result, grad))
        for result, grad in zip(results, result_grads, strict=True)
        if result in backprop.varying and is_differentiable(result)
    ]
    token, order = current_source.set(scope), current_context()._order
    try:
        with order.differentiating() if order else contextlib.nullcontext():
            return backprop.run(seeds, sources, in_loop=False)
    finally:
        current_source.reset(token)


def fill_unconnected(grads: Sequence[Any], sources: Sequence[Any], unconnected: Any) -> list[Any]:
    """The gradients of tensors or variables, with zeros for None if `unconnected` says so."""
    if UnconnectedGradients(unconnected) is UnconnectedGradients.NONE:
        return list(grads)
    return [
        zeros_for(source_tensor(source), source.dtype) if grad is None else grad
        for grad, source in zip(grads, sources, strict=True)
    ]


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    """For each of `xs`, the gradient of the sum of `ys`, each weighted by its `grad_ys`.

    A gradient is a tensor, `IndexedSlices`, or None if unconnected. `stop_gradients` count as
    constants. Updates of variables already run as late as they can, so `gate_gradients` changes
    nothing, and neither do `colocate_gradients_with_ops` and `aggregation_method`.
    """
    if current_context()._is_eager:
        raise RuntimeError("tf.gradients needs a graph: with eager execution, use tf.GradientTape")
    ys, xs = _as_list(ys), _as_list(xs)
    if any(item is None for item in ys + xs):
        raise TypeError("ys and xs must be tensors or variables, not None")
    with name_scope(name, "gradients", ys + xs) as scope:
        results = [convert_to_tensor(y, name="y") for y in ys]
        sources = [source_tensor(x) for x in xs]
        stops = {
            source_tensor(t).op for t in _as_list([] if stop_gradients is None else stop_gradients)
        }
        context = current_context()._state.control_flow_context
        for tensor in results + sources:
            tensor.op._check_usable_in(context)
        grads = differentiate(
            results,
            [None] * len(ys) if grad_ys is None else _as_list(grad_ys),
            sources,
            lambda tensor: None if tensor.op in stops else tensor.op,
            scope,
        )
        return fill_unconnected(grads, xs, unconnected_gradients)


def _hessian(grad: Any, x: Any) -> Tensor:
    shape, flat = array_ops.shape(x), array_ops.reshape(dense(grad), [-1])

    def row(index: Tensor) -> Tensor:
        return dense(gradients(flat[index], x, unconnected_gradients="zero")[0])

    rows = map_fn(row, array_ops.range(array_ops.size(x, out_type=dtypes.int32)), flat.dtype)
    return array_ops.reshape(rows, array_ops.concat([shape, shape], 0))


def hessians(
    ys: Any,
    xs: Any,
    name: str = "hessians",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
) -> list[Tensor]:
    """For each of `xs`, the second derivatives of the sum of `ys`, in its shape twice over."""
    xs = _as_list(xs)
    with name_scope(name, "hessians", xs):
        grads = gradients(ys, xs, unconnected_gradients="zero")
        return [_hessian(grad, x) for grad, x in zip(grads, xs, strict=True)]
