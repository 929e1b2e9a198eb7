# Written by scripts/write_stubs.py.
from tinytf._keras.preprocessing.pixels import decode_predictions, preprocess_input
__all__ = ['decode_predictions', 'preprocess_input']
