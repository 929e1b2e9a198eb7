"""What Python's operators on tensors do."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import dtypes, raw_ops
from tinytf._framework.composite import SparseTensor
from tinytf._framework.conversion import convert_to_tensor
from tinytf._framework.scopes import name_scope
from tinytf._ops import elementwise, products, slicing

Binary = Callable[..., Any]


def _pair(name: str, function: Binary) -> tuple[Binary, Binary]:
    """An operator and its reflection. `function` names a plain right operand `y` by itself."""

    def forward(x: Any, y: Any) -> Any:
        if isinstance(y, SparseTensor):
            return NotImplemented
        return function(x, y, name=name)

    def reflected(y: Any, x: Any) -> Any:
        with name_scope(None, name, (y,)) as scope:
            return function(convert_to_tensor(x, y.dtype, "x"), y, name=scope)

    return forward, reflected


def _add(x: Any, y: Any, name: str) -> Any:
    op = raw_ops.Add if x.dtype.base_dtype is dtypes.string else raw_ops.AddV2
    return op(x=x, y=y, name=name)


def _logical_or_bitwise(logical: Binary, bitwise: Binary) -> Binary:
    def function(x: Any, y: Any, name: str) -> Any:
        return (logical if x.dtype.base_dtype is dtypes.bool else bitwise)(x, y, name=name)

    return function


add, radd = _pair("add", _add)
sub, rsub = _pair("sub", lambda x, y, name: raw_ops.Sub(x=x, y=y, name=name))
mul, rmul = _pair("mul", lambda x, y, name: raw_ops.Mul(x=x, y=y, name=name))
truediv, rtruediv = _pair("truediv", elementwise.truediv)
floordiv, rfloordiv = _pair("floordiv", elementwise.floordiv)
mod, rmod = _pair("mod", elementwise.floormod)
power, rpower = _pair("pow", elementwise.pow)
matmul, rmatmul = _pair("matmul", products.matmul)
and_, rand = _pair("and", _logical_or_bitwise(elementwise.logical_and, elementwise.bitwise_and))
or_, ror = _pair("or", _logical_or_bitwise(elementwise.logical_or, elementwise.bitwise_or))
xor, rxor = _pair("xor", _logical_or_bitwise(elementwise.logical_xor, elementwise.bitwise_xor))
less, less_equal = elementwise.less, elementwise.less_equal
greater, greater_equal = elementwise.greater, elementwise.greater_equal
negative, absolute = elementwise.negative, elementwise.abs
getitem = slicing.getitem


def invert(x: Any) -> Any:
    is_bool = x.dtype.base_dtype is dtypes.bool
    return elementwise.logical_not(x) if is_bool else elementwise.invert(x)
