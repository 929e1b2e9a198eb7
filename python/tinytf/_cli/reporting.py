"""What the commands print: tables, and mistakes in one line."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence

from tinytf import errors

_MISTAKES = (errors.OpError, OSError, ValueError, TypeError, KeyError, RuntimeError, MemoryError)
# How messages from `tinytf.load` spell a way out, and how the command line does.
_FLAGS = {
    "allow=['read'] to tinytf.load": "--allow read",
    "allow=['write'] to tinytf.load": "--allow write",
    "inputs= and outputs=": "--feed and --fetch",
    "inputs= in tinytf.load": "--feed",
    "outputs=": "--fetch",
    "tags=": "--tags, one of ",
    " to tinytf.load": "",
}


class UsageError(Exception):
    """A mistake, which is reported in one line."""


@contextlib.contextmanager
def reporting_mistakes() -> Iterator[None]:
    """Turn what a bad model, file or value raises into a `UsageError`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except _MISTAKES as error:
        message = str(error.args[0] if isinstance(error, KeyError) else error)
        for argument, flag in _FLAGS.items():
            message = message.replace(argument, flag)
        raise UsageError(message or type(error).__name__) from error


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that a model's names cannot steer a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def print_table(rows: Sequence[Sequence[object]], alignments: str, indent: int = 2) -> None:
    """Print columns, each aligned by `<` or `>`."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            f"{cell:{side}{width}}"
            for cell, side, width in zip(row, alignments, widths, strict=True)
        )
        print(" " * indent + "  ".join(padded).rstrip())
