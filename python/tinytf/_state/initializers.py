"""Functions of a shape that make a variable's initial value."""

from __future__ import annotations

import inspect
import math
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import constant
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, random_ops
from tinytf._ops.stateless_random import stateless_normal, stateless_uniform
from tinytf.tensor_shape import as_shape

# The standard deviation of a unit normal that is cut off at two.
_TRUNCATED_DEVIATION = 0.87962566103423978


class Initializer:
    """The base of initializers, which are called with a shape and perhaps a dtype."""

    dtype: dtypes.DType = dtypes.float32

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        dtype = self.dtype if dtype is None else dtypes.as_dtype(dtype)
        is_symbolic = isinstance(shape, Tensor) or (
            isinstance(shape, (list, tuple)) and any(isinstance(size, Tensor) for size in shape)
        )
        return self._make(shape if is_symbolic else as_shape(shape).as_list(), dtype.base_dtype)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        """The constructor's arguments."""
        names = inspect.signature(type(self)).parameters
        config = {name: getattr(self, name) for name in names if name != "verify_shape"}
        return config | ({"dtype": self.dtype.name} if "dtype" in config else {})

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Initializer:
        """The initializer that `get_config` described."""
        return cls(**config)


def _floating(dtype: Any) -> dtypes.DType:
    dtype = dtypes.as_dtype(dtype)
    if not dtype.is_floating:
        raise ValueError(f"This initializer needs a floating point dtype, not {dtype.name}")
    return dtype


class Zeros(Initializer):
    """Fills with zero."""

    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = dtypes.as_dtype(dtype)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return array_ops.zeros(shape, dtype)


class Ones(Initializer):
    """Fills with one."""

    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = dtypes.as_dtype(dtype)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return array_ops.ones(shape, dtype)


class Constant(Initializer):
    """Fills with `value`, whose last element repeats unless `verify_shape`."""

    def __init__(
        self, value: Any = 0, dtype: Any = dtypes.float32, verify_shape: bool = False
    ) -> None:
        if not (np.isscalar(value) or isinstance(value, (list, tuple, np.ndarray))):
            raise TypeError(f"value must be a scalar, list or array, not {type(value).__name__}")
        self.value, self.dtype, self.verify_shape = value, dtypes.as_dtype(dtype), verify_shape

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return constant(self.value, dtype, shape, verify_shape=self.verify_shape)


class RandomUniform(Initializer):
    """Draws evenly from [minval, maxval)."""

    def __init__(
        self,
        minval: Any = 0.0,
        maxval: Any = None,
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed
        self.dtype = dtypes.as_dtype(dtype)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return random_ops.uniform(shape, self.minval, self.maxval, dtype, self.seed)


class RandomNormal(Initializer):
    """Draws from a normal distribution."""

    def __init__(
        self,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        self.mean, self.stddev, self.seed, self.dtype = mean, stddev, seed, _floating(dtype)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return random_ops.normal(shape, self.mean, self.stddev, dtype, self.seed)


class TruncatedNormal(RandomNormal):
    """Draws from a normal distribution, within two standard deviations of its mean."""

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return random_ops.truncated_normal(shape, self.mean, self.stddev, dtype, self.seed)


class UniformUnitScaling(Initializer):
    """Draws evenly, so that a product with the result keeps its input's variance."""

    def __init__(
        self, factor: float = 1.0, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        self.factor, self.seed, self.dtype = factor, seed, _floating(dtype)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        limit = math.sqrt(3 / max(math.prod(shape[:-1]), 1)) * self.factor
        return random_ops.uniform(shape, -limit, limit, dtype, self.seed)


def _fans(shape: list[int]) -> tuple[int, int]:
    """The inputs and the outputs that each weight of a matrix or filter connects."""
    if len(shape) < 2:
        return math.prod(shape), math.prod(shape)
    window = math.prod(shape[:-2])
    return shape[-2] * window, shape[-1] * window


class VarianceScaling(Initializer):
    """Draws with the variance `scale` over the fan-in, the fan-out or their average."""

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        if scale <= 0:
            raise ValueError(f"scale must be positive, not {scale}")
        modes = ("fan_in", "fan_out", "fan_avg")
        if mode not in modes:
            raise ValueError(f"mode must be one of {modes}, not {mode!r}")
        distributions = ("normal", "truncated_normal", "untruncated_normal", "uniform")
        if distribution.lower() not in distributions:
            raise ValueError(f"distribution must be one of {distributions}, not {distribution!r}")
        self.scale, self.mode, self.distribution = scale, mode, distribution.lower()
        self.seed, self.dtype = seed, _floating(dtype)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        fan_in, fan_out = _fans(shape)
        fans = {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}
        variance = self.scale / max(1.0, fans[self.mode])
        if self.distribution == "uniform":
            limit = math.sqrt(3 * variance)
            return random_ops.uniform(shape, -limit, limit, dtype, self.seed)
        if self.distribution == "untruncated_normal":
            return random_ops.normal(shape, 0.0, math.sqrt(variance), dtype, self.seed)
        deviation = math.sqrt(variance) / _TRUNCATED_DEVIATION
        return random_ops.truncated_normal(shape, 0.0, deviation, dtype, self.seed)


class GlorotUniform(VarianceScaling):
    """Draws evenly, with the variance 2 / (fan-in + fan-out)."""

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed, dtype)


class GlorotNormal(VarianceScaling):
    """Draws from a truncated normal, with the variance 2 / (fan-in + fan-out)."""

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed, dtype)


def lecun_normal(seed: int | None = None) -> VarianceScaling:
    """Draws from a truncated normal, with the variance 1 / fan-in."""
    return VarianceScaling(1.0, "fan_in", "truncated_normal", seed)


def lecun_uniform(seed: int | None = None) -> VarianceScaling:
    """Draws evenly, with the variance 1 / fan-in."""
    return VarianceScaling(1.0, "fan_in", "uniform", seed)


def he_normal(seed: int | None = None) -> VarianceScaling:
    """Draws from a truncated normal, with the variance 2 / fan-in."""
    return VarianceScaling(2.0, "fan_in", "truncated_normal", seed)


def he_uniform(seed: int | None = None) -> VarianceScaling:
    """Draws evenly, with the variance 2 / fan-in."""
    return VarianceScaling(2.0, "fan_in", "uniform", seed)


class Orthogonal(Initializer):
    """Draws a matrix with orthonormal rows or columns, times `gain`."""

    def __init__(
        self, gain: float = 1.0, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        self.gain, self.seed, self.dtype = gain, seed, _floating(dtype)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        if len(shape) < 2:
            raise ValueError(f"An orthogonal tensor has at least two dimensions, unlike {shape}")
        rows, columns = math.prod(shape[:-1]), shape[-1]
        tall = random_ops.normal(
            [max(rows, columns), min(rows, columns)], dtype=dtype, seed=self.seed
        )
        # QR by Cholesky squares the condition number, which float64 leaves room for.
        wide = array_ops.transpose(raw_ops.Cast(x=tall, DstT=dtypes.float64))
        lower = raw_ops.Cholesky(input=raw_ops.MatMul(a=wide, b=wide, transpose_b=True))
        basis = raw_ops.Cast(x=raw_ops.MatrixTriangularSolve(matrix=lower, rhs=wide), DstT=dtype)
        matrix = basis if rows < columns else array_ops.transpose(basis)
        return self.gain * array_ops.reshape(matrix, shape)


class Identity(Initializer):
    """Makes the identity matrix, times `gain`."""

    def __init__(self, gain: float = 1.0, dtype: Any = dtypes.float32) -> None:
        self.gain, self.dtype = gain, _floating(dtype)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        if len(shape) != 2:
            raise ValueError(f"An identity matrix has two dimensions, unlike {shape}")
        return self.gain * constant(np.eye(*shape), dtype)


class RandomNormalV2(RandomNormal):
    """Draws from a normal distribution."""

    def __init__(self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None) -> None:
        super().__init__(mean, stddev, seed)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        if self.seed is None:
            return super()._make(shape, dtype)
        return stateless_normal(shape, [self.seed, 0], self.mean, self.stddev, dtype)


class RandomUniformV2(RandomUniform):
    """Draws evenly from [minval, maxval)."""

    def __init__(self, minval: Any = -0.05, maxval: Any = 0.05, seed: int | None = None) -> None:
        super().__init__(minval, maxval, seed)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        if self.seed is None:
            return super()._make(shape, dtype)
        return stateless_uniform(shape, [self.seed, 0], self.minval, self.maxval, dtype)


class ConstantV2(Constant):
    """Fills with `value`, which is a scalar or has all the elements."""

    def __init__(self, value: Any = 0, support_partition: bool = False) -> None:
        super().__init__(value.numpy() if hasattr(value, "numpy") else value)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        value = constant(np.asarray(self.value).astype(dtype.as_numpy_dtype))
        if np.size(self.value) > 1 and np.size(self.value) == math.prod(shape):
            return array_ops.reshape(value, shape)
        return array_ops.broadcast_to(value, array_ops.shape_tensor(shape))

    def get_config(self) -> dict[str, Any]:
        return {"value": np.asarray(self.value).tolist()}


class ZerosV2(Zeros):
    """Fills with zero."""

    def __init__(self) -> None:
        super().__init__()


class OnesV2(Ones):
    """Fills with one."""

    def __init__(self) -> None:
        super().__init__()
