"""Keras's activation functions, spelt in the ways that the planner fuses."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._keras.objects import custom_object_scope, serialize_keras_object
from tinytf._keras.utils import dialects
from tinytf._keras.utils.identifiers import resolve
from tinytf._nn import activations
from tinytf._ops import array_ops, math_ops, ordering
from tinytf._ops.arguments import either
from tinytf._ops.clipping import clip_by_value

Activation = Callable[..., Tensor]
Listed = TypeVar("Listed", bound=Activation)
_BY_NAME: dict[str, Activation] = {}


def _listed(function: Listed) -> Listed:
    _BY_NAME[function.__name__] = function
    return function


def _unary(name: str, compute: Callable[[Tensor], Tensor], doc: str) -> Activation:
    def function(x: Any) -> Tensor:
        return compute(convert_to_tensor(x))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return _listed(function)


def _sixths(x: Tensor) -> Tensor:
    return activations.relu6(x + 3.0) / 6.0


exponential = _unary("exponential", math_ops.exp, "e to the power `x`.")
hard_sigmoid_keras2 = _unary(
    "hard_sigmoid_keras2",
    lambda x: math_ops.maximum(math_ops.minimum(x * 0.2 + 0.5, 1.0), 0.0),
    "`x / 5 + 0.5`, clipped to [0, 1].",
)
hard_sigmoid_keras3 = _unary("hard_sigmoid_keras3", _sixths, "`x / 6 + 0.5`, clipped to [0, 1].")
hard_silu = _unary("hard_silu", lambda x: x * _sixths(x), "`x` times Keras 3's hard sigmoid.")
hard_tanh = _unary("hard_tanh", lambda x: clip_by_value(x, -1.0, 1.0), "`x` clipped to [-1, 1].")
log_sigmoid = _unary("log_sigmoid", math_ops.log_sigmoid, "The logarithm of `sigmoid`.")
mish = _unary("mish", lambda x: x * math_ops.tanh(math_ops.softplus(x)), "`x * tanh(softplus(x))`.")
relu6 = _unary("relu6", activations.relu6, "`x` clipped to [0, 6].")
selu = _unary("selu", activations.selu, "`elu`, scaled to keep the mean and variance.")
sigmoid = _unary("sigmoid", math_ops.sigmoid, "`1 / (1 + exp(-x))`.")
silu = _unary("silu", activations.swish, "`x * sigmoid(x)`.")
softplus = _unary("softplus", math_ops.softplus, "`log(1 + exp(x))`.")
softsign = _unary("softsign", math_ops.softsign, "`x / (1 + abs(x))`.")
sparse_plus = _unary(
    "sparse_plus",
    lambda x: array_ops.where_v2(x >= 1, x, math_ops.square(activations.relu(x + 1.0)) / 4.0),
    "`relu`, with a parabola between -1 and 1.",
)
sparse_sigmoid = _unary(
    "sparse_sigmoid",
    lambda x: clip_by_value(x * 0.5 + 0.5, 0.0, 1.0),
    "`x / 2 + 0.5`, clipped to [0, 1].",
)
tanh = _unary("tanh", math_ops.tanh, "The hyperbolic tangent.")
tanh_shrink = _unary("tanh_shrink", lambda x: x - math_ops.tanh(x), "`x - tanh(x)`.")
_BY_NAME.update(swish=silu, hard_swish=hard_silu)


def _spoken_hard_sigmoid() -> Activation:
    return hard_sigmoid_keras3 if dialects.current() == 3 else hard_sigmoid_keras2


@_listed
def hard_sigmoid(x: Any) -> Tensor:
    """A ramp from 0 to 1, whose slope is 1/6 in Keras 3 and 1/5 before."""
    return _spoken_hard_sigmoid()(x)


@_listed
def linear(x: Any) -> Any:
    """`x` itself."""
    return x


@_listed
def relu(
    x: Any,
    negative_slope: float | None = None,
    max_value: float | None = None,
    threshold: float = 0.0,
    *,
    alpha: float | None = None,
) -> Tensor:
    """`x` above `threshold`, up to `max_value`; below it, a line of `negative_slope`."""
    x, slope = convert_to_tensor(x), either("negative_slope", negative_slope, "alpha", alpha)
    has_slope = array_ops.is_tensor(slope) or bool(slope)
    if has_slope and max_value is None and threshold == 0:
        return activations.leaky_relu(x, slope)
    if threshold == 0 and max_value == 6:
        above = activations.relu6(x)
    else:
        above = activations.relu(x) if threshold == 0 else x * math_ops.cast(x > threshold, x.dtype)
        if max_value is not None:
            above = clip_by_value(above, 0, max_value)
    return above - slope * activations.relu(threshold - x) if has_slope else above


@_listed
def leaky_relu(x: Any, negative_slope: float = 0.2) -> Tensor:
    """`x` if positive, else `negative_slope * x`."""
    return activations.leaky_relu(x, negative_slope)


@_listed
def elu(x: Any, alpha: float = 1.0) -> Tensor:
    """`x` if positive, else `alpha * (exp(x) - 1)`."""
    y = activations.elu(x)
    return y if alpha == 1 else activations.leaky_relu(y, alpha)


@_listed
def celu(x: Any, alpha: float = 1.0) -> Tensor:
    """`x` if positive, else `alpha * (exp(x / alpha) - 1)`."""
    return activations.relu(x) + alpha * math_ops.expm1(math_ops.minimum(x, 0.0) / alpha)


@_listed
def gelu(x: Any, approximate: bool = False) -> Tensor:
    """`x` times the normal distribution's function at `x`, or its approximation by `tanh`."""
    x = convert_to_tensor(x)
    if approximate:
        cubic = x + 0.044715 * math_ops.pow(x, 3.0)
        return 0.5 * x * (1.0 + math_ops.tanh(math.sqrt(2 / math.pi) * cubic))
    return 0.5 * x * math_ops.erfc(x * -math.sqrt(0.5))


@_listed
def glu(x: Any, axis: int = -1) -> Tensor:
    """The first half along `axis`, times the sigmoid of the second."""
    values, gates = array_ops.split(x, 2, axis)
    return values * math_ops.sigmoid(gates)


@_listed
def hard_shrink(x: Any, threshold: float = 0.5) -> Tensor:
    """`x`, or 0 where it is within `threshold` of 0."""
    return array_ops.where_v2(math_ops.abs(x) > threshold, x, array_ops.zeros_like(x))


@_listed
def soft_shrink(x: Any, threshold: float = 0.5) -> Tensor:
    """`x` moved toward 0 by at most `threshold`."""
    return convert_to_tensor(x) - clip_by_value(x, -threshold, threshold)


@_listed
def squareplus(x: Any, b: float = 4) -> Tensor:
    """`(x + sqrt(x * x + b)) / 2`."""
    return (math_ops.sqrt(math_ops.square(x) + b) + x) / 2.0


@_listed
def threshold(x: Any, threshold: float, default_value: float) -> Tensor:
    """`x` where it is above `threshold`, else `default_value`."""
    x = convert_to_tensor(x)
    return array_ops.where_v2(x > threshold, x, math_ops.cast(default_value, x.dtype))


@_listed
def softmax(x: Any, axis: Any = -1) -> Tensor:
    """`exp(x)`, scaled to sum to 1 over one or several axes."""
    if axis is None or isinstance(axis, (list, tuple)):
        if axis is None or len(axis) != 1:
            powers = math_ops.exp(convert_to_tensor(x) - math_ops.reduce_max(x, axis, True))
            return powers / math_ops.reduce_sum(powers, axis, True)
        [axis] = axis
    return activations.softmax(x, axis)


@_listed
def log_softmax(x: Any, axis: int = -1) -> Tensor:
    """The logarithm of `softmax`, without underflow."""
    return activations.log_softmax(x, axis)


@_listed
def sparsemax(x: Any, axis: int = -1) -> Tensor:
    """The nearest point whose elements along `axis` are not negative and sum to 1."""
    ranked = ordering.sort(x, axis, "DESCENDING")
    counts = math_ops.cumsum(array_ops.ones_like(ranked), axis)
    level = math_ops.reduce_max((math_ops.cumsum(ranked, axis) - 1.0) / counts, axis, True)
    return activations.relu(convert_to_tensor(x) - level)


def _standard(name: str) -> Activation | None:
    # Files name TensorFlow's own `nn.softmax` and `nn.log_softmax` by their inner names.
    return _BY_NAME.get(name.removesuffix("_v2"))


def get(identifier: Any) -> Activation:
    """The function for a name, a config or a callable. None is `linear`."""
    found = resolve("linear" if identifier is None else identifier, "activation", _standard)
    return _spoken_hard_sigmoid() if found is hard_sigmoid else found


def deserialize(config: Any, custom_objects: Mapping[str, Any] | None = None) -> Activation:
    """The function that `serialize` described."""
    with custom_object_scope(custom_objects):
        return get(config)


def serialize(activation: Activation) -> Any:
    """The name or config of an activation."""
    return (
        "hard_sigmoid"
        if activation is _spoken_hard_sigmoid()
        else serialize_keras_object(activation)
    )
