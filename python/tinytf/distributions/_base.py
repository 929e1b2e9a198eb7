"""What all distributions offer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import control_dependencies, name_scope
from tinytf._ops import array_ops, math_ops
from tinytf._ops.control_flow import Assert
from tinytf.tensor_shape import TensorShape


def _statistic(what: str, doc: str) -> Callable[..., Any]:
    def method(self: Distribution, name: str = what) -> Any:
        with self._scope(name):
            return self._spread(getattr(self, f"_{what}")())

    method.__doc__ = doc
    return method


class Distribution:
    """The base of distributions. Every statistic of these exists, so `allow_nan_stats` is moot."""

    def __init__(self, dtype: Any, validate_args: bool, name: str, per_member: Any) -> None:
        if validate_args:
            raise NotImplementedError("tinytf has no validate_args: use tf.debugging's assertions")
        self.dtype, self.name = dtypes.as_dtype(dtype).base_dtype, name
        # Any tensor with the shape of the batch.
        self._per_member = per_member
        self.batch_shape, self.event_shape = per_member.shape, TensorShape([])

    def _scope(self, name: str) -> Any:
        return name_scope(f"{self.name}/{name}", None, [self._per_member])

    def _spread(self, values: Any) -> Any:
        return values + array_ops.zeros_like(self._per_member, values.dtype)

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Any:
        """The shape of the batch."""
        with self._scope(name):
            return array_ops.shape(self._per_member)

    def sample(self, sample_shape: Any = (), seed: int | None = None, name: str = "sample") -> Any:
        """Draws of the shape `sample_shape + batch_shape`."""
        with self._scope(name):
            leading = array_ops.reshape(convert_to_tensor(sample_shape, dtypes.int32), [-1])
            draws = self._draw(array_ops.concat([leading, self.batch_shape_tensor()], 0), seed)
            draws.set_shape(TensorShape(leading._partial_ints()).concatenate(self.batch_shape))
            return draws

    def log_prob(self, value: Any, name: str = "log_prob") -> Any:
        """The logarithm of `prob`."""
        with self._scope(name):
            return self._log_prob(convert_to_tensor(value, dtype_hint=self.dtype))

    def prob(self, value: Any, name: str = "prob") -> Any:
        """The probability of `value`, or its density."""
        return math_ops.exp(self.log_prob(value, name))

    def kl_divergence(self, other: Distribution, name: str = "kl_divergence") -> Any:
        """The Kullback-Leibler divergence from another distribution of this class."""
        if type(other) is not type(self):
            raise NotImplementedError(f"tinytf has no divergence of {self.name} from {other.name}")
        with self._scope(name):
            return self._divergence(other)

    def cross_entropy(self, other: Distribution, name: str = "cross_entropy") -> Any:
        """The mean of `-other.log_prob` under this distribution."""
        return self.entropy(name) + self.kl_divergence(other, name)

    def stddev(self, name: str = "stddev") -> Any:
        """The standard deviation."""
        return math_ops.sqrt(self.variance(name))

    entropy = _statistic("entropy", "The entropy, in nats.")
    mean = _statistic("mean", "The mean.")
    mode = _statistic("mode", "The most likely value.")
    variance = _statistic("variance", "The variance.")

    def _lacking(self, *arguments: Any) -> Any:
        raise NotImplementedError(f"tinytf's {type(self).__name__} does not define this")

    _draw: Callable[..., Any] = _lacking
    _log_prob: Callable[..., Any] = _lacking
    _divergence: Callable[..., Any] = _lacking
    _entropy = _mean = _mode = _variance = _lacking


def kl_divergence(
    distribution_a: Distribution,
    distribution_b: Distribution,
    allow_nan_stats: bool = True,
    name: str | None = None,
) -> Any:
    """The divergence of the first from the second. Without `allow_nan_stats`, NaN is an error."""
    divergence = distribution_a.kl_divergence(distribution_b, name or "KullbackLeibler")
    if allow_nan_stats:
        return divergence
    check = Assert(~math_ops.reduce_any(math_ops.is_nan(divergence)), ["The divergence is NaN"])
    with control_dependencies([check]):
        return array_ops.identity(divergence)
