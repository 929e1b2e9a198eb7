"""Quantized values, real and simulated."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._ops.arguments import Name, positive_axis, rank_of, thin

_BITS = {"num_bits": 8, "narrow_range": False}

fake_quant_with_min_max_args = thin(
    "FakeQuantWithMinMaxArgs", "inputs", "Rounds to the levels of a range.", min=-6, max=6, **_BITS
)
fake_quant_with_min_max_vars = thin(
    "FakeQuantWithMinMaxVars", "inputs min max", "Rounds to levels between two tensors.", **_BITS
)
fake_quant_with_min_max_vars_per_channel = thin(
    "FakeQuantWithMinMaxVarsPerChannel", "inputs min max", "Rounds each channel apart.", **_BITS
)


def _axis(input: Any, axis: int | None) -> int:
    return -1 if axis is None else positive_axis(axis, rank_of(convert_to_tensor(input)))


def quantize(
    input: Any,
    min_range: Any,
    max_range: Any,
    T: Any,
    mode: str = "MIN_COMBINED",
    round_mode: str = "HALF_AWAY_FROM_ZERO",
    name: Name = None,
    narrow_range: bool = False,
    axis: int | None = None,
    ensure_minimum_range: float = 0.01,
) -> Any:
    """Floats as the quantized dtype `T`, and the range that was really used."""
    return raw_ops.QuantizeV2(
        input=input,
        min_range=min_range,
        max_range=max_range,
        T=T,
        mode=mode,
        round_mode=round_mode,
        narrow_range=narrow_range,
        axis=_axis(input, axis),
        ensure_minimum_range=ensure_minimum_range,
        name=name,
    )


def dequantize(
    input: Any,
    min_range: Any,
    max_range: Any,
    mode: str = "MIN_COMBINED",
    name: Name = None,
    axis: int | None = None,
    narrow_range: bool = False,
    dtype: Any = dtypes.float32,
) -> Tensor:
    """The floats that quantized values stand for."""
    return raw_ops.Dequantize(
        input=input,
        min_range=min_range,
        max_range=max_range,
        mode=mode,
        narrow_range=narrow_range,
        axis=_axis(input, axis),
        dtype=dtype,
        name=name,
    )
