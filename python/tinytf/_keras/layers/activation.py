"""Activations as layers."""

from __future__ import annotations

from typing import Any, ClassVar

from tinytf import dtypes
from tinytf._core.tensor import Tensor
from tinytf._keras.layers.standard import Shape, Standard
from tinytf._keras.utils import activations
from tinytf._keras.utils.dialects import by_dialect
from tinytf._ops import array_ops, math_ops


class _Elementwise(Standard):
    supports_masking = True


class Activation(_Elementwise):
    """Applies a function, or the one of a name."""

    activation: Any

    def call(self, inputs: Tensor) -> Tensor:
        return self.activation(inputs)


class ReLU(_Elementwise):
    """The input above `threshold`, up to `max_value`; below it, a line of `negative_slope`."""

    max_value: float | None = None
    negative_slope: float = 0.0
    threshold: float = 0.0

    def _prepare(self) -> None:
        self.max_value = None if self.max_value is None else float(self.max_value)
        self.negative_slope, self.threshold = float(self.negative_slope), float(self.threshold)
        least = min(self.max_value or 0, self.negative_slope, self.threshold)
        self._require(least >= 0, "max_value, negative_slope and threshold not to be negative")

    def call(self, inputs: Tensor) -> Tensor:
        return activations.relu(inputs, self.negative_slope, self.max_value, self.threshold)


class LeakyReLU(_Elementwise):
    """The input if positive, else `negative_slope` times it."""

    negative_slope: float = 0.3
    _renamed: ClassVar = {"alpha": "negative_slope"}

    def _prepare(self) -> None:
        self.alpha = self.negative_slope = float(self.negative_slope)

    def call(self, inputs: Tensor) -> Tensor:
        return activations.leaky_relu(inputs, self.negative_slope)


class PReLU(_Elementwise):
    """`LeakyReLU` with a learnt slope for each position, but along `shared_axes`."""

    shared_axes: Any = None
    _positional, _initializers = "", {"alpha": "zeros"}

    def build(self, input_shape: Shape) -> None:
        shared = [] if self.shared_axes is None else self._axes(self.shared_axes, len(input_shape))
        shape = [1 if axis in shared else size for axis, size in enumerate(input_shape)]
        self.alpha = self._weight("alpha", shape[1:])

    def call(self, inputs: Tensor) -> Tensor:
        return activations.relu(inputs) - self.alpha * activations.relu(-inputs)


class ELU(_Elementwise):
    """The input if positive, else `alpha * (exp(input) - 1)`."""

    alpha: float = 1.0

    def call(self, inputs: Tensor) -> Tensor:
        return activations.elu(inputs, float(self.alpha))


class ThresholdedReLU(_Elementwise):
    """The input where it is above `theta`, else 0."""

    theta: float = 1.0

    def call(self, inputs: Tensor) -> Tensor:
        return inputs * math_ops.cast(inputs > float(self.theta), inputs.dtype)


class Softmax(_Elementwise):
    """Softmax over the positions that the mask keeps."""

    axis: Any = -1
    # Whether a row that is wholly masked gives zeros.
    robust_masking: bool = by_dialect(False, False, True, is_own=True)

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        return masked_softmax(inputs, mask, self.axis, self.robust_masking)


def masked_softmax(scores: Tensor, mask: Tensor | None, axis: Any, is_robust: bool) -> Tensor:
    """Softmax with the masked scores lowered. Only if `is_robust` are their results exactly 0."""
    if mask is None:
        return activations.softmax(scores, axis)
    kept = math_ops.cast(mask, scores.dtype)
    lowest = -3e4 if scores.dtype is dtypes.float16 else -1e9
    if is_robust:
        scores = array_ops.where_v2(kept > 0, scores, math_ops.cast(lowest, scores.dtype))
        return activations.softmax(scores, axis) * kept
    return activations.softmax(scores + (1.0 - kept) * lowest, axis)
