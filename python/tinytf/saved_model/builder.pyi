# Written by scripts/write_stubs.py.
from tinytf._saving.saved_model_builder import SavedModelBuilder
__all__ = ['SavedModelBuilder']
