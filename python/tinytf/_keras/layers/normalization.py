"""Layers that standardize their input."""

from __future__ import annotations

from typing import Any, ClassVar

from tinytf._core.tensor import Tensor
from tinytf._keras.layers.standard import Shape, Standard, mask_weights
from tinytf._keras.utils.dialects import by_dialect
from tinytf._layers.batch_norm import normalize_batch, statistics_shape
from tinytf._layers.core import by_mode
from tinytf._nn import normalization
from tinytf._ops import array_ops, math_ops


def spread(weight: Any, axes: list[int], like: Tensor) -> Any:
    """A weight with one axis for each of `axes`, shaped to broadcast with `like`."""
    rank = len(like.shape)
    if weight is None or axes == list(range(rank - len(axes), rank)):
        return weight
    sizes = dict(zip(axes, weight.shape.as_list(), strict=True))
    return array_ops.reshape(weight, [sizes.get(axis, 1) for axis in range(rank)])


class _Affine(Standard):
    axis: Any = -1
    epsilon: float = 1e-3
    center: bool = True
    scale: bool = True
    supports_masking = True
    _initializers: ClassVar = {"beta": "zeros", "gamma": "ones"}

    def _build_affine(self, shape: Shape, **more: Any) -> None:
        self.gamma = self._weight("gamma", shape, **more) if self.scale else None
        self.beta = self._weight("beta", shape, **more) if self.center else None


class BatchNormalization(_Affine):
    """Normalizes each channel: in training by the batch's moments, else by their averages."""

    momentum: float = 0.99
    renorm: bool = False
    # Whether training leaves masked positions out, and averages the biased variance of images.
    plain_moments: bool = by_dialect(False, False, True, is_own=True)
    _positional = "axis momentum epsilon center scale"
    _initializers = _Affine._initializers | {"moving_mean": "zeros", "moving_variance": "ones"}
    _unused = "fused synchronized renorm_clipping renorm_momentum"
    _refused = "virtual_batch_size adjustment"

    def build(self, input_shape: Shape) -> None:
        rank = len(input_shape)
        self._kept = self._axes(self.axis, rank)
        shape = statistics_shape(
            self._fix_sizes(input_shape, self._kept, ndim=rank), self._kept, rank
        )
        dtype = "float32" if self.dtype in ("float16", "bfloat16") else self.dtype
        self._fused = rank == 4 and self._kept in ([1], [3]) and self.dtype != "float64"
        self._build_affine(shape, dtype=dtype)
        self.moving_mean = self._weight("moving_mean", shape, dtype=dtype, trainable=False)
        self.moving_variance = self._weight("moving_variance", shape, dtype=dtype, trainable=False)
        # Files hold these, though only training reads them.
        for name in ("moving_stddev", "renorm_mean", "renorm_stddev") if self.renorm else ():
            like = "moving_mean" if "mean" in name else "moving_variance"
            setattr(self, name, self._weight(name, shape, like, dtype=dtype, trainable=False))

    def _normalize(self, inputs: Tensor, is_training: bool) -> tuple[Tensor, Tensor, Tensor]:
        weights = self.moving_mean, self.moving_variance, self.beta, self.gamma
        fused = self._fused and not (is_training and self.plain_moments)
        return normalize_batch(inputs, self._kept, weights, self.epsilon, fused, is_training)

    def _learn(self, inputs: Tensor, mask: Tensor | None) -> Tensor:
        if self.renorm or mask is not None:
            raise NotImplementedError(
                f"With renorm or a mask, '{self.name}' runs only with training=False"
            )
        outputs, mean, variance = self._normalize(inputs, True)
        for average, value in ((self.moving_mean, mean), (self.moving_variance, variance)):
            average.assign_sub((average - value) * (1.0 - self.momentum))
        return outputs

    def call(self, inputs: Tensor, training: Any = False, mask: Tensor | None = None) -> Tensor:
        inputs = math_ops.cast(inputs, self.compute_dtype)
        return by_mode(
            self.trainable and training,
            lambda: self._learn(inputs, mask),
            lambda: self._normalize(inputs, False)[0],
        )


def standardized(x: Tensor, axes: list[int], epsilon: float, gamma: Any, beta: Any) -> Tensor:
    """`x` with the mean 0 and variance 1 along `axes`, then scaled and shifted."""
    mean, variance = normalization.moments(x, axes, keepdims=True)
    outputs = (x - mean) * math_ops.rsqrt(variance + epsilon)
    outputs = outputs if gamma is None else outputs * spread(gamma, axes, x)
    return outputs if beta is None else outputs + spread(beta, axes, x)


class LayerNormalization(_Affine):
    """Normalizes each item along `axis`."""

    rms_scaling: bool = False
    _positional = "axis epsilon center scale"

    def build(self, input_shape: Shape) -> None:
        rank = len(input_shape)
        self._reduced = [axis - rank for axis in self._axes(self.axis, rank)]
        if self.rms_scaling:
            self.scale, self.center = True, False
        if self.scale or self.center:
            self._build_affine(self._fix_sizes(input_shape, self._reduced))
        else:
            self.gamma = self.beta = None

    def call(self, inputs: Tensor) -> Tensor:
        inputs = math_ops.cast(inputs, self.compute_dtype)
        axes = self._axes(self._reduced, len(inputs.shape))
        if self.rms_scaling:
            variance = math_ops.reduce_variance(inputs, axes, True)
            return (
                inputs * math_ops.rsqrt(variance + self.epsilon) * spread(self.gamma, axes, inputs)
            )
        return standardized(inputs, axes, self.epsilon, self.gamma, self.beta)


class GroupNormalization(_Affine):
    """Normalizes each group of channels of each item. -1 groups are one for each channel."""

    groups: int = 32
    _positional = "groups axis epsilon center scale"

    def build(self, input_shape: Shape) -> None:
        [channels] = self._fix_sizes(input_shape, [self.axis], ndim=len(input_shape))
        self.groups = channels if self.groups == -1 else self.groups
        divides = self.groups > 0 and channels % self.groups == 0
        self._require(divides, f"groups that divide its {channels} channels, not {self.groups}")
        self._build_affine([channels])

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        sizes = array_ops.sizes_or_tensors(inputs)
        [axis] = self._axes(self.axis, len(sizes))
        split = [*sizes[:axis], self.groups, sizes[axis] // self.groups, *sizes[axis + 1 :]]
        grouped = array_ops.reshape(inputs, split)
        within = [other for other in range(1, len(split)) if other != axis]
        if mask is None:
            mean, variance = normalization.moments(grouped, within, keepdims=True)
        else:
            kept = array_ops.reshape(
                mask_weights(mask, inputs) * array_ops.ones_like(inputs), split
            )
            mean, variance = normalization.weighted_moments(grouped, within, kept, keepdims=True)
        outputs = array_ops.reshape(
            (grouped - mean) * math_ops.rsqrt(variance + self.epsilon), sizes
        )
        outputs = outputs if self.gamma is None else outputs * spread(self.gamma, [axis], inputs)
        return outputs if self.beta is None else outputs + spread(self.beta, [axis], inputs)


class RMSNormalization(Standard):
    """Divides by the root of the mean square along `axis`, and scales."""

    axis: Any = -1
    epsilon: float = 1e-6

    def build(self, input_shape: Shape) -> None:
        sizes = self._fix_sizes(input_shape, sorted(self._axes(self.axis, len(input_shape))))
        self.scale = self.add_weight(name="scale", shape=sizes, initializer="ones")

    def call(self, x: Tensor) -> Tensor:
        axes = sorted(self._axes(self.axis, len(x.shape)))
        power = math_ops.reduce_mean(math_ops.square(x), axes, True)
        return x * math_ops.rsqrt(power + self.epsilon) * spread(self.scale, axes, x)


class UnitNormalization(Standard):
    """Scales to the length 1 along `axis`."""

    axis: Any = -1
    supports_masking = True

    def call(self, inputs: Tensor) -> Tensor:
        return normalization.l2_normalize(math_ops.cast(inputs, self.compute_dtype), self.axis)
