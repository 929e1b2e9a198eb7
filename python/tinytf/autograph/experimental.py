"""Accepted for programs that call it: tinytf converts no source."""

from tinytf._names import export as _export

_NAMES = """
_v2.settings: do_not_convert
"""
_export(globals(), _NAMES)
