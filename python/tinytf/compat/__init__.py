"""`v1`, which is tinytf itself, `v2`, and conversions between text and bytes."""

from __future__ import annotations

import importlib
import numbers
import os
import sys
from typing import Any

import tinytf

v1 = sys.modules["tinytf.compat.v1"] = tinytf

__all__ = ["as_bytes", "as_str", "as_str_any", "as_text", "path_to_str", "v1"]


def __getattr__(name: str) -> Any:
    if name == "v2":
        return importlib.import_module("tinytf.compat.v2")
    raise AttributeError(f"module 'tinytf.compat' has no attribute {name!r}")


def as_bytes(bytes_or_text: bytes | bytearray | str, encoding: str = "utf-8") -> bytes:
    """Bytes as they are, or text encoded."""
    if not isinstance(bytes_or_text, (bytes, bytearray, str)):
        raise TypeError(f"Expected bytes or str, not {bytes_or_text!r}")
    return (
        bytes_or_text.encode(encoding) if isinstance(bytes_or_text, str) else bytes(bytes_or_text)
    )


def as_text(bytes_or_text: bytes | str, encoding: str = "utf-8") -> str:
    """Text as it is, or bytes decoded."""
    return as_bytes(bytes_or_text, encoding).decode(encoding)


as_str = as_text
bytes_or_text_types = (bytes, str)
integral_types, real_types, complex_types = (numbers.Integral,), (numbers.Real,), (numbers.Complex,)


def as_str_any(value: Any, encoding: str = "utf-8") -> str:
    """Bytes decoded, or `str` of anything else."""
    return value.decode(encoding) if isinstance(value, bytes) else str(value)


def path_to_str(path: Any) -> Any:
    """A path object as a string; anything else as it is."""
    return os.fsdecode(path) if isinstance(path, os.PathLike) else path
