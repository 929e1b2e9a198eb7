"""Between tensors and `TensorInfo` messages."""

from tinytf._names import export as _export

_NAMES = """
_saving.signature_defs: build_tensor_info get_tensor_from_tensor_info
"""
_export(globals(), _NAMES)
