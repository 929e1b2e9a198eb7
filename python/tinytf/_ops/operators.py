"""Gives tensors and variables Python's operators."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import _modes, dtypes
from tinytf._core import raw_ops
from tinytf._core.composite import Composite, IndexedSlices, SparseTensor
from tinytf._core.conversion import convert_to_tensor, is_convertible
from tinytf._core.scopes import executing_eagerly_outside_functions, name_scope
from tinytf._ops import elementwise, products, slicing, sparse_ops
from tinytf._values.operand import Operand

Binary = Callable[..., Any]
_COMMON = (Operand, float, int)


def _has_the_say(y: object, name: str) -> bool:
    """Whether a right operand that cannot become a tensor has an operator of its own."""
    if isinstance(y, Composite):
        return not isinstance(y, IndexedSlices)
    return hasattr(y, f"__r{name}__") and not is_convertible(y)


def _pair(name: str, function: Binary) -> tuple[Binary, Binary]:
    """An operator and its reflection. `function` names a plain right operand `y` by itself."""

    def forward(x: Any, y: Any) -> Any:
        if not isinstance(y, _COMMON) and _has_the_say(y, name):
            return NotImplemented
        return function(x, y, name=name)

    def reflected(y: Any, x: Any) -> Any:
        with name_scope(None, name, (y,)) as scope:
            return function(convert_to_tensor(x, y.dtype, "x"), y, name=scope)

    return forward, reflected


def _ordering(function: Binary) -> Binary:
    def compare(x: Any, y: Any) -> Any:
        return NotImplemented if isinstance(y, Composite) else function(x, y)

    return compare


def _equality(op_type: str) -> Binary:
    """`==` or `!=`. Python compares by identity when this gives `NotImplemented`."""

    def compare(x: Any, y: Any) -> Any:
        if not (_modes.tensor_equality and executing_eagerly_outside_functions()):
            return NotImplemented
        if isinstance(y, Composite) or x.dtype in (dtypes.resource, dtypes.variant):
            return NotImplemented
        if not (x.graph._is_eager or x.graph.building_function) or not is_convertible(y):
            return NotImplemented
        return getattr(raw_ops, op_type)(x=x, y=y, incompatible_shape_error=False)

    return compare


def _add(x: Any, y: Any, name: str) -> Any:
    op = raw_ops.Add if x.dtype.base_dtype is dtypes.string else raw_ops.AddV2
    return op(x=x, y=y, name=name)


def _logical_or_bitwise(logical: Binary, bitwise: Binary) -> Binary:
    def function(x: Any, y: Any, name: str) -> Any:
        return (logical if x.dtype.base_dtype is dtypes.bool else bitwise)(x, y, name=name)

    return function


def _invert(x: Any) -> Any:
    is_bool = x.dtype.base_dtype is dtypes.bool
    return elementwise.logical_not(x) if is_bool else elementwise.invert(x)


def _times_dense(sparse: SparseTensor, dense: Any) -> SparseTensor:
    return sparse_ops.with_dense("SparseDenseCwiseMul", sparse, dense)


def _install() -> None:
    reflected: dict[str, Binary] = {
        "add": _add,
        "sub": lambda x, y, name: raw_ops.Sub(x=x, y=y, name=name),
        "mul": lambda x, y, name: raw_ops.Mul(x=x, y=y, name=name),
        "truediv": elementwise.truediv,
        "floordiv": elementwise.floordiv,
        "mod": elementwise.floormod,
        "pow": elementwise.pow,
        "matmul": products.matmul,
        "and": _logical_or_bitwise(elementwise.logical_and, elementwise.bitwise_and),
        "or": _logical_or_bitwise(elementwise.logical_or, elementwise.bitwise_or),
        "xor": _logical_or_bitwise(elementwise.logical_xor, elementwise.bitwise_xor),
    }
    operators: dict[str, Binary] = {
        "lt": _ordering(elementwise.less),
        "le": _ordering(elementwise.less_equal),
        "gt": _ordering(elementwise.greater),
        "ge": _ordering(elementwise.greater_equal),
        "eq": _equality("Equal"),
        "ne": _equality("NotEqual"),
        "neg": elementwise.negative,
        "abs": elementwise.abs,
        "invert": _invert,
        "getitem": slicing.getitem,
    }
    for name, function in reflected.items():
        operators[name], operators[f"r{name}"] = _pair(name, function)
    for name, function in operators.items():
        setattr(Operand, f"__{name}__", function)
    for name in ("__mul__", "__rmul__", "__truediv__"):
        setattr(SparseTensor, name, _times_dense if "mul" in name else sparse_ops.divide_by_dense)


_install()
