# Written by scripts/write_stubs.py.
from tinytf._saving.signature_defs import build_signature_def, classification_signature_def, is_valid_signature, predict_signature_def, regression_signature_def
__all__ = ['build_signature_def', 'classification_signature_def', 'is_valid_signature', 'predict_signature_def', 'regression_signature_def']
