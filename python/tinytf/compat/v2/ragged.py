"""Tensors whose rows differ in length."""

from tinytf._names import export as _export

_NAMES = """
like: ragged
without: RaggedTensorValue constant_value placeholder
"""
_export(globals(), _NAMES)
