"""Tables that runs can change."""

from tinytf._names import export as _export

_NAMES = """
_state.tables: MutableHashTable
"""
_export(globals(), _NAMES)
