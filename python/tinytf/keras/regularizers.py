"""Regularizers, which layers accept and only training would use."""

from tinytf._names import export as _export

_NAMES = """
_keras.training: L1 L1L2 L2 OrthogonalRegularizer Regularizer deserialize=get get l1=L1 l1_l2=L1L2
    l2=L2 orthogonal_regularizer=OrthogonalRegularizer serialize=get
"""
_export(globals(), _NAMES)
