"""The names of `lib.io.file_io` that `gfile` has no form of."""

from __future__ import annotations

from tinytf._files.gfile_object import GFile
from tinytf._paths import Path


def read_file_to_string(filename: Path, binary_mode: bool = False) -> str | bytes:
    """A file's text, or its bytes."""
    with GFile(filename, "rb" if binary_mode else "r") as file:
        return file.read()


def write_string_to_file(filename: Path, file_content: str | bytes) -> None:
    """Replace a file's content."""
    with GFile(filename, "w") as file:
        file.write(file_content)
