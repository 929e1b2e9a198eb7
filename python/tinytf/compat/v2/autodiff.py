"""Differentiation."""

from tinytf._names import export as _export

_NAMES = """
_gradients.tape: GradientTape
"""
_export(globals(), _NAMES)
