# Written by scripts/write_stubs.py.
from tinytf._keras.preprocessing.pictures import array_to_img, img_to_array, load_img, save_img, smart_resize
from typing import Any as _Any
ImageDataGenerator: _Any
__all__ = ['ImageDataGenerator', 'array_to_img', 'img_to_array', 'load_img', 'save_img', 'smart_resize']
