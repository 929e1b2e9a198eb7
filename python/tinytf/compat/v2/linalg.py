"""Linear algebra."""

from tinytf._names import export as _export

_NAMES = """
like: linalg
without: transpose
_ops.decompositions: eig eigvals
_v2.arrays: norm
"""
_export(globals(), _NAMES)
