"""Lines of text, whichever way they end.

As in TensorFlow, a line ends in LF and its carriage returns are dropped. In a file with no LF at
all, they end the lines instead.
"""

from __future__ import annotations

import codecs
import itertools
from collections.abc import Iterator
from typing import IO

from tinytf import errors


def without_mark(start: bytes, path: str) -> bytes:
    """The start of a UTF-8 file, without its byte order mark."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise errors.InvalidArgumentError(None, None, f"{path} is UTF-16: save it as UTF-8")
    return start.removeprefix(codecs.BOM_UTF8)


def text_lines(file: IO[bytes], path: str) -> Iterator[bytes]:
    """Each line, without its end."""
    first = without_mark(file.readline(), path)
    if not first.endswith(b"\n"):
        yield from first.splitlines()
        return
    for line in itertools.chain([first], file):
        if line := line.replace(b"\r", b""):
            yield line.removesuffix(b"\n")
