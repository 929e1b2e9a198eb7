"""Tables from keys to values."""

from tinytf._names import export as _export

_NAMES = """
like: lookup
"""
_export(globals(), _NAMES)
