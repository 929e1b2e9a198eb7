# Written by scripts/write_stubs.py.
from tinytf._keras.ops.networks import resize
__all__ = ['resize']
