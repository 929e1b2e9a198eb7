# Written by scripts/write_stubs.py.
from tinytf._ops.sets import difference, intersection, difference as set_difference, intersection as set_intersection, size as set_size, union as set_union, size, union
__all__ = ['difference', 'intersection', 'set_difference', 'set_intersection', 'set_size', 'set_union', 'size', 'union']
