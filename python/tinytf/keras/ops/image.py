"""Keras 3's functions on images."""

from tinytf._names import export as _export

_NAMES = """
_keras.ops.networks: resize
"""
_export(globals(), _NAMES)
