"""Distributions of integers."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core.conversion import convert_to_tensor
from tinytf._nn.activations import log_softmax, softmax
from tinytf._nn.cross_entropy import (
    sigmoid_cross_entropy_with_logits,
    sparse_softmax_cross_entropy_with_logits,
)
from tinytf._ops import array_ops, math_ops
from tinytf._ops.random_ops import multinomial, uniform
from tinytf.distributions._base import Distribution


def _logits_and_probs(logits: Any, probs: Any, to_probs: Any, to_logits: Any) -> tuple[Any, Any]:
    if (logits is None) == (probs is None):
        raise ValueError("Give either logits or probs")
    given = convert_to_tensor(probs if logits is None else logits)
    return (to_logits(given), given) if logits is None else (given, to_probs(given))


class Bernoulli(Distribution):
    """1 with the chance `probs`, or `sigmoid(logits)`, and otherwise 0."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Bernoulli",
    ) -> None:
        self.logits, self.probs = _logits_and_probs(
            logits, probs, math_ops.sigmoid, lambda p: math_ops.log(p) - math_ops.log1p(-p)
        )
        super().__init__(dtype, validate_args, name, self.probs)

    def _draw(self, shape: Any, seed: int | None) -> Any:
        unit = uniform(shape, dtype=self.probs.dtype, seed=seed)
        return math_ops.cast(unit < self.probs, self.dtype)

    def _log_prob(self, x: Any) -> Any:
        labels = self._spread(math_ops.cast(x, self.logits.dtype))
        return -sigmoid_cross_entropy_with_logits(
            labels, self.logits + array_ops.zeros_like(labels)
        )

    def _divergence(self, other: Bernoulli) -> Any:
        gaps = [
            math_ops.log_sigmoid(sign * self.logits) - math_ops.log_sigmoid(sign * other.logits)
            for sign in (1, -1)
        ]
        return self.probs * gaps[0] + (1 - self.probs) * gaps[1]

    def _entropy(self) -> Any:
        return (1 - self.probs) * self.logits + math_ops.softplus(-self.logits)

    def _mean(self) -> Any:
        return self.probs

    def _mode(self) -> Any:
        return math_ops.cast(self.probs > 0.5, self.dtype)

    def _variance(self) -> Any:
        return self.probs * (1 - self.probs)


class Categorical(Distribution):
    """An index of the last axis, by its chance in `probs` or `softmax(logits)`."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = dtypes.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Categorical",
    ) -> None:
        self.logits, self.probs = _logits_and_probs(logits, probs, softmax, math_ops.log)
        super().__init__(dtype, validate_args, name, self.logits[..., 0])

    def _draw(self, shape: Any, seed: int | None) -> Any:
        rows = array_ops.reshape(self.logits, [-1, array_ops.shape(self.logits)[-1]])
        count = math_ops.reduce_prod(
            shape[: array_ops.size(shape) - array_ops.rank(self._per_member)]
        )
        draws = multinomial(rows, count, seed)
        return math_ops.cast(array_ops.reshape(array_ops.transpose(draws), shape), self.dtype)

    def _log_prob(self, x: Any) -> Any:
        labels = self._spread(math_ops.cast(x, dtypes.int32))
        logits = self.logits + array_ops.zeros_like(labels, self.logits.dtype)[..., None]
        return -sparse_softmax_cross_entropy_with_logits(labels, logits)

    def _divergence(self, other: Categorical) -> Any:
        gaps = log_softmax(self.logits) - log_softmax(other.logits)
        return math_ops.reduce_sum(softmax(self.logits) * gaps, -1)

    def _entropy(self) -> Any:
        return -math_ops.reduce_sum(log_softmax(self.logits) * self.probs, -1)

    def _mode(self) -> Any:
        return math_ops.cast(math_ops.argmax(self.logits, -1), self.dtype)
