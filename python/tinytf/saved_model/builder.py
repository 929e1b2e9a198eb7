"""Writing a SavedModel."""

from tinytf._names import export as _export

_NAMES = """
_saving.saved_model_builder: SavedModelBuilder
"""
_export(globals(), _NAMES)
