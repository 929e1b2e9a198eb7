"""Ops on the bits of integers."""

from tinytf._names import export as _export

_NAMES = """
_ops.elementwise: bitwise_and bitwise_or bitwise_xor invert left_shift right_shift
"""
_export(globals(), _NAMES)
