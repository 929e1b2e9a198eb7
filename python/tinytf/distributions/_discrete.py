"""Distributions of integers."""

from __future__ import annotations

from typing import Any

import tinytf as tf
from tinytf.distributions._base import Distribution


def _logits_and_probs(logits: Any, probs: Any, to_probs: Any, to_logits: Any) -> tuple[Any, Any]:
    if (logits is None) == (probs is None):
        raise ValueError("Give either logits or probs")
    given = tf.convert_to_tensor(probs if logits is None else logits)
    return (to_logits(given), given) if logits is None else (given, to_probs(given))


class Bernoulli(Distribution):
    """1 with the chance `probs`, or `sigmoid(logits)`, and otherwise 0."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = tf.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Bernoulli",
    ) -> None:
        self.logits, self.probs = _logits_and_probs(
            logits, probs, tf.sigmoid, lambda p: tf.log(p) - tf.log1p(-p)
        )
        super().__init__(dtype, validate_args, name, self.probs)

    def _draw(self, shape: Any, seed: int | None) -> Any:
        unit = tf.random_uniform(shape, dtype=self.probs.dtype, seed=seed)
        return tf.cast(unit < self.probs, self.dtype)

    def _log_prob(self, x: Any) -> Any:
        labels = self._spread(tf.cast(x, self.logits.dtype))
        return -tf.nn.sigmoid_cross_entropy_with_logits(labels, self.logits + tf.zeros_like(labels))

    def _divergence(self, other: Bernoulli) -> Any:
        gaps = [
            tf.log_sigmoid(sign * self.logits) - tf.log_sigmoid(sign * other.logits)
            for sign in (1, -1)
        ]
        return self.probs * gaps[0] + (1 - self.probs) * gaps[1]

    def _entropy(self) -> Any:
        return (1 - self.probs) * self.logits + tf.nn.softplus(-self.logits)

    def _mean(self) -> Any:
        return self.probs

    def _mode(self) -> Any:
        return tf.cast(self.probs > 0.5, self.dtype)

    def _variance(self) -> Any:
        return self.probs * (1 - self.probs)


class Categorical(Distribution):
    """An index of the last axis, by its chance in `probs` or `softmax(logits)`."""

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = tf.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Categorical",
    ) -> None:
        self.logits, self.probs = _logits_and_probs(logits, probs, tf.nn.softmax, tf.log)
        super().__init__(dtype, validate_args, name, self.logits[..., 0])

    def _draw(self, shape: Any, seed: int | None) -> Any:
        rows = tf.reshape(self.logits, [-1, tf.shape(self.logits)[-1]])
        count = tf.reduce_prod(shape[: tf.size(shape) - tf.rank(self._per_member)])
        draws = tf.multinomial(rows, count, seed)
        return tf.cast(tf.reshape(tf.transpose(draws), shape), self.dtype)

    def _log_prob(self, x: Any) -> Any:
        labels = self._spread(tf.cast(x, tf.int32))
        logits = self.logits + tf.zeros_like(labels, self.logits.dtype)[..., None]
        return -tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)

    def _divergence(self, other: Categorical) -> Any:
        gaps = tf.nn.log_softmax(self.logits) - tf.nn.log_softmax(other.logits)
        return tf.reduce_sum(tf.nn.softmax(self.logits) * gaps, -1)

    def _entropy(self) -> Any:
        return -tf.reduce_sum(tf.nn.log_softmax(self.logits) * self.probs, -1)

    def _mode(self) -> Any:
        return tf.cast(tf.argmax(self.logits, -1), self.dtype)
