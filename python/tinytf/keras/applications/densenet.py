"""For networks that take standard scores."""

from tinytf._names import export as _export

_NAMES = """
left_out: DenseNet121 DenseNet169 DenseNet201
_keras.preprocessing.pixels: decode_predictions preprocess_input=to_standard_scores
"""
_export(globals(), _NAMES)
