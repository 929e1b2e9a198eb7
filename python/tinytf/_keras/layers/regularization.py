"""Layers that add noise in training, and otherwise give their input."""

from __future__ import annotations

import math
from typing import Any, ClassVar

from tinytf._core.tensor import Tensor
from tinytf._keras.layers.standard import Standard
from tinytf._layers.core import by_mode, is_first
from tinytf._ops import array_ops, math_ops, random_ops

# The value that `selu` tends to for very negative inputs.
_SELU_FLOOR = -1.7580993408473766


class _Noise(Standard):
    seed: int | None = None
    supports_masking = True
    _unused = "rng_type"

    def _prepare(self) -> None:
        rate = getattr(self, "rate", 0)
        self._require(array_ops.is_tensor(rate) or 0 <= rate <= 1, f"a rate in [0, 1], not {rate}")

    def _noisy(self, inputs: Tensor) -> Tensor:
        raise NotImplementedError

    def _normal(self, like: Tensor, mean: float, deviation: float) -> Tensor:
        return random_ops.normal(array_ops.shape(like), mean, deviation, like.dtype, self.seed)

    def call(self, inputs: Tensor, training: Any = False) -> Tensor:
        return by_mode(training, lambda: self._noisy(inputs), lambda: inputs)


class Dropout(_Noise):
    """In training, zeroes each element with the chance `rate` and scales up the rest."""

    rate: float
    noise_shape: Any = None
    _positional = "rate noise_shape seed"

    def _noise_sizes(self, inputs: Tensor) -> list[Any]:
        sizes = array_ops.sizes_or_tensors(inputs)
        given = enumerate(sizes if self.noise_shape is None else self.noise_shape)
        return [sizes[axis] if size is None else size for axis, size in given]

    def _noisy(self, inputs: Tensor) -> Tensor:
        if isinstance(self.rate, (int, float)) and self.rate == 1:
            return array_ops.zeros_like(inputs)
        shape = array_ops.stack(self._noise_sizes(inputs))
        return random_ops.dropout(inputs, None, shape, self.seed, rate=self.rate)


class AlphaDropout(Dropout):
    """Dropout that keeps the mean and variance of what `selu` gives."""

    def _noisy(self, inputs: Tensor) -> Tensor:
        draws = random_ops.uniform(array_ops.stack(self._noise_sizes(inputs)), seed=self.seed)
        kept = math_ops.cast(draws >= self.rate, inputs.dtype)
        scale = ((1 - self.rate) * (1 + self.rate * _SELU_FLOOR**2)) ** -0.5
        return scale * (inputs * kept + _SELU_FLOOR * (1.0 - kept - self.rate))


class GaussianDropout(_Noise):
    """In training, multiplies by noise around 1."""

    rate: float
    _positional = "rate seed"

    def _noisy(self, inputs: Tensor) -> Tensor:
        deviation = math.sqrt(self.rate / (1 - self.rate)) if self.rate < 1 else 0.0
        return inputs * self._normal(inputs, 1.0, deviation)


class GaussianNoise(_Noise):
    """In training, adds noise around 0."""

    stddev: float
    _positional = "stddev seed"

    def _noisy(self, inputs: Tensor) -> Tensor:
        return inputs + self._normal(inputs, 0.0, self.stddev)


class ActivityRegularization(Standard):
    """Gives its input. Only training reads the penalty."""

    l1: float = 0.0
    l2: float = 0.0
    supports_masking = True


class _SpatialDropout(Dropout):
    rank: ClassVar[int]
    data_format: Any = None
    _positional = "rate data_format seed"

    def _noise_sizes(self, inputs: Tensor) -> list[Any]:
        sizes, shared = array_ops.sizes_or_tensors(inputs), [1] * self.rank
        is_early = self.rank > 1 and is_first(self.data_format)
        return sizes[:2] + shared if is_early else [sizes[0], *shared, sizes[-1]]


class SpatialDropout1D(_SpatialDropout):
    """Dropout of whole channels of sequences."""

    rank = 1
    _positional = "rate seed"


class SpatialDropout2D(_SpatialDropout):
    """Dropout of whole channels of images."""

    rank = 2


class SpatialDropout3D(_SpatialDropout):
    """Dropout of whole channels of volumes."""

    rank = 3
