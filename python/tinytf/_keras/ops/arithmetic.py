"""Elementwise functions, reductions and products."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core.tensor import Tensor
from tinytf._keras.ops.promotion import convert_to_tensor, inexact, promoted
from tinytf._keras.utils import algebra
from tinytf._ops import array_ops, math_ops

Function = Callable[..., Tensor]


def _unary(compute: Function, convert: Function = inexact) -> Function:
    def function(x: Any) -> Tensor:
        """For each element, as in numpy."""
        return compute(convert(x))

    return function


def _binary(compute: Function, convert: Callable[..., list[Tensor]] = promoted) -> Function:
    def function(x1: Any, x2: Any) -> Tensor:
        """As in numpy, with broadcasting."""
        return compute(*convert(x1, x2))

    return function


def _all_inexact(*values: Any) -> list[Tensor]:
    return promoted(*values, is_inexact=True)


def _truth(x: Any) -> Tensor:
    return convert_to_tensor(x, dtypes.bool)


def _truths(*values: Any) -> list[Tensor]:
    return [*map(_truth, values)]


def _countable(x: Any) -> Tensor:
    x = convert_to_tensor(x)
    is_narrow = x.dtype is dtypes.bool or (x.dtype.is_integer and x.dtype.size < 4)
    return math_ops.cast(x, dtypes.int32) if is_narrow else x


_m = math_ops
abs, negative, sign, square, real, imag, conj = (
    _unary(it, convert_to_tensor)
    for it in (_m.abs, _m.negative, _m.sign, _m.square, _m.real, _m.imag, _m.conj)
)
sin, cos, tan, sinh, cosh = map(_unary, (_m.sin, _m.cos, _m.tan, _m.sinh, _m.cosh))
arcsin, arccos, arctan = map(_unary, (_m.asin, _m.acos, _m.atan))
arcsinh, arccosh, arctanh = map(_unary, (_m.asinh, _m.acosh, _m.atanh))
exp, expm1, log, log1p = map(_unary, (_m.exp, _m.expm1, _m.log, _m.log1p))
sqrt, rsqrt, reciprocal = map(_unary, (_m.sqrt, _m.rsqrt, _m.reciprocal))
ceil, floor, erf, erfc, erfinv = map(_unary, (_m.ceil, _m.floor, _m.erf, _m.erfc, _m.erfinv))
isnan, isinf, isfinite = map(_unary, (_m.is_nan, _m.is_inf, _m.is_finite))
log2, log10 = _unary(lambda x: _m.log(x) / math.log(2)), _unary(lambda x: _m.log(x) / math.log(10))
logical_not = _unary(_m.logical_not, _truth)

add, subtract, multiply, power = map(_binary, (_m.add, _m.subtract, _m.multiply, _m.pow))
maximum, minimum, mod = map(_binary, (_m.maximum, _m.minimum, _m.floormod))
equal, not_equal, floor_divide = map(_binary, (_m.equal, _m.not_equal, _m.floordiv))
less, less_equal = map(_binary, (_m.less, _m.less_equal))
greater, greater_equal = map(_binary, (_m.greater, _m.greater_equal))
divide, divide_no_nan, arctan2 = (
    _binary(it, _all_inexact) for it in (_m.truediv, _m.divide_no_nan, _m.atan2)
)
logical_and, logical_or, logical_xor = (
    _binary(it, _truths) for it in (_m.logical_and, _m.logical_or, _m.logical_xor)
)
dot = _binary(algebra.dot)
outer = _binary(lambda x, y: array_ops.reshape(x, [-1, 1]) * array_ops.reshape(y, [-1]))


def matmul(x1: Any, x2: Any) -> Tensor:
    """The product of matrices, or of a matrix and a vector."""
    x1, x2 = promoted(x1, x2)
    return algebra.dot(x1, x2) if 1 in (x1.shape.rank, x2.shape.rank) else math_ops.matmul(x1, x2)


def tensordot(x1: Any, x2: Any, axes: Any = 2) -> Tensor:
    """The sums of products over pairs of axes."""
    x1, x2 = promoted(x1, x2)
    return math_ops.tensordot(x1, x2, axes)


def einsum(subscripts: str, *operands: Any) -> Tensor:
    """The sums of products that Einstein's notation describes."""
    return math_ops.einsum(subscripts, *promoted(*operands))


def clip(x: Any, x_min: Any, x_max: Any) -> Tensor:
    """`x` between the bounds."""
    x = _countable(x) if convert_to_tensor(x).dtype is dtypes.bool else convert_to_tensor(x)
    least, most = (convert_to_tensor(it, x.dtype) for it in (x_min, x_max))
    return math_ops.maximum(math_ops.minimum(x, most), least)


def round(x: Any, decimals: int = 0) -> Tensor:
    """`x` rounded, with halves to the even."""
    x = convert_to_tensor(x)
    if not decimals:
        return math_ops.round(x)
    return math_ops.cast(math_ops.round(inexact(x) * 10.0**decimals) / 10.0**decimals, x.dtype)


def where(condition: Any, x1: Any = None, x2: Any = None) -> Tensor:
    """`x1` where the condition holds, and else `x2`. Without them, the positions where it holds."""
    if x1 is None and x2 is None:
        return array_ops.where_v2(_truth(condition))
    x1, x2 = promoted(x1, x2)
    return array_ops.where_v2(_truth(condition), x1, x2)


def _reduction(reduce: Function, convert: Function = inexact) -> Function:
    def function(x: Any, axis: Any = None, keepdims: bool = False) -> Tensor:
        """Over `axis`, or over all elements, as in numpy."""
        return reduce(convert(x), axis, keepdims)

    return function


all, any = _reduction(_m.reduce_all, _truth), _reduction(_m.reduce_any, _truth)
sum, prod = _reduction(_m.reduce_sum, _countable), _reduction(_m.reduce_prod, _countable)
mean, std, var = map(_reduction, (_m.reduce_mean, _m.reduce_std, _m.reduce_variance))
logsumexp = _reduction(_m.reduce_logsumexp)


def _extreme(reduce: Function, of_two: Function) -> Function:
    def function(x: Any, axis: Any = None, keepdims: bool = False, initial: Any = None) -> Tensor:
        """The extreme over `axis`, or over all elements, and `initial`."""
        found = reduce(convert_to_tensor(x), axis, keepdims)
        return found if initial is None else of_two(found, initial)

    return function


max, min = _extreme(_m.reduce_max, maximum), _extreme(_m.reduce_min, minimum)


def _position(search: Function) -> Function:
    def function(x: Any, axis: int | None = None, keepdims: bool = False) -> Tensor:
        """Where the extreme is along `axis`, or among all elements."""
        x = convert_to_tensor(x)
        if axis is None:
            found = search(array_ops.reshape(x, [-1]), 0, output_type=dtypes.int32)
            return array_ops.reshape(found, [1] * len(x.shape)) if keepdims else found
        found = search(x, axis, output_type=dtypes.int32)
        return array_ops.expand_dims(found, axis) if keepdims else found

    return function


argmax, argmin = _position(_m.argmax), _position(_m.argmin)


def _running(accumulate: Function) -> Function:
    def function(x: Any, axis: int | None = None, dtype: Any = None) -> Tensor:
        """The running result along `axis`, or along all elements."""
        x = convert_to_tensor(x, dtype)
        x = _countable(x) if x.dtype is dtypes.bool else x
        return accumulate(array_ops.reshape(x, [-1]) if axis is None else x, axis or 0)

    return function


cumsum, cumprod = _running(_m.cumsum), _running(_m.cumprod)


def count_nonzero(x: Any, axis: Any = None) -> Tensor:
    """How many elements are not zero."""
    return sum(_truth(x), axis)
