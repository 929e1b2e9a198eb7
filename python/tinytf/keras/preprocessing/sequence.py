"""Sequences of one length."""

from tinytf._names import export as _export

_NAMES = """
left_out: TimeseriesGenerator
_keras.preprocessing.samples: pad_sequences
"""
_export(globals(), _NAMES)
