"""The maximum or mean of windows, and of whole axes."""

from __future__ import annotations

from typing import Any, ClassVar

from tinytf._core.tensor import Tensor
from tinytf._keras.input_spec import InputSpec
from tinytf._keras.layers.standard import Standard
from tinytf._layers.core import is_first
from tinytf._layers.window import Window, checked_padding, window_sizes
from tinytf._ops import array_ops, math_ops


class Spatial(Standard):
    """A layer whose input has a batch, `rank` spatial axes and channels."""

    rank: ClassVar[int]
    data_format: Any = None

    def _prepare(self) -> None:
        self.input_spec = InputSpec(ndim=self.rank + 2)

    @property
    def _spatial_axes(self) -> list[int]:
        start = 1 + is_first(self.data_format)
        return list(range(start, start + self.rank))


class _Pooling(Spatial):
    pool_size: Any = 2
    strides: Any = None
    padding: str = "valid"
    _positional = "pool_size strides padding data_format"
    _kind: ClassVar[str]

    def _prepare(self) -> None:
        super()._prepare()
        self.pool_size = window_sizes(self.pool_size, self.rank, "pool_size")
        strides = self.pool_size if self.strides is None else self.strides
        self.strides = window_sizes(strides, self.rank, "strides")
        self.padding = checked_padding(self.padding)

    def call(self, inputs: Tensor) -> Tensor:
        first = is_first(self.data_format)
        window = Window(self.pool_size, self.strides, self.padding, first, (1,) * self.rank)
        return window.pool(self._kind, inputs)


class _GlobalMax(Spatial):
    keepdims: bool = False

    def call(self, inputs: Tensor) -> Tensor:
        return math_ops.reduce_max(inputs, self._spatial_axes, self.keepdims)


class _GlobalAverage(Spatial):
    keepdims: bool = False

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        axes = self._spatial_axes
        if mask is None or self.rank > 1:
            return math_ops.reduce_mean(inputs, axes, self.keepdims)
        kept = array_ops.expand_dims(math_ops.cast(mask, inputs.dtype), 3 - axes[0])
        total = math_ops.reduce_sum(inputs * kept, axes, self.keepdims)
        return total / math_ops.reduce_sum(kept, axes, self.keepdims)


class _Adaptive(Spatial):
    output_size: Any
    _positional = "output_size data_format"
    _kind: ClassVar[str]

    def call(self, inputs: Tensor) -> Tensor:
        reduce = math_ops.reduce_max if self._kind == "Max" else math_ops.reduce_mean
        counts = window_sizes(self.output_size, self.rank, "output_size")
        for axis, count in zip(self._spatial_axes, counts, strict=True):
            size, before = array_ops.sizes_or_tensors(inputs)[axis], [slice(None)] * axis
            cuts = [slice(i * size // count, -(-(i + 1) * size // count)) for i in range(count)]
            inputs = array_ops.stack([reduce(inputs[(*before, cut)], axis) for cut in cuts], axis)
        return inputs


class MaxPooling1D(_Pooling):
    """The maximum of each window of sequences."""

    rank = 1
    _kind = "Max"


class MaxPooling2D(_Pooling):
    """The maximum of each window of images."""

    rank = 2
    _kind = "Max"


class MaxPooling3D(_Pooling):
    """The maximum of each window of volumes."""

    rank = 3
    _kind = "Max"


class AveragePooling1D(_Pooling):
    """The mean of each window of sequences."""

    rank = 1
    _kind = "Avg"


class AveragePooling2D(_Pooling):
    """The mean of each window of images."""

    rank = 2
    _kind = "Avg"


class AveragePooling3D(_Pooling):
    """The mean of each window of volumes."""

    rank = 3
    _kind = "Avg"


class GlobalMaxPooling1D(_GlobalMax):
    """The maximum of each channel of sequences."""

    rank = 1


class GlobalMaxPooling2D(_GlobalMax):
    """The maximum of each channel of images."""

    rank = 2


class GlobalMaxPooling3D(_GlobalMax):
    """The maximum of each channel of volumes."""

    rank = 3


class GlobalAveragePooling1D(_GlobalAverage):
    """The mean of each channel of sequences."""

    rank = 1


class GlobalAveragePooling2D(_GlobalAverage):
    """The mean of each channel of images."""

    rank = 2


class GlobalAveragePooling3D(_GlobalAverage):
    """The mean of each channel of volumes."""

    rank = 3


class AdaptiveMaxPooling1D(_Adaptive):
    """The maxima of `output_size` windows that cover sequences."""

    rank = 1
    _kind = "Max"


class AdaptiveMaxPooling2D(_Adaptive):
    """The maxima of `output_size` windows that cover images."""

    rank = 2
    _kind = "Max"


class AdaptiveMaxPooling3D(_Adaptive):
    """The maxima of `output_size` windows that cover volumes."""

    rank = 3
    _kind = "Max"


class AdaptiveAveragePooling1D(_Adaptive):
    """The means of `output_size` windows that cover sequences."""

    rank = 1
    _kind = "Avg"


class AdaptiveAveragePooling2D(_Adaptive):
    """The means of `output_size` windows that cover images."""

    rank = 2
    _kind = "Avg"


class AdaptiveAveragePooling3D(_Adaptive):
    """The means of `output_size` windows that cover volumes."""

    rank = 3
    _kind = "Avg"
