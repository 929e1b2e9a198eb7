"""Operations on sets."""

from tinytf._names import export as _export

_NAMES = """
_ops.sets: difference intersection size union
"""
_export(globals(), _NAMES)
