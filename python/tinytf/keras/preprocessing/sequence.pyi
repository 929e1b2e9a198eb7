# Written by scripts/write_stubs.py.
from tinytf._keras.preprocessing.samples import pad_sequences
from typing import Any as _Any
TimeseriesGenerator: _Any
__all__ = ['TimeseriesGenerator', 'pad_sequences']
