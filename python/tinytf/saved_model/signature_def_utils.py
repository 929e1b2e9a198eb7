"""Building `SignatureDef` messages."""

from tinytf._names import export as _export

_NAMES = """
_saving.signature_defs: build_signature_def classification_signature_def is_valid_signature
    predict_signature_def regression_signature_def
"""
_export(globals(), _NAMES)
