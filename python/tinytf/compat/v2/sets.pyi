# Written by scripts/write_stubs.py.
from tinytf._ops.sets import difference, intersection, size, union
__all__ = ['difference', 'intersection', 'size', 'union']
