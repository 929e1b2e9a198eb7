"""Pixels in any of the three ranges, and ImageNet's classes."""

from tinytf._names import export as _export

_NAMES = """
_keras.preprocessing.pixels: decode_predictions preprocess_input
"""
_export(globals(), _NAMES)
