# Written by scripts/write_stubs.py.
from tinytf._saving.saved_model_loader import load, maybe_saved_model_directory
__all__ = ['load', 'maybe_saved_model_directory']
