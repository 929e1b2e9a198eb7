"""Image files as arrays."""

from tinytf._names import export as _export

_NAMES = """
left_out: ImageDataGenerator
_keras.preprocessing.pictures: array_to_img img_to_array load_img save_img smart_resize
"""
_export(globals(), _NAMES)
