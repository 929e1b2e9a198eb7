"""Distributions of real numbers."""

from __future__ import annotations

import math
from typing import Any

from tinytf._core.conversion import convert_to_tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.random_ops import normal, uniform
from tinytf.distributions._base import Distribution

_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def _floats(**values: Any) -> list[Any]:
    """Tensors of the dtype of the first tensor among them."""
    dtype = next((value.dtype for value in values.values() if array_ops.is_tensor(value)), None)
    return [convert_to_tensor(value, dtype, name) for name, value in values.items()]


class Normal(Distribution):
    """The normal distribution with the mean `loc` and the standard deviation `scale`."""

    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Normal",
    ) -> None:
        self.loc, self.scale = _floats(loc=loc, scale=scale)
        super().__init__(self.loc.dtype, validate_args, name, self.loc + self.scale)

    def cdf(self, value: Any, name: str = "cdf") -> Any:
        """The probability of a value up to `value`."""
        with self._scope(name):
            return 0.5 * math_ops.erfc((self.loc - value) / (self.scale * math.sqrt(2)))

    def _draw(self, shape: Any, seed: int | None) -> Any:
        return normal(shape, dtype=self.dtype, seed=seed) * self.scale + self.loc

    def _log_prob(self, x: Any) -> Any:
        return -0.5 * math_ops.square((x - self.loc) / self.scale) - (
            _LOG_ROOT_TWO_PI + math_ops.log(self.scale)
        )

    def _divergence(self, other: Normal) -> Any:
        ratio = math_ops.square(self.scale / other.scale)
        return 0.5 * (
            math_ops.square((self.loc - other.loc) / other.scale) + ratio - 1 - math_ops.log(ratio)
        )

    def _entropy(self) -> Any:
        return 0.5 + _LOG_ROOT_TWO_PI + math_ops.log(self.scale)

    def _mean(self) -> Any:
        return self.loc

    _mode = _mean

    def _variance(self) -> Any:
        return math_ops.square(self.scale)


class Uniform(Distribution):
    """The even distribution over [low, high)."""

    def __init__(
        self,
        low: Any = 0.0,
        high: Any = 1.0,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Uniform",
    ) -> None:
        self.low, self.high = _floats(low=low, high=high)
        self._width = self.high - self.low
        super().__init__(self.low.dtype, validate_args, name, self._width)

    def _draw(self, shape: Any, seed: int | None) -> Any:
        return self.low + self._width * uniform(shape, dtype=self.dtype, seed=seed)

    def _log_prob(self, x: Any) -> Any:
        inside = math_ops.cast((x >= self.low) & (x < self.high), self.dtype)
        return array_ops.where_v2(math_ops.is_nan(x), x, math_ops.log(inside / self._width))

    def _entropy(self) -> Any:
        return math_ops.log(self._width)

    def _mean(self) -> Any:
        return (self.low + self.high) / 2

    def _variance(self) -> Any:
        return math_ops.square(self._width) / 12
