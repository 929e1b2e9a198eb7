"""What each function that `takes_ragged` does with ragged arguments; and the operators.

A rule gets the dense function, then its arguments by keyword in the order of its parameters.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from tinytf import _modes, dtypes
from tinytf._core import dispatch, raw_ops
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import either, positive_axis
from tinytf._ops.shapes import required
from tinytf._ragged import gathering, indexing, joining, reductions
from tinytf._ragged.elementwise import broadcast_apply
from tinytf._ragged.joining import as_operands
from tinytf._ragged.tensor import RaggedTensor, as_operand, known_rank, row_count

Function = Callable[..., Any]


def _first(arguments: dict[str, Any]) -> tuple[str, RaggedTensor]:
    """The keyword and the value of the first ragged argument."""
    for keyword, value in arguments.items():
        if isinstance(value, dispatch.Ragged):
            return keyword, as_operand(value)
    raise ValueError("This function takes a RaggedTensor, but no list of them")


def _unary(function: Function, /, **arguments: Any) -> RaggedTensor:
    keyword, ragged = _first(arguments)
    return ragged.with_flat_values(function(**arguments | {keyword: ragged.flat_values}))


def _binary(function: Function, /, **arguments: Any) -> RaggedTensor:
    x, y, *rest = arguments.values()
    return broadcast_apply(lambda x, y: function(x, y, *rest), as_operands([x, y]))


def _each(function: Function, /, inputs: Any, **options: Any) -> RaggedTensor:
    def of_dense(*parts: Any) -> Any:
        shape = functools.reduce(array_ops.broadcast_dynamic_shape, map(array_ops.shape, parts))
        return function([array_ops.broadcast_to(part, shape) for part in parts], **options)

    return broadcast_apply(of_dense, as_operands(inputs))


def _axis_and_keeps(arguments: dict[str, Any]) -> tuple[Any, bool]:
    get = arguments.get
    axis = either("axis", get("axis"), "reduction_indices", get("reduction_indices"))
    return axis, bool(either("keepdims", get("keepdims"), "keep_dims", get("keep_dims")))


def _reduction(op_type: str, function: Function, /, input_tensor: Any, **rest: Any) -> Any:
    combine = reductions.SEGMENTS[op_type]
    return reductions.reduce(function, combine, as_operand(input_tensor), *_axis_and_keeps(rest))


def _mean(_: Function, /, input_tensor: Any, **rest: Any) -> Any:
    return reductions.mean(as_operand(input_tensor), *_axis_and_keeps(rest))


def _variance(_: Function, /, input_tensor: Any, **rest: Any) -> Any:
    x, (axis, keeps) = as_operand(input_tensor), _axis_and_keeps(rest)
    if x.dtype.is_complex:
        raise ValueError("The variance of a ragged tensor needs real numbers")
    x = math_ops.to_double(x) if x.dtype.is_integer else x
    mean, mean_square = (reductions.mean(part, axis, keeps) for part in (x, x * x))
    if axis is None or reductions.static_axes(axis, x) == [known_rank(x) - 1]:
        # Where the mean broadcasts, this form loses no digits.
        return reductions.mean(math_ops.square(x - reductions.mean(x, axis, True)), axis, keeps)
    return math_ops.maximum(mean_square - mean * mean, 0)


def _reduce_join(function: Function, /, inputs: Any, separator: str, **rest: Any) -> Any:
    return reductions.reduce(
        lambda values, axis: function(values, axis, separator=separator),
        lambda values, ids, count: raw_ops.UnsortedSegmentJoin(
            inputs=values, segment_ids=ids, num_segments=count, separator=separator
        ),
        as_operand(inputs),
        *_axis_and_keeps(rest),
    )


def _softmax(_: Function, /, logits: Any, axis: Any, dim: Any = None, **rest: Any) -> Any:
    logits, axis = as_operand(logits), either("axis", axis, "dim", dim)
    axis = -1 if axis is None else axis
    powers = math_ops.exp(logits - math_ops.reduce_max(logits, axis, True))
    return powers / math_ops.reduce_sum(powers, axis, True)


def _scan(function: Function, /, x: Any, axis: Any, **options: Any) -> Any:
    x = as_operand(x)
    if not isinstance(x, RaggedTensor):
        return function(x, axis, **options)
    (axis,) = reductions.static_axes(axis, x)
    if axis > 1:
        return x.with_values(_scan(function, x.values, axis - 1, **options))
    neutral = function(array_ops.zeros([1], x.dtype), exclusive=True)[0]
    dense = function(x.to_tensor(neutral), axis, **options)
    return x.with_flat_values(RaggedTensor.from_tensor(dense, x.nested_row_lengths()).flat_values)


def _one_hot(function: Function, /, indices: Any, axis: Any, **options: Any) -> RaggedTensor:
    indices = as_operand(indices)
    axis = positive_axis(-1 if axis is None else axis, known_rank(indices) + 1)
    if axis <= indices.ragged_rank:
        raise ValueError(f"axis={axis} must come after the ragged axes of the indices")
    flat = function(indices.flat_values, axis=axis - indices.ragged_rank, **options)
    return indices.with_flat_values(flat)


def _where_v2(function: Function, /, condition: Any, x: Any, y: Any, name: str | None) -> Any:
    condition = as_operand(condition, dtypes.bool)
    if x is None and y is None:
        sparse = condition.to_sparse()
        positions = array_ops.boolean_mask(sparse.indices, sparse.values)
        return math_ops.cast(positions, condition.row_splits.dtype)
    if x is None or y is None:
        raise ValueError("x and y must both be given, or neither")
    return broadcast_apply(array_ops.where_v2, [condition, *as_operands([x, y])])


def _where(function: Function, /, condition: Any, x: Any, y: Any, name: str | None) -> Any:
    condition = as_operand(condition, dtypes.bool)
    if condition.shape.rank != 1 or x is None or y is None:
        return _where_v2(function, condition, x, y, name)
    x, y = as_operands([x, y])
    counts = [row_count(part, dtypes.int64) for part in (condition, x, y)]
    rows = required(counts[0], math_ops.equal(counts, counts[0]), "The rows differ:", *counts)
    picks = array_ops.range(rows) + rows * math_ops.to_int64(~condition)
    return gathering.take_rows(joining.concat([x, y], 0), picks)


def _boolean_mask(_: Function, /, tensor: Any, mask: Any, name: str | None, axis: Any) -> Any:
    if axis not in (None, 0):
        raise ValueError("A mask of a ragged tensor starts at its first axis")
    kept, covered = gathering.boolean_mask(tensor, mask, name), known_rank(as_operand(mask))
    return kept.merge_dims(0, covered - 1) if covered > 1 else kept


def _expand_dims(_: Function, /, input: Any, axis: Any, dim: Any = None, **rest: Any) -> Any:
    return joining.expand_dims(as_operand(input), either("axis", axis, "dim", dim))


def _squeeze(_: Function, /, input: Any, axis: Any, squeeze_dims: Any = None, **rest: Any) -> Any:
    axis, input = either("axis", axis, "squeeze_dims", squeeze_dims), as_operand(input)
    if axis is None:
        raise ValueError("Squeezing a ragged tensor needs an axis")
    return functools.reduce(joining.squeeze, reductions.static_axes(axis, input)[::-1], input)


def _reverse(_: Function, /, tensor: Any, axis: Any, name: str | None) -> RaggedTensor:
    tensor = as_operand(tensor)
    axes = reductions.static_axes(axis, tensor)
    steps = (-1 if at in axes else None for at in range(max(axes, default=0) + 1))
    return tensor[[slice(None, None, step) for step in steps]]


def _tile(_: Function, /, input: Any, multiples: Any, name: str | None) -> RaggedTensor:
    input, multiples = as_operand(input), as_operand(multiples, dtypes.int64)
    multiples.shape.assert_is_compatible_with([known_rank(input)])
    return joining.tile(input, multiples)


dispatch.rules.update(
    {op_type: functools.partial(_reduction, op_type) for op_type in reductions.SEGMENTS},
    Mean=_mean,
    binary=_binary,
    boolean_mask=_boolean_mask,
    concat=lambda _, **arguments: joining.concat(**arguments),
    each=_each,
    embedding=_unary,
    expand_dims=_expand_dims,
    gather=lambda _, validate_indices=None, **arguments: gathering.gather(**arguments),
    gather_nd=lambda _, params, indices, batch_dims, name, **rest: gathering.gather_nd(
        params, indices, batch_dims, name
    ),
    one_hot=_one_hot,
    rank=lambda function, input, name: (
        function(as_operand(input).flat_values, name) + input.ragged_rank
    ),
    reduce_join=_reduce_join,
    reverse=_reverse,
    scan=_scan,
    size=lambda function, input, **options: function(as_operand(input).flat_values, **options),
    softmax=_softmax,
    squeeze=_squeeze,
    stack=lambda _, **arguments: joining.stack(**arguments),
    tile=_tile,
    unary=_unary,
    variance=_variance,
    where=_where,
    where_v2=_where_v2,
)


def _compares_values() -> bool:
    return _modes.tensor_equality and _modes.eager


def _comparison(compare: Function, of_objects: Function) -> Function:
    def method(x: RaggedTensor, y: Any) -> Any:
        if y is None or not _compares_values():
            return of_objects(x, y)
        return broadcast_apply(compare, as_operands([x, y]))

    return method


def _hash(ragged: RaggedTensor) -> int:
    if _compares_values() and hasattr(ragged.row_splits, "numpy"):
        raise TypeError("A RaggedTensor is unhashable, since == compares its elements")
    return id(ragged)


def _binary_operator(function: Function, order: int) -> Function:
    return lambda x, y: broadcast_apply(function, as_operands([x, y][::order]))


def _unary_operator(function: Function) -> Function:
    return lambda x: x.with_flat_values(function(x.flat_values))


def _install() -> None:
    methods = {
        "getitem": indexing.getitem,
        "iter": indexing.rows_of,
        "eq": _comparison(math_ops.equal, operator.is_),
        "ne": _comparison(math_ops.not_equal, operator.is_not),
        "hash": _hash,
    }
    for name in ("neg", "abs", "invert"):
        methods[name] = _unary_operator(getattr(operator, name))
    for name in ("lt", "le", "gt", "ge"):
        methods[name] = _binary_operator(getattr(operator, name), 1)
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"):
        for prefix, order in (("", 1), ("r", -1)):
            methods[prefix + name] = _binary_operator(getattr(operator, f"__{name}__"), order)
    for name, method in methods.items():
        setattr(RaggedTensor, f"__{name}__", method)


_install()
