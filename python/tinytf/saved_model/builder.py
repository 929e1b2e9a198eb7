"""Writing a SavedModel."""

from tinytf._saving.saved_model_builder import SavedModelBuilder

__all__ = ["SavedModelBuilder"]
