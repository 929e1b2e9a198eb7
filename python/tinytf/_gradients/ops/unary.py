"""Element-wise ops of one input, activations, and the ops that compute their gradients."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, conj, where
from tinytf._gradients.registry import gradient, no_gradient
from tinytf._ops import array_ops, math_ops

_ERF_SLOPE = 2 / math.sqrt(math.pi)
_SELU_SCALE, _SELU_FLOOR = 1.0507009873554805, 1.7580993408473768

no_gradient("Floor Ceil Round Rint Bitcast")

# Each takes the output's gradient, and the conjugate input and output.
_RULES: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "Square": lambda g, x, y: g * (x * 2),
    "Exp": lambda g, x, y: g * y,
    "Expm1": lambda g, x, y: g * math_ops.exp(x),
    "Log": lambda g, x, y: g / x,
    "Log1p": lambda g, x, y: g / (1 + x),
    "Sin": lambda g, x, y: g * math_ops.cos(x),
    "Cos": lambda g, x, y: -g * math_ops.sin(x),
    "Tan": lambda g, x, y: g / math_ops.square(math_ops.cos(x)),
    "Asin": lambda g, x, y: g * math_ops.rsqrt(1 - x * x),
    "Acos": lambda g, x, y: -g * math_ops.rsqrt(1 - x * x),
    "Atan": lambda g, x, y: g / (1 + x * x),
    "Sinh": lambda g, x, y: g * math_ops.cosh(x),
    "Cosh": lambda g, x, y: g * math_ops.sinh(x),
    "Asinh": lambda g, x, y: g / math_ops.cosh(y),
    "Acosh": lambda g, x, y: g / math_ops.sinh(y),
    "Atanh": lambda g, x, y: g / (1 - x * x),
    "Erf": lambda g, x, y: g * _ERF_SLOPE * math_ops.exp(-x * x),
    "Erfc": lambda g, x, y: g * -_ERF_SLOPE * math_ops.exp(-x * x),
    "Erfinv": lambda g, x, y: g / _ERF_SLOPE * math_ops.exp(y * y),
    "Ndtri": lambda g, x, y: g * math.sqrt(2 * math.pi) * math_ops.exp(y * y / 2),
    "Lgamma": lambda g, x, y: g * math_ops.digamma(x),
    "Digamma": lambda g, x, y: g * math_ops.polygamma(array_ops.ones([], x.dtype), x),
    "Abs": lambda g, x, y: g * math_ops.sign(x),
    "Sign": lambda g, x, y: array_ops.zeros_like(g),
    "Softplus": lambda g, x, y: g * math_ops.sigmoid(x),
    "Softsign": lambda g, x, y: g / math_ops.square(1 + abs(x)),
    "Relu": lambda g, x, y: raw_ops.ReluGrad(gradients=g, features=y),
    "Relu6": lambda g, x, y: raw_ops.Relu6Grad(gradients=g, features=y),
    "Tanh": lambda g, x, y: raw_ops.TanhGrad(y=y, dy=g),
    "Sigmoid": lambda g, x, y: raw_ops.SigmoidGrad(y=y, dy=g),
    # From the input, because the output has lost its digits far below zero.
    "Elu": lambda g, x, y: g * _exp_below_zero(x),
    "Selu": lambda g, x, y: g * where(x >= 0, _SELU_SCALE, _SELU_FLOOR * _exp_below_zero(x)),
}


@gradient(*_RULES)
def _by_rule(op: Op, grad: Tensor) -> Tensor:
    return _RULES[op.type](grad, conj(op.inputs[0]), conj(op.outputs[0]))


def _exp_below_zero(x: Tensor) -> Tensor:
    return math_ops.exp(where(x >= 0, 0, x))


@gradient("Neg", sparse=True)
def _negative(op: Op, grad: Any) -> Any:
    return -grad


@gradient("Cast", sparse=True)
def _cast(op: Op, grad: Any) -> Any:
    return math_ops.cast(grad, op.inputs[0].dtype.base_dtype)


# The derivative for `y` of each fused op's result, over `dy`.
_SECOND_RULES: dict[str, Callable[[Tensor], Tensor]] = {
    "TanhGrad": lambda y: -2 * y,
    "SigmoidGrad": lambda y: 1 - 2 * y,
    "SqrtGrad": lambda y: -0.5 / (y * y),
    "RsqrtGrad": lambda y: -1.5 * y * y,
    "ReciprocalGrad": lambda y: -2 * y,
    "InvGrad": lambda y: -2 * y,
}


# These fused ops take the conjugate of `y` themselves.
@gradient("Sqrt", "Rsqrt", "Reciprocal", "Inv")
def _by_fused_op(op: Op, grad: Tensor) -> Tensor:
    fused = "ReciprocalGrad" if op.type == "Inv" else f"{op.type}Grad"
    return getattr(raw_ops, fused)(y=op.outputs[0], dy=grad)


@gradient(*_SECOND_RULES)
def _fused_op(op: Op, grad: Tensor) -> Any:
    y, dy = op.inputs
    weight = grad * conj(dy) if op.type in ("TanhGrad", "SigmoidGrad") else conj(grad) * dy
    return (
        lambda: weight * _SECOND_RULES[op.type](conj(y)),
        lambda: getattr(raw_ops, op.type)(y=conj(y), dy=grad),
    )


@gradient("ReluGrad", "Relu6Grad")
def _relu_grad(op: Op, grad: Tensor) -> Any:
    features = op.inputs[1]
    passed = getattr(raw_ops, op.type)(gradients=grad, features=features)
    return passed, lambda: array_ops.zeros_like(features)


@gradient("EluGrad", "SeluGrad")
def _elu_grad(op: Op, grad: Tensor) -> Any:
    gradients, outputs = op.inputs
    passed = getattr(raw_ops, op.type)(gradients=grad, outputs=outputs)
    return passed, lambda: where(outputs < 0, grad * gradients)


@gradient("SoftplusGrad")
def _softplus_grad(op: Op, grad: Tensor) -> Any:
    gradients, slope = op.inputs[0], math_ops.sigmoid(op.inputs[1])
    return grad * slope, lambda: grad * gradients * slope * (1 - slope)


@gradient("SoftsignGrad")
def _softsign_grad(op: Op, grad: Tensor) -> Any:
    gradients, x = op.inputs
    passed = grad / math_ops.square(1 + abs(x))
    return passed, lambda: -2 * passed * gradients * math_ops.sign(x) / (1 + abs(x))


@gradient("LeakyRelu")
def _leaky_relu(op: Op, grad: Tensor) -> Tensor:
    return raw_ops.LeakyReluGrad(gradients=grad, features=op.inputs[0], alpha=op.get_attr("alpha"))


@gradient("LeakyReluGrad")
def _leaky_relu_grad(op: Op, grad: Tensor) -> Any:
    features = op.inputs[1]
    passed = raw_ops.LeakyReluGrad(gradients=grad, features=features, alpha=op.get_attr("alpha"))
    return passed, lambda: array_ops.zeros_like(features)


def _as_real_part(x: Tensor) -> Tensor:
    return math_ops.complex(x, array_ops.zeros_like(x))


def _as_imaginary_part(x: Tensor) -> Tensor:
    return math_ops.complex(array_ops.zeros_like(x), x)


@gradient("Real")
def _real(op: Op, grad: Tensor) -> Tensor:
    return _as_real_part(grad)


@gradient("Imag")
def _imag(op: Op, grad: Tensor) -> Tensor:
    return _as_imaginary_part(grad)


@gradient("Conj")
def _conj(op: Op, grad: Tensor) -> Tensor:
    return conj(grad)


@gradient("ComplexAbs")
def _complex_abs(op: Op, grad: Tensor) -> Tensor:
    return _as_real_part(math_ops.div_no_nan(grad, op.outputs[0])) * op.inputs[0]


@gradient("Angle")
def _angle(op: Op, grad: Tensor) -> Tensor:
    return _as_imaginary_part(grad) / conj(op.inputs[0])
