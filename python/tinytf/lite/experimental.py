"""The options of LiteRT's interpreter."""

from tinytf._names import export as _export

_NAMES = """
_lite: OpResolverType load_delegate
"""
_export(globals(), _NAMES)
