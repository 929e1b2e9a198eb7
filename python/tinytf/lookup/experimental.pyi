# Written by scripts/write_stubs.py.
from tinytf._state.tables import MutableHashTable
__all__ = ['MutableHashTable']
