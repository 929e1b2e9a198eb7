"""Layers that move, repeat, add or drop elements."""

from __future__ import annotations

import math
from typing import Any

from tinytf._core.tensor import Tensor
from tinytf._image import resizing
from tinytf._keras.input_spec import InputSpec
from tinytf._keras.layers.pooling import Spatial
from tinytf._keras.layers.standard import Standard
from tinytf._layers.core import flattened, is_first
from tinytf._layers.window import window_sizes
from tinytf._ops import array_ops, math_ops


class Flatten(Standard):
    """Merges all axes but the first. Channels that come first move to the end before that."""

    data_format: Any = None

    def call(self, inputs: Tensor) -> Tensor:
        return flattened(inputs, is_first(self.data_format))


class Reshape(Standard):
    """Gives each item of the batch the shape `target_shape`, in which one size may be -1."""

    target_shape: Any

    def _prepare(self) -> None:
        self.target_shape = tuple(self.target_shape)
        self._require(self.target_shape.count(-1) < 2, "at most one -1 in target_shape")

    def call(self, inputs: Tensor) -> Tensor:
        batch, *sizes = array_ops.sizes_or_tensors(inputs)
        target = [int(size) for size in self.target_shape]
        if all(isinstance(size, int) for size in sizes) and 0 not in target:
            total = math.prod(sizes)
            target = [total // -math.prod(target) if size == -1 else size for size in target]
            demand = f"inputs that fill {self.target_shape}, unlike those of shape {tuple(sizes)}"
            self._require(math.prod(target) == total, demand)
            batch = -1 if total else batch
        outputs = array_ops.reshape(inputs, [batch, *target])
        outputs.set_shape(inputs.shape[:1].concatenate([None] * len(target)))
        return outputs


class Permute(Standard):
    """Reorders the axes after the batch, which `dims` counts from 1."""

    dims: Any

    def _prepare(self) -> None:
        self.dims = tuple(self.dims)
        self._require(
            sorted(self.dims) == [*range(1, len(self.dims) + 1)], "each of 1, 2, ... in dims"
        )
        self.input_spec = InputSpec(ndim=len(self.dims) + 1)

    def call(self, inputs: Tensor) -> Tensor:
        return array_ops.transpose(inputs, [0, *self.dims])


class RepeatVector(Standard):
    """Makes a sequence of `n` copies of each vector."""

    n: int

    def call(self, inputs: Tensor) -> Tensor:
        return array_ops.tile(array_ops.expand_dims(inputs, 1), [1, self.n, 1])


def repeat_along(x: Tensor, count: int, axis: int) -> Tensor:
    """Each element along an axis, `count` times."""
    sizes = array_ops.sizes_or_tensors(x)
    axis %= len(sizes)
    copies = [count if index == axis + 1 else 1 for index in range(len(sizes) + 1)]
    sizes[axis] *= count
    return array_ops.reshape(array_ops.tile(array_ops.expand_dims(x, axis + 1), copies), sizes)


class _Bordered(Spatial):
    def _borders(self, value: Any, what: str) -> Any:
        """A pair of sizes for each spatial axis. With one such axis, only that pair."""
        if self.rank == 1:
            return window_sizes(value, 2, what, 0)
        pairs = value if hasattr(value, "__iter__") else [value] * self.rank
        self._require(len(pairs) == self.rank, f"{what} for {self.rank} axes, not {value}")
        return tuple(window_sizes(pair, 2, what, 0) for pair in pairs)

    def _for_all_axes(self, borders: Any) -> list[Any]:
        pairs, none = [borders] if self.rank == 1 else borders, (0, 0)
        return [none, none, *pairs] if is_first(self.data_format) else [none, *pairs, none]


class _ZeroPadding(_Bordered):
    padding: Any = 1
    _positional = "padding data_format"

    def _prepare(self) -> None:
        super()._prepare()
        self.padding = self._borders(self.padding, "padding")

    def call(self, inputs: Tensor) -> Tensor:
        return array_ops.pad(inputs, self._for_all_axes(self.padding))


class _Cropping(_Bordered):
    cropping: Any = None
    _positional = "cropping data_format"

    def _prepare(self) -> None:
        super()._prepare()
        # Keras's default cuts one step from sequences and volumes, and nothing from images.
        cropping = self.rank % 2 if self.cropping is None else self.cropping
        self.cropping = self._borders(cropping, "cropping")

    def call(self, inputs: Tensor) -> Tensor:
        pairs = self._for_all_axes(self.cropping)
        for size, pair in zip(inputs.shape.as_list(), pairs, strict=True):
            leaves_some = size is None or sum(pair) < max(size, 1)
            self._require(leaves_some, f"inputs larger than the cropping, not {inputs.shape}")
        return inputs[tuple(slice(start or None, -end or None) for start, end in pairs)]


class _UpSampling(Spatial):
    size: Any = 2
    _positional = "size data_format"

    def call(self, inputs: Tensor) -> Tensor:
        counts = window_sizes(self.size, self.rank, "size")
        for axis, count in zip(self._spatial_axes, counts, strict=True):
            inputs = repeat_along(inputs, count, axis)
        return inputs


def enlarge_images(images: Tensor, factors: Any, channels_first: bool, method: str) -> Tensor:
    """Images with their height and width multiplied."""
    if channels_first:
        enlarged = enlarge_images(array_ops.transpose(images, [0, 2, 3, 1]), factors, False, method)
        return array_ops.transpose(enlarged, [0, 3, 1, 2])
    _, height, width, _ = array_ops.sizes_or_tensors(images)
    size = [height * factors[0], width * factors[1]]
    resized = resizing.resize_v2(images, array_ops.stack(size), method)
    resized.set_shape([None, *[it if isinstance(it, int) else None for it in size], None])
    return math_ops.cast(resized, images.dtype)


class UpSampling2D(_UpSampling):
    """Enlarges images by whole factors."""

    rank = 2
    interpolation: str = "nearest"
    _positional = "size data_format interpolation"

    def _prepare(self) -> None:
        super()._prepare()
        self.size = window_sizes(self.size, 2, "size")

    def call(self, inputs: Tensor) -> Tensor:
        return enlarge_images(inputs, self.size, is_first(self.data_format), self.interpolation)


class UpSampling1D(_UpSampling):
    """Repeats each position of sequences."""

    rank = 1


class UpSampling3D(_UpSampling):
    """Repeats each position of volumes."""

    rank = 3


class ZeroPadding1D(_ZeroPadding):
    """Adds zeros at the ends of sequences."""

    rank = 1


class ZeroPadding2D(_ZeroPadding):
    """Adds zeros at the ends of images."""

    rank = 2


class ZeroPadding3D(_ZeroPadding):
    """Adds zeros at the ends of volumes."""

    rank = 3


class Cropping1D(_Cropping):
    """Cuts off the ends of sequences."""

    rank = 1


class Cropping2D(_Cropping):
    """Cuts off the ends of images."""

    rank = 2


class Cropping3D(_Cropping):
    """Cuts off the ends of volumes."""

    rank = 3
