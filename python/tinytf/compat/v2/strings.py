"""Ops on strings."""

from tinytf._names import export as _export

_NAMES = """
like: strings
"""
_export(globals(), _NAMES)
