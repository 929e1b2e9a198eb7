"""Preprocessing of numbers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from tinytf._core.eager_context import EAGER
from tinytf._core.tensor import Tensor
from tinytf._keras import weights
from tinytf._keras.layers.normalization import spread
from tinytf._keras.layers.standard import Shape, Standard
from tinytf._keras.utils import settings
from tinytf._keras.utils.dialects import by_dialect
from tinytf._ops import math_ops


def batches_of(data: Any, batch_size: int | None, steps: int | None) -> Iterator[Any]:
    """What `adapt` reads: the batches of a dataset or iterator, or an array as one batch."""
    if hasattr(data, "element_spec") or isinstance(data, Iterator):
        with EAGER.as_default():
            batches = iter(data)
        for _, batch in zip(range(2**62 if steps is None else steps), batches, strict=False):
            yield batch
    else:
        yield data if steps is None else data[: steps * (batch_size or 32)]


class _KeepsMask(Standard):
    supports_masking: bool = by_dialect(False, False, True, is_own=True)


class Rescaling(_KeepsMask):
    """`inputs * scale + offset`, as floats."""

    scale: Any
    offset: Any = 0.0
    _positional = "scale offset"

    def call(self, inputs: Tensor) -> Tensor:
        scale, offset = (np.asarray(it, self.compute_dtype) for it in (self.scale, self.offset))
        if scale.ndim and settings.image_data_format() == "channels_first":
            scale = scale.reshape(scale.shape + (1,) * (3 - scale.ndim))
        return math_ops.cast(inputs, self.compute_dtype) * scale + offset


class Normalization(_KeepsMask):
    """Gives each feature along `axis` the mean 0 and variance 1, by given or adapted moments."""

    axis: Any = -1
    mean: Any = None
    variance: Any = None
    invert: bool = False
    _positional = "axis mean variance invert"

    def _prepare(self) -> None:
        self._require((self.mean is None) == (self.variance is None), "both mean and variance")
        self._is_adapted = self.mean is None

    def _options(self) -> dict[str, Any]:
        return super()._options() | ({"mean": None, "variance": None} if self._is_adapted else {})

    def _kept(self, rank: int) -> list[int]:
        return [] if self.axis is None else sorted(self._axes(self.axis, rank))

    def build(self, input_shape: Shape) -> None:
        shape = [input_shape[axis] for axis in self._kept(len(input_shape))]
        self._require(None not in shape, f"known sizes along axis, unlike {input_shape}")
        self._shape = shape
        if self._is_adapted:
            fixed: dict[str, Any] = {"shape": shape, "trainable": False}
            self.mean = self.adapt_mean = self.add_weight(name="mean", initializer="zeros", **fixed)
            self.variance = self.add_weight(name="variance", initializer="ones", **fixed)
            self.adapt_variance = self.variance
            self.count = self.add_weight(name="count", dtype="int64", trainable=False)

    def adapt(self, data: Any, batch_size: int | None = None, steps: int | None = None) -> None:
        """Take the mean and variance from an array or a dataset."""
        self._require(self._is_adapted, "no given mean and variance in order to adapt")
        count, mean, squares = 0, np.zeros(()), np.zeros(())
        for batch in batches_of(data, batch_size, steps):
            values = np.asarray(batch, np.float64)
            if not self.built:
                self.build(values.shape)
            others = tuple(set(range(values.ndim)) - set(self._kept(values.ndim)))
            size = int(np.prod([values.shape[axis] for axis in others]))
            shift, share = values.mean(others) - mean, size / (count + size)
            squares = squares + values.var(others) * size + shift**2 * count * share
            count, mean = count + size, mean + shift * share
        self._require(count, "some data to adapt to")
        weights.write(self.weights, [mean, squares / count, count], f"the layer '{self.name}'")

    def finalize_state(self) -> None:
        """Nothing is left to do, since each call reads the weights."""

    def call(self, inputs: Tensor) -> Tensor:
        inputs = math_ops.cast(inputs, self.compute_dtype)
        moments = [self.mean, self.variance]
        if not self._is_adapted:
            moments = [_fitted(np.asarray(it, self.compute_dtype), self._shape) for it in moments]
        mean, variance = (
            spread(math_ops.cast(it, inputs.dtype), self._kept(len(inputs.shape)), inputs)
            for it in moments
        )
        deviation = math_ops.maximum(math_ops.sqrt(variance), settings.epsilon())
        return mean + inputs * deviation if self.invert else (inputs - mean) / deviation


def _fitted(values: np.ndarray, shape: list[int]) -> np.ndarray:
    return (
        values.reshape(shape) if values.size == np.prod(shape) else np.broadcast_to(values, shape)
    )
