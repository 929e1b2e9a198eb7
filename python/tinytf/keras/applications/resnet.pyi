# Written by scripts/write_stubs.py.
from tinytf._keras.preprocessing.pixels import decode_predictions, to_centred_bgr as preprocess_input
from typing import Any as _Any
ResNet101: _Any
ResNet152: _Any
ResNet50: _Any
VGG16: _Any
VGG19: _Any
__all__ = ['ResNet101', 'ResNet152', 'ResNet50', 'VGG16', 'VGG19', 'decode_predictions', 'preprocess_input']
