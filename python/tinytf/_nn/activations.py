"""Activations and biases."""

from __future__ import annotations

import math
import operator
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.dispatch import takes_ragged
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, either, rank_of, thin
from tinytf._ops.ordering import swap_with_last
from tinytf._values.operand import Operand

elu = takes_ragged("unary")(
    thin("Elu", "features", "`features` if positive, else `exp(features) - 1`.")
)
selu = takes_ragged("unary")(
    thin("Selu", "features", "`elu`, scaled so that layers keep their mean and variance.")
)
relu6 = takes_ragged("unary")(thin("Relu6", "features", "`features` clipped to [0, 6]."))
l2_loss = thin("L2Loss", "t", "Half the sum of the squares.")


@takes_ragged("unary")
def relu(features: Any, name: Name = None) -> Tensor:
    """`maximum(features, 0)`."""
    return raw_ops.Relu(features=features, name=name)


@takes_ragged("unary")
def leaky_relu(features: Any, alpha: Any = 0.2, name: Name = None) -> Tensor:
    """`features` if positive, else `alpha * features`."""
    with name_scope(name, "LeakyRelu", [features, alpha]) as scope:
        features = convert_to_tensor(features, name="features")
        if features.dtype.is_integer:
            features = math_ops.cast(features, dtypes.float32)
        if isinstance(alpha, Operand):
            return array_ops.where_v2(features > 0, features, features * alpha, scope)
        return raw_ops.LeakyRelu(features=features, alpha=float(alpha), name=scope)


def crelu(features: Any, name: Name = None, axis: int = -1) -> Tensor:
    """The `relu` of `features` and of their negation, joined along `axis`."""
    with name_scope(name, "CRelu", [features]) as scope:
        features = convert_to_tensor(features, name="features")
        return relu(array_ops.concat([features, -features], axis, scope))


@takes_ragged("unary")
def swish(features: Any, beta: Any = 1.0) -> Tensor:
    """`features * sigmoid(beta * features)`."""
    features = convert_to_tensor(features, name="features")
    is_one = isinstance(beta, (int, float)) and beta == 1
    gate = features if is_one else math_ops.cast(beta, features.dtype) * features
    return features * math_ops.sigmoid(gate)


@takes_ragged("unary")
def gelu(features: Any, approximate: bool = False, name: Name = None) -> Tensor:
    """`features` times the normal distribution's integral up to it, or its `tanh` estimate."""
    with name_scope(name, "Gelu", [features]):
        x = convert_to_tensor(features, name="features")
        if not x.dtype.is_floating:
            raise ValueError(f"gelu takes floats, not {x.dtype.name}: use tf.cast")
        if approximate:
            inner = math.sqrt(2 / math.pi) * (x + 0.044715 * math_ops.pow(x, 3))
            return 0.5 * x * (1.0 + math_ops.tanh(inner))
        return 0.5 * x * math_ops.erfc(-x * math.sqrt(0.5))


def _along_axis(op: Any, logits: Any, axis: Any, name: Name) -> Tensor:
    logits = convert_to_tensor(logits)
    if not isinstance(axis, Operand | None):
        axis = operator.index(axis)
    if axis is None or (isinstance(axis, int) and axis + 1 in (0, rank_of(logits))):
        return op(logits=logits, name=name)
    result = swap_with_last(op(logits=swap_with_last(logits, axis)), axis)
    result.set_shape(logits.shape)
    return array_ops.identity(result, name) if name else result


@takes_ragged("softmax")
def softmax(logits: Any, axis: Any = None, name: Name = None, dim: Any = None) -> Tensor:
    """`exp(logits)`, scaled to sum to 1 along `axis`; by default the last."""
    return _along_axis(raw_ops.Softmax, logits, either("axis", axis, "dim", dim), name)


def log_softmax(logits: Any, axis: Any = None, name: Name = None, dim: Any = None) -> Tensor:
    """The logarithm of `softmax`, without underflow."""
    return _along_axis(raw_ops.LogSoftmax, logits, either("axis", axis, "dim", dim), name)


def bias_add(value: Any, bias: Any, data_format: str | None = None, name: Name = None) -> Tensor:
    """`value` plus a vector along its channels."""
    if data_format is not None:
        if not (data_format.startswith("NC") or (data_format[0], data_format[-1]) == ("N", "C")):
            raise ValueError(f"data_format must be like N...C or NC..., not {data_format!r}")
        data_format = "NCHW" if data_format.startswith("NC") else "NHWC"
    return raw_ops.BiasAdd(value=value, bias=bias, data_format=data_format, name=name)


def xw_plus_b(x: Any, weights: Any, biases: Any, name: Name = None) -> Tensor:
    """`x @ weights + biases`."""
    with name_scope(name, "xw_plus_b", [x, weights, biases]) as scope:
        return bias_add(math_ops.matmul(x, weights), biases, name=scope)


def relu_layer(x: Any, weights: Any, biases: Any, name: Name = None) -> Tensor:
    """`relu(x @ weights + biases)`."""
    with name_scope(name, "relu_layer", [x, weights, biases]) as scope:
        return relu(bias_add(math_ops.matmul(x, weights), biases), scope)


def zero_fraction(value: Any, name: Name = None) -> Tensor:
    """The share of the elements that are zero; NaN if there are none."""
    with name_scope(name, "zero_fraction", [value]):
        value = convert_to_tensor(value, name="value")
        size = array_ops.size(value, out_type=dtypes.int64)
        zeros = size - math_ops.count_nonzero(value)
        return array_ops.identity(math_ops.to_float(zeros) / math_ops.to_float(size), "fraction")
