"""The version: tinytf's own, or under the alias the one that it imitates."""

from tinytf._names import export as _export

_NAMES = """
_native: VERSION
"""
_export(globals(), _NAMES)
