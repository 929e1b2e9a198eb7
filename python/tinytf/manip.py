"""The older names of some array ops."""

from tinytf._names import export as _export

_NAMES = """
_ops.joining: batch_to_space_nd reverse roll space_to_batch_nd tile
_ops.shapes: reshape
_ops.slicing: gather_nd scatter_nd
"""
_export(globals(), _NAMES)
