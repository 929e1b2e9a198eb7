"""What is given as a model's path."""

from __future__ import annotations

import os

from tinytf import errors
from tinytf._paths import local_path

_UNPACKED_KERAS = ("config.json", "metadata.json")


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


def is_keras_file(path: str) -> bool:
    """Whether it is an HDF5 file or a zip archive, or a `.keras` file that was unpacked."""
    if not os.path.isfile(path):
        return all(os.path.isfile(os.path.join(path, name)) for name in _UNPACKED_KERAS)
    with open(path, "rb") as file:
        return file.read(4) in (b"\x89HDF", b"PK\x03\x04")
