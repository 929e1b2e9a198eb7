# Written by scripts/write_stubs.py.
from tinytf._native import VERSION
__all__ = ['VERSION']
