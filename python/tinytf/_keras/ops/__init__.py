"""`keras.ops`: numpy's names and promotion of dtypes, over TensorFlow's ops."""

from __future__ import annotations

from typing import Any

from tinytf import _names

_CLASSES_NAMED_OTHERWISE = {
    "batchnorm": "batchnormalization",
    "layernorm": "layernormalization",
    "rmsnorm": "rmsnormalization",
}
# They take or give Python's objects, so no file can name them.
_NOT_OPERATIONS = ("cond", "convert_to_numpy", "fori_loop", "while_loop")


def find(class_name: str) -> Any:
    """The function that Keras 3's operation class of this name stands for, or None."""
    wanted = class_name.lower().replace("_", "")
    wanted = _CLASSES_NAMED_OTHERWISE.get(wanted, wanted)
    for namespace in ("tinytf.keras.ops", "tinytf.keras.ops.image"):
        for name, (module, original) in _names.origins_of(namespace).items():
            if original and name.replace("_", "") == wanted and name not in _NOT_OPERATIONS:
                return _names.find(module, original)
    return None
