"""How this build was made."""

from tinytf._names import export as _export

_NAMES = """
_v2.settings: get_build_info
"""
_export(globals(), _NAMES)
