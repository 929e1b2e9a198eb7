"""Quantized values, real and simulated."""

from tinytf._names import export as _export

_NAMES = """
_ops.quantize: dequantize fake_quant_with_min_max_args fake_quant_with_min_max_vars
    fake_quant_with_min_max_vars_per_channel quantize
"""
_export(globals(), _NAMES)
