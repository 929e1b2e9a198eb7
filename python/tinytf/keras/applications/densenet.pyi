# Written by scripts/write_stubs.py.
from tinytf._keras.preprocessing.pixels import decode_predictions, to_standard_scores as preprocess_input
from typing import Any as _Any
DenseNet121: _Any
DenseNet169: _Any
DenseNet201: _Any
__all__ = ['DenseNet121', 'DenseNet169', 'DenseNet201', 'decode_predictions', 'preprocess_input']
