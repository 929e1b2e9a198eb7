"""`while_loop`, built from `Enter`, `Merge`, `Switch`, `NextIteration` and `Exit`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from typing import Any

from tinytf import dtypes, errors, nest
from tinytf._core import raw_ops
from tinytf._core.composite import IndexedSlices, SparseTensor
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.dispatch import Ragged
from tinytf._core.scopes import executing_eagerly, get_default_graph, name_scope
from tinytf._core.tensor import Tensor
from tinytf._flow.contexts import LoopContext, LoopVariable, wire
from tinytf._flow.tensor_array import TensorArray
from tinytf._flow.values import as_carried, components, kind_of, rebuild
from tinytf._ops.control_flow import with_dependencies
from tinytf.tensor_shape import TensorShape, as_shape


def _component_shapes(value: Any, invariant: Any) -> list[TensorShape]:
    """The shapes that the tensors of a loop variable keep. `invariant` may be None."""
    shapes = [tensor.shape for tensor in components(value)]
    if isinstance(value, SparseTensor):
        rank = shapes[2][0] if invariant is None else as_shape(invariant).with_rank(1)[0]
        return [TensorShape([None, rank]), TensorShape([None]), TensorShape([rank])]
    if isinstance(value, Ragged):
        return [TensorShape([None]).concatenate(shape[1:]) for shape in shapes]
    if invariant is None or isinstance(value, TensorArray) or value is None:
        return shapes
    invariant = as_shape(getattr(invariant, "shape", invariant))
    if not _is_within(shapes[0], invariant):
        raise ValueError(
            f"The shape invariant {invariant} does not cover the initial shape {shapes[0]} "
            f"of '{value.name}'"
        )
    if isinstance(value, IndexedSlices):
        return [invariant, invariant[:1], *shapes[2:]]
    return [invariant]


def _is_within(shape: TensorShape, invariant: TensorShape) -> bool:
    if invariant.rank is None or shape.rank != invariant.rank:
        return invariant.rank is None
    pairs = zip(shape.as_list(), invariant.as_list(), strict=True)
    return all(kept is None or kept == size for size, kept in pairs)


def _close(variable: LoopVariable, result: Tensor) -> None:
    if not _is_within(result.shape, variable.head.shape):
        initial = variable.head.op.inputs[0].op.inputs[0]
        raise ValueError(
            f"'{initial.name}' enters the loop with shape {variable.head.shape}, but has shape "
            f"{result.shape} after one iteration: pass a less specific one in shape_invariants"
        )
    variable.close(result)


def _keep_program_order(loop: LoopContext) -> None:
    """In a function, run each iteration's effects, and make what follows wait for the last."""
    order = loop.graph._order
    effect, operations = order.leave(loop) if order else (None, ())
    if order and effect:
        start = with_dependencies(order.before(effect, loop.outer), constant(True))
        token = LoopVariable(loop, start, TensorShape([]))
        token.branch()
        token.close(wire(loop, "Identity", operations, input=token.value))
        order.add(effect, loop.outer, raw_ops.Identity(input=token.exit).op)


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """Repeat `loop_vars = body(*loop_vars)` while `cond(*loop_vars)`, and give the last values.

    Each variable keeps its static shape, or that in `shape_invariants`. Iterations run in order,
    so `parallel_iterations` is only recorded in the graph, and `swap_memory` has no effect.
    """
    if not callable(cond) or not callable(body):
        raise TypeError("cond and body must be functions")
    if parallel_iterations < 1:
        raise TypeError("parallel_iterations must be a positive integer")
    if not isinstance(loop_vars, (list, tuple)):
        raise TypeError(f"loop_vars must be a list or tuple, not {type(loop_vars).__name__}")
    if not loop_vars:
        raise ValueError("loop_vars must not be empty")
    with name_scope(name, "while", nest.flatten(loop_vars)):
        leaves = [as_carried(leaf) for leaf in nest.flatten(loop_vars)]
        if executing_eagerly():
            final = _loop_eagerly(cond, body, loop_vars, leaves, maximum_iterations)
            return (
                final[0] if len(leaves) == 1 == len(final) and not return_same_structure else final
            )
        invariants = [None] * len(leaves)
        if shape_invariants is not None:
            invariants = nest.flatten_up_to(loop_vars, shape_invariants, check_types=False)
        initial = [tensor for leaf in leaves for tensor in components(leaf)]
        shapes = [
            shape
            for leaf, invariant in zip(leaves, invariants, strict=True)
            for shape in _component_shapes(leaf, invariant)
        ]

        def structured(
            tensors: Iterable[Tensor], like: list[Any], structure: Any = loop_vars
        ) -> Any:
            remaining = iter(tensors)
            return nest.pack_sequence_as(structure, [rebuild(leaf, remaining) for leaf in like])

        if maximum_iterations is not None:
            limit = convert_to_tensor(maximum_iterations, name="maximum_iterations")
            if limit.shape.rank != 0:
                raise ValueError(f"maximum_iterations must be a scalar, not of shape {limit.shape}")
            initial.append(constant(0, limit.dtype, name="iteration_counter"))
            shapes.append(TensorShape([]))

        loop = LoopContext(get_default_graph(), parallel_iterations)
        variables = [LoopVariable(loop, *pair) for pair in zip(initial, shapes, strict=True)]
        loop.pivot = variables[0].head.op
        with loop.inside():
            heads = structured((variable.head for variable in variables), leaves)
            proceeds = convert_to_tensor(cond(*heads), dtype_hint=dtypes.bool)
            if maximum_iterations is not None:
                proceeds = raw_ops.LogicalAnd(x=variables[-1].head < limit, y=proceeds)
            loop.start(proceeds, variables)
            result = body(*structured((variable.value for variable in variables), leaves))
            result = result if isinstance(result, (list, tuple)) else [result]
            results = _results(result, loop_vars, leaves)
            tensors = [tensor for leaf in results for tensor in components(leaf)]
            if maximum_iterations is not None:
                tensors.append(variables[-1].value + 1)
            for variable, tensor in zip(variables, tensors, strict=True):
                _close(variable, tensor)
        _keep_program_order(loop)

        exits = [variable.exit for variable in variables]
        if not back_prop:
            exits = [raw_ops.StopGradient(input=tensor) for tensor in exits]
        final = structured(exits, results, result)
        count = sum(len(components(leaf)) for leaf in leaves)
        return final[0] if count == 1 == len(final) and not return_same_structure else final


def _loop_eagerly(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    leaves: list[Any],
    limit: Any,
) -> Any:
    for _ in itertools.count() if limit is None else range(int(limit)):
        current = nest.pack_sequence_as(loop_vars, leaves)
        if not cond(*current):
            break
        result = body(*current)
        result = result if isinstance(result, (list, tuple)) else [result]
        leaves = _results(result, loop_vars, leaves)
    return nest.pack_sequence_as(loop_vars, leaves)


def _results(result: Any, loop_vars: Any, leaves: list[Any]) -> list[Any]:
    """The leaves of what the body returned, checked against the loop variables."""
    nest.assert_same_structure(list(loop_vars), list(result))
    results = [
        as_carried(new, getattr(old, "dtype", None))
        for new, old in zip(nest.flatten(result), leaves, strict=True)
    ]
    for old, new in zip(map(kind_of, leaves), map(kind_of, results), strict=True):
        if old != new:
            raise errors.InvalidArgumentError(
                None, None, f"The loop's body gives a {new} for a variable that is a {old}"
            )
    return results
