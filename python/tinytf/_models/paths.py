"""What is given as a model's path."""

from __future__ import annotations

import os
from typing import Any


def local_path(path: Any) -> str:
    """`path` as a string. A URL, or a file's content, is refused."""
    if not isinstance(path, (str, bytes, os.PathLike)):
        raise TypeError(f"A model is loaded from its path, not from a {type(path).__name__}")
    source = os.fsdecode(path).removeprefix("file://")
    if "\n" in source and not os.path.exists(source):
        raise OSError("A model is loaded from its path, not from its content: write it to a file")
    if "://" in source and not os.path.exists(source):
        raise FileNotFoundError(f"{source}: only local paths work, so download the model first")
    return source
