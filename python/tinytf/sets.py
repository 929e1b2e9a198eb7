"""Operations on sets."""

from tinytf._names import export as _export

_NAMES = """
_ops.sets: difference intersection set_difference=difference set_intersection=intersection
    set_size=size set_union=union size union
"""
_export(globals(), _NAMES)
