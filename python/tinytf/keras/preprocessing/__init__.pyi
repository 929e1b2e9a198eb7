# Written by scripts/write_stubs.py.
from tinytf.keras.preprocessing import image, sequence, text
from typing import Any as _Any
image_dataset_from_directory: _Any
__all__ = ['image', 'sequence', 'text', 'image_dataset_from_directory']
