"""Loading a SavedModel into a session."""

from tinytf._names import export as _export

_NAMES = """
_saving.saved_model_loader: load maybe_saved_model_directory
"""
_export(globals(), _NAMES)
