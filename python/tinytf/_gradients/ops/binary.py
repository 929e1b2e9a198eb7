"""Element-wise ops of several inputs, which broadcast."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, conj, unbroadcast, where
from tinytf._gradients.registry import gradient, no_gradient
from tinytf._ops import array_ops, math_ops

Partial = Callable[[Tensor, Tensor, Tensor], Tensor]

no_gradient("FloorDiv TruncateDiv Range LinSpace")


def _binary(op_types: str, for_x: Partial, for_y: Partial) -> None:
    """Register by each input's gradient before its sum, given `grad` and the conjugate inputs."""

    @gradient(*op_types.split())
    def both(op: Op, grad: Tensor) -> Any:
        x, y = op.inputs
        return (
            lambda: unbroadcast(for_x(grad, conj(x), conj(y)), x, y),
            lambda: unbroadcast(for_y(grad, conj(x), conj(y)), y, x),
        )


def _divide(x: Tensor, y: Tensor) -> Tensor:
    return raw_ops.RealDiv(x=x, y=y)


def _truncated(x: Tensor) -> Tensor:
    return math_ops.sign(x) * math_ops.floor(abs(x))


def _power_for_exponent(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    has_log = math_ops.not_equal(x, 0) if x.dtype.is_complex else x > 0
    return g * x**y * math_ops.log(where(has_log, x, array_ops.ones([], x.dtype)))


_no_nan = math_ops.div_no_nan
_binary("Mul", lambda g, x, y: g * y, lambda g, x, y: g * x)
_binary(
    "MulNoNan",
    lambda g, x, y: raw_ops.MulNoNan(x=g, y=y),
    lambda g, x, y: raw_ops.MulNoNan(x=x, y=g),
)
_binary(
    "RealDiv Div", lambda g, x, y: _divide(g, y), lambda g, x, y: g * _divide(_divide(-x, y), y)
)
_binary("DivNoNan", lambda g, x, y: _no_nan(g, y), lambda g, x, y: g * _no_nan(_no_nan(-x, y), y))
_binary("FloorMod", lambda g, x, y: g, lambda g, x, y: -g * math_ops.floor(x / y))
_binary("Mod TruncateMod", lambda g, x, y: g, lambda g, x, y: -g * _truncated(x / y))
_binary("Maximum", lambda g, x, y: where(x >= y, g), lambda g, x, y: where(~(x >= y), g))
_binary("Minimum", lambda g, x, y: where(x <= y, g), lambda g, x, y: where(~(x <= y), g))
_binary("Pow", lambda g, x, y: g * y * x ** (y - 1), _power_for_exponent)
_binary("SquaredDifference", lambda g, x, y: 2 * g * (x - y), lambda g, x, y: 2 * g * (y - x))
_binary("Atan2", lambda g, y, x: g * x / (x * x + y * y), lambda g, y, x: -g * y / (x * x + y * y))
_binary("Complex", lambda g, x, y: math_ops.real(g), lambda g, x, y: math_ops.imag(g))
_binary(
    "Xlogy",
    lambda g, x, y: g * math_ops.xlogy(math_ops.cast(math_ops.not_equal(x, 0), x.dtype), y),
    lambda g, x, y: where(math_ops.not_equal(x, 0), g * x / y),
)
_binary(
    "Xlog1py",
    lambda g, x, y: g * math_ops.xlog1py(math_ops.cast(math_ops.not_equal(x, 0), x.dtype), y),
    lambda g, x, y: where(math_ops.not_equal(x, 0), g * x / (1 + y)),
)
_binary(
    "Xdivy",
    lambda g, x, y: where(math_ops.not_equal(x, 0), g / y),
    lambda g, x, y: where(math_ops.not_equal(x, 0), -g * x / (y * y)),
)


@gradient("Polygamma")
def _polygamma(op: Op, grad: Tensor) -> Any:
    order, x = op.inputs
    return None, unbroadcast(grad * math_ops.polygamma(order + 1, x), x, order)


@gradient("Zeta")
def _zeta(op: Op, grad: Tensor) -> Any:
    x, q = op.inputs
    return None, unbroadcast(-grad * x * math_ops.zeta(x + 1, q), q, x)


@gradient("Add", "AddV2")
def _add(op: Op, grad: Tensor) -> Any:
    x, y = op.inputs
    return lambda: unbroadcast(grad, x, y), lambda: unbroadcast(grad, y, x)


@gradient("Sub")
def _subtract(op: Op, grad: Tensor) -> Any:
    x, y = op.inputs
    return lambda: unbroadcast(grad, x, y), lambda: -unbroadcast(grad, y, x)


@gradient("AddN", "AccumulateNV2", sparse=True)
def _add_n(op: Op, grad: Any) -> Any:
    return [grad] * len(op.inputs)


@gradient("Select")
def _select(op: Op, grad: Tensor) -> Any:
    condition, zeros = op.inputs[0], array_ops.zeros_like(grad)
    return (
        None,
        lambda: raw_ops.Select(condition=condition, x=grad, y=zeros),
        lambda: raw_ops.Select(condition=condition, x=zeros, y=grad),
    )


@gradient("SelectV2")
def _select_v2(op: Op, grad: Tensor) -> Any:
    condition, x, y = op.inputs
    zero = array_ops.zeros([], grad.dtype)
    return (
        None,
        lambda: unbroadcast(where(condition, grad, zero), x, condition, y),
        lambda: unbroadcast(where(condition, zero, grad), y, condition, x),
    )


@gradient("ClipByValue")
def _clip_by_value(op: Op, grad: Tensor) -> Any:
    x, low, high = op.inputs
    below, above = x < low, x > high
    return (
        lambda: where(~(below | above), grad),
        lambda: unbroadcast(where(below, grad), low, x),
        lambda: unbroadcast(where(above, grad), high, x),
    )
