"""Linear algebra."""

from tinytf._names import export as _export

_NAMES = """
like: linalg
without: transpose
"""
_export(globals(), _NAMES)
