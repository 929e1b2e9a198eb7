"""Fourier transforms and simulated quantization."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import constant
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, where
from tinytf._gradients.registry import gradient
from tinytf._ops import array_ops, math_ops

_RANKS = {"": 1, "2D": 2, "3D": 3}


def _suffix(op: Op) -> str:
    return op.type.partition("FFT")[2]


def _point_count(op: Op, signal: Tensor) -> Tensor:
    sizes = array_ops.shape(signal)[-_RANKS[_suffix(op)] :]
    return math_ops.cast(math_ops.reduce_prod(sizes), signal.dtype)


def _fit(x: Tensor, shape: Tensor) -> Tensor:
    """`x`, cut or padded with zeros at the end of each axis to have `shape`."""
    common, zeros = math_ops.minimum(array_ops.shape(x), shape), array_ops.zeros_like(shape)
    paddings = array_ops.stack([zeros, shape - common], 1)
    return raw_ops.Pad(input=array_ops.slice(x, zeros, common), paddings=paddings)


@gradient("FFT", "FFT2D", "FFT3D")
def _fft(op: Op, grad: Tensor) -> Tensor:
    return getattr(raw_ops, f"IFFT{_suffix(op)}")(input=grad) * _point_count(op, grad)


@gradient("IFFT", "IFFT2D", "IFFT3D")
def _inverse_fft(op: Op, grad: Tensor) -> Tensor:
    return getattr(raw_ops, f"FFT{_suffix(op)}")(input=grad) / _point_count(op, grad)


@gradient("RFFT", "RFFT2D", "RFFT3D")
def _real_fft(op: Op, grad: Tensor) -> Any:
    x, lengths = op.inputs
    spectrum = _fit(grad, array_ops.concat([array_ops.shape(grad)[:-1], lengths[-1:]], 0))
    return _fit(math_ops.real(_fft(op, spectrum)), array_ops.shape(x)), None


@gradient("IRFFT", "IRFFT2D", "IRFFT3D")
def _inverse_real_fft(op: Op, grad: Tensor) -> Any:
    x, lengths = op.inputs
    transform = getattr(raw_ops, f"RFFT{_suffix(op)}")
    spectrum = transform(
        input=grad / _point_count(op, grad), fft_length=lengths, Tcomplex=x.dtype.base_dtype
    )
    # Each bin also stands for its mirror image, unless it is its own.
    bins = array_ops.range(lengths[-1] // 2 + 1)
    uses = where(math_ops.equal(2 * bins % lengths[-1], 0), 1, 2)
    return _fit(spectrum * math_ops.cast(uses, spectrum.dtype), array_ops.shape(x)), None


def _outside_range(op: Op, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
    """Where the input is below and above the range, once that is moved to put zero on a level."""
    first, last = float(op.get_attr("narrow_range")), 2.0 ** op.get_attr("num_bits") - 1
    step = (high - low) / (last - first)
    zero = first - math_ops.div_no_nan(low, step)
    zero = math_ops.floor(math_ops.minimum(math_ops.maximum(zero, first), last) + 0.5)
    is_set = math_ops.not_equal(low, 0) | math_ops.not_equal(high, 0)
    x = op.inputs[0]
    return is_set & (x < (first - zero) * step), is_set & (x > (last - zero) * step)


@gradient("FakeQuantWithMinMaxArgs")
def _fake_quant_args(op: Op, grad: Tensor) -> Tensor:
    low, high = (constant(op.get_attr(name), dtypes.float32) for name in ("min", "max"))
    below, above = _outside_range(op, low, high)
    return where(~(below | above), grad)


@gradient("FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel")
def _fake_quant_vars(op: Op, grad: Tensor) -> Any:
    _, low, high = op.inputs
    below, above = _outside_range(op, low, high)
    axes = array_ops.range(array_ops.rank(grad) - array_ops.rank(low))
    return (
        where(~(below | above), grad),
        lambda: math_ops.reduce_sum(where(below, grad), axes),
        lambda: math_ops.reduce_sum(where(above, grad), axes),
    )


@gradient("QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3")
def _straight_through(op: Op, grad: Tensor) -> Any:
    return [grad] + [None] * (len(op.inputs) - 1)
