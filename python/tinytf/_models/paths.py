"""What is given as a model's path."""

from __future__ import annotations

import os

from tinytf import errors
from tinytf._paths import local_path


def model_path(path: object) -> str:
    """`path` as a string. A remote URL, or a file's content, is refused."""
    if not isinstance(path, (str, bytes, os.PathLike)):
        raise TypeError(f"A model is loaded from its path, not from a {type(path).__name__}")
    try:
        source = local_path(path)
    except errors.OpError as error:
        raise FileNotFoundError(error.message) from None
    if "\n" in source and not os.path.exists(source):
        raise OSError("A model is loaded from its path, not from its content: write it to a file")
    return source
