"""The standard layers. They know nothing of the eras of files."""

from __future__ import annotations

from typing import Any

from tinytf import _names


def find(name: str) -> Any:
    """The standard class with this name, or None."""
    module, original = _names.origins_of("tinytf.keras.layers").get(name, ("", None))
    is_class = module.startswith(f"{__name__}.") and name[0].isupper()
    return _names.find(module, original) if is_class and original else None
