# Written by scripts/write_stubs.py.
from tinytf._ops.quantize import dequantize, fake_quant_with_min_max_args, fake_quant_with_min_max_vars, fake_quant_with_min_max_vars_per_channel, quantize
__all__ = ['dequantize', 'fake_quant_with_min_max_args', 'fake_quant_with_min_max_vars', 'fake_quant_with_min_max_vars_per_channel', 'quantize']
