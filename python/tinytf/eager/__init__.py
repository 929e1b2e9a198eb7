"""Operations that run at once, without a graph."""

from tinytf._names import export as _export

_NAMES = """
_core.eager_tensor: TensorHandle=EagerTensor
_native: EagerOperation
"""
_export(globals(), _NAMES)
