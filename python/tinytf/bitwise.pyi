# Written by scripts/write_stubs.py.
from tinytf._ops.elementwise import bitwise_and, bitwise_or, bitwise_xor, invert, left_shift, right_shift
__all__ = ['bitwise_and', 'bitwise_or', 'bitwise_xor', 'invert', 'left_shift', 'right_shift']
