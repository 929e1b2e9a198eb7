"""Decoding sound."""

from tinytf._names import export as _export

_NAMES = """
_ops.signal_ops: decode_wav encode_wav
"""
_export(globals(), _NAMES)
