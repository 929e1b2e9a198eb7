"""Means and variances, and normalizing by them."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, either, thin
from tinytf._values.operand import Operand

lrn = thin(
    "LRN",
    "input",
    "Divides by `(bias + alpha * the sum of squares of nearby channels) ** beta`.",
    depth_radius=5,
    bias=1,
    alpha=1,
    beta=0.5,
)


def l2_normalize(
    x: Any, axis: Any = None, epsilon: Any = 1e-12, name: Name = None, dim: Any = None
) -> Tensor:
    """`x` over its L2 norm along `axis`. The squared norm counts as at least `epsilon`."""
    with name_scope(name, "l2_normalize", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        squares = math_ops.square(math_ops.abs(x) if x.dtype.is_complex else x)
        total = math_ops.reduce_sum(squares, either("axis", axis, "dim", dim), True)
        scale = math_ops.rsqrt(math_ops.maximum(total, epsilon))
        return math_ops.multiply(x, math_ops.cast(scale, x.dtype), scope)


def _finished(moments: list[Tensor], axes: Any, keepdims: Any, dtype: Any) -> tuple[Tensor, Tensor]:
    if not keepdims:
        # `squeeze` takes no tensor of axes, but a sum over axes of size 1 drops them too.
        drop: Any = math_ops.reduce_sum if isinstance(axes, Operand) else array_ops.squeeze
        moments = [drop(moment, axes) for moment in moments]
    return math_ops.cast(moments[0], dtype), math_ops.cast(moments[1], dtype)


def _widened(x: Tensor) -> Tensor:
    return math_ops.cast(x, dtypes.float32) if x.dtype.base_dtype is dtypes.float16 else x


def moments(
    x: Any,
    axes: Any,
    shift: Any = None,
    name: Name = None,
    keep_dims: Any = None,
    keepdims: Any = None,
) -> tuple[Tensor, Tensor]:
    """The mean and variance along `axes`. The two passes need no `shift` to be accurate."""
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "moments", [x, axes]):
        x = convert_to_tensor(x, name="x")
        wide = _widened(x)
        mean = math_ops.reduce_mean(wide, axes, True, "mean")
        squares = math_ops.squared_difference(wide, mean)
        variance = math_ops.reduce_mean(squares, axes, True, "variance")
        return _finished([mean, variance], axes, keepdims, x.dtype)


def weighted_moments(
    x: Any,
    axes: Any,
    frequency_weights: Any,
    name: Name = None,
    keep_dims: Any = None,
    keepdims: Any = None,
) -> tuple[Tensor, Tensor]:
    """`moments`, where each element counts as often as its weight says."""
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "weighted_moments", [x, frequency_weights, axes]):
        x = convert_to_tensor(x, name="x")
        wide = _widened(x)
        weights = math_ops.cast(frequency_weights, wide.dtype) + array_ops.zeros_like(wide)
        total = math_ops.reduce_sum(weights, axes, True)
        mean = math_ops.div_no_nan(math_ops.reduce_sum(weights * wide, axes, True), total)
        squares = weights * math_ops.squared_difference(wide, mean)
        variance = math_ops.div_no_nan(math_ops.reduce_sum(squares, axes, True), total)
        return _finished([mean, variance], axes, keepdims, x.dtype)


def batch_normalization(
    x: Any,
    mean: Any,
    variance: Any,
    offset: Any,
    scale: Any,
    variance_epsilon: Any,
    name: Name = None,
) -> Tensor:
    """`(x - mean) / sqrt(variance + epsilon) * scale + offset`; the last two may be None."""
    with name_scope(name, "batchnorm", [x, mean, variance, scale, offset]):
        x = convert_to_tensor(x, name="x")
        factor = math_ops.rsqrt(math_ops.add(variance, variance_epsilon, "add"))
        if scale is not None:
            factor *= scale
        scaled = x * math_ops.cast(factor, x.dtype)
        shift = -convert_to_tensor(mean) * factor if offset is None else offset - mean * factor
        return scaled + math_ops.cast(shift, x.dtype)


def batch_norm_with_global_normalization(
    t: Any = None,
    m: Any = None,
    v: Any = None,
    beta: Any = None,
    gamma: Any = None,
    variance_epsilon: Any = None,
    scale_after_normalization: Any = None,
    name: Name = None,
    input: Any = None,
    mean: Any = None,
    variance: Any = None,
) -> Tensor:
    """The older form of `batch_normalization`."""
    x, mean = either("input", input, "t", t), either("mean", mean, "m", m)
    variance, scale = (
        either("variance", variance, "v", v),
        gamma if scale_after_normalization else None,
    )
    return batch_normalization(x, mean, variance, beta, scale, variance_epsilon, name)


def fused_batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: Name = None,
    exponential_avg_factor: float = 1.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """Normalized images, and the running mean and variance. Training uses the batch's own."""
    if (mean is None or variance is None) and (not is_training or exponential_avg_factor != 1):
        raise ValueError("mean and variance are needed for inference and for running averages")
    return raw_ops.FusedBatchNormV3(
        x=x,
        scale=scale,
        offset=offset,
        mean=constant([]) if mean is None else mean,
        variance=constant([]) if variance is None else variance,
        epsilon=epsilon,
        exponential_avg_factor=exponential_avg_factor,
        data_format=data_format,
        is_training=is_training,
        name=name,
    )[:3]


def sufficient_statistics(
    x: Any,
    axes: Any,
    shift: Any = None,
    keep_dims: Any = None,
    name: Name = None,
    keepdims: Any = None,
) -> tuple[Tensor, Tensor, Tensor, Any]:
    """The count, sum and sum of squares of `x - shift` along `axes`, and the shift."""
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    with name_scope(name, "sufficient_statistics", [x, shift]):
        x, axes = convert_to_tensor(x, name="x"), list(set(axes))
        sizes = array_ops.gather(array_ops.shape(x), axes % array_ops.rank(x))
        if shift is not None:
            shift = convert_to_tensor(shift, name="shift")
            x -= shift
        sums = [math_ops.reduce_sum(part, axes, keepdims) for part in (x, x * x)]
        return math_ops.reduce_prod(math_ops.cast(sizes, x.dtype)), sums[0], sums[1], shift


def normalize_moments(
    counts: Any, mean_ss: Any, variance_ss: Any, shift: Any, name: Name = None
) -> tuple[Tensor, Tensor]:
    """The mean and variance from `sufficient_statistics`."""
    with name_scope(name, "normalize", [counts, mean_ss, variance_ss, shift]):
        mean, squares = math_ops.divide(mean_ss, counts), math_ops.divide(variance_ss, counts)
        return mean if shift is None else mean + shift, squares - mean * mean
