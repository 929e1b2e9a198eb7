"""Accepted for programs that call it: tinytf converts no source."""

from tinytf._names import export as _export

_NAMES = """
modules: experimental
_v2.settings: set_verbosity
"""
_export(globals(), _NAMES)
