"""Keras 2's paths to the utilities for images and texts."""

from tinytf._names import export as _export

_NAMES = """
modules: image sequence text
left_out: image_dataset_from_directory
"""
_export(globals(), _NAMES)
