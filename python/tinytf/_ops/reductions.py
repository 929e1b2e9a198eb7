"""Reductions and scans along axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.dispatch import takes_ragged
from tinytf._core.scopes import context_of, name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import creation, elementwise, shapes
from tinytf._ops.arguments import Name, either, rank_of


def all_axes(tensor: Tensor) -> Tensor:
    """The vector of the axes of `tensor`."""
    rank = rank_of(tensor)
    if rank is None:
        return creation.range(0, shapes.rank(tensor))
    return constant(list(range(rank)), dtypes.int32)


def _reduction(op_type: str, doc: str) -> Callable[..., Tensor]:
    def function(
        input_tensor: Any,
        axis: Any = None,
        keepdims: Any = None,
        name: Name = None,
        reduction_indices: Any = None,
        keep_dims: Any = None,
    ) -> Tensor:
        axis = either("axis", axis, "reduction_indices", reduction_indices)
        keepdims = bool(either("keepdims", keepdims, "keep_dims", keep_dims))
        op = getattr(raw_ops, op_type)
        if axis is not None:
            return op(input=input_tensor, axis=axis, keep_dims=keepdims, name=name)
        input_tensor = convert_to_tensor(input_tensor)
        if input_tensor.graph._is_eager and (rank := rank_of(input_tensor)):
            return op(input=input_tensor, axis=[*range(rank)], keep_dims=keepdims, name=name)
        with context_of([input_tensor]).as_default():
            result = op(
                input=input_tensor, axis=all_axes(input_tensor), keep_dims=keepdims, name=name
            )
        if not keepdims and result._sizes() is None:
            result.set_shape([])
        return result

    function.__name__ = function.__qualname__ = f"reduce_{op_type.lower()}"
    function.__doc__ = f"{doc} along `axis`, or over all axes."
    return takes_ragged(op_type)(function)


reduce_sum = _reduction("Sum", "The sum")
reduce_mean = _reduction("Mean", "The mean")
reduce_prod = _reduction("Prod", "The product")
reduce_max = _reduction("Max", "The largest element")
reduce_min = _reduction("Min", "The smallest element")
reduce_all = _reduction("All", "Whether all are true")
reduce_any = _reduction("Any", "Whether any is true")


def reduce_logsumexp(
    input_tensor: Any,
    axis: Any = None,
    keepdims: Any = None,
    name: Name = None,
    reduction_indices: Any = None,
    keep_dims: Any = None,
) -> Tensor:
    """`log(reduce_sum(exp(input_tensor)))`, without overflow."""
    axis = either("axis", axis, "reduction_indices", reduction_indices)
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "ReduceLogSumExp", [input_tensor]) as scope:
        x = convert_to_tensor(input_tensor)
        peak = reduce_max(x, axis, True)
        finite = elementwise.is_finite(peak)
        peak = raw_ops.Select(condition=finite, x=peak, y=raw_ops.ZerosLike(x=peak))
        peak = shapes.stop_gradient(peak)
        total = elementwise.log(reduce_sum(elementwise.exp(x - peak), axis, keepdims))
        # Summing over axes of size 1 only drops them.
        return elementwise.add(total, peak if keepdims else reduce_sum(peak, axis), scope)


@takes_ragged("variance")
def reduce_variance(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    """The mean squared distance from the mean."""
    with name_scope(name, "reduce_variance", [input_tensor]):
        x = convert_to_tensor(input_tensor)
        if x.dtype.is_integer:
            raise TypeError(f"reduce_variance takes floats, not {x.dtype.name}: use tf.cast")
        offset = x - reduce_mean(x, axis, True)
        if offset.dtype.is_complex:
            offset = elementwise.abs(offset)
        return reduce_mean(elementwise.square(offset), axis, keepdims)


def reduce_std(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    """The standard deviation."""
    with name_scope(name, "reduce_std", [input_tensor]):
        return elementwise.sqrt(reduce_variance(input_tensor, axis, keepdims))


def reduce_euclidean_norm(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: Name = None
) -> Tensor:
    """The square root of the sum of squared magnitudes."""
    with name_scope(name, "EuclideanNorm", [input_tensor]) as scope:
        x = convert_to_tensor(input_tensor)
        total = reduce_sum(x * elementwise.conj(x), axis, keepdims)
        if x.dtype.is_integer:
            root = elementwise.sqrt(elementwise.cast(total, dtypes.float64))
            return elementwise.cast(root, x.dtype, scope)
        return elementwise.sqrt(total, scope)


def lbeta(x: Any, name: Name = None) -> Tensor:
    """The logarithm of the multivariate beta function of the last axis."""
    with name_scope(name, "lbeta", [x]):
        return reduce_sum(elementwise.lgamma(x), -1) - elementwise.lgamma(reduce_sum(x, -1))


def count_nonzero(
    input_tensor: Any = None,
    axis: Any = None,
    keepdims: Any = None,
    dtype: Any = dtypes.int64,
    name: Name = None,
    reduction_indices: Any = None,
    keep_dims: Any = None,
    input: Any = None,
) -> Tensor:
    """How many elements are not zero, false or empty."""
    x = either("input", input, "input_tensor", input_tensor)
    with name_scope(name, "count_nonzero", [x]):
        x = convert_to_tensor(x, name="input")
        if x.dtype.base_dtype is not dtypes.bool:
            x = elementwise.not_equal(x, creation.zeros([], x.dtype))
        ones = elementwise.cast(x, dtypes.int64)
        total = reduce_sum(ones, axis, keepdims, None, reduction_indices, keep_dims)
        return elementwise.cast(total, dtype)


def _arg_reduction(op_type: str, doc: str) -> tuple[Callable[..., Tensor], Callable[..., Tensor]]:
    def function(
        input: Any,
        axis: Any = None,
        name: Name = None,
        dimension: Any = None,
        output_type: Any = dtypes.int64,
    ) -> Tensor:
        axis = either("axis", axis, "dimension", dimension)
        return older(input, 0 if axis is None else axis, output_type, name)

    def older(
        input: Any, dimension: Any, output_type: Any = dtypes.int64, name: Name = None
    ) -> Tensor:
        op = getattr(raw_ops, op_type)
        return op(input=input, dimension=dimension, output_type=output_type, name=name)

    function.__doc__ = older.__doc__ = doc
    return function, older


argmax, arg_max = _arg_reduction("ArgMax", "The index of the first largest element along an axis.")
argmin, arg_min = _arg_reduction("ArgMin", "The index of the first smallest element along an axis.")


@takes_ragged("scan")
def cumsum(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: Name = None
) -> Tensor:
    """Running sums. If `exclusive`, each leaves out its own element."""
    return raw_ops.Cumsum(x=x, axis=axis, exclusive=exclusive, reverse=reverse, name=name)


@takes_ragged("scan")
def cumprod(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: Name = None
) -> Tensor:
    """Running products. If `exclusive`, each leaves out its own element."""
    return raw_ops.Cumprod(x=x, axis=axis, exclusive=exclusive, reverse=reverse, name=name)


def cumulative_logsumexp(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: Name = None
) -> Tensor:
    """`log(cumsum(exp(x)))`, without overflow."""
    return raw_ops.CumulativeLogsumexp(
        x=x, axis=axis, exclusive=exclusive, reverse=reverse, name=name
    )
