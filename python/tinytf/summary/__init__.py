"""Summaries, and the event files that TensorBoard reads."""

from typing import TYPE_CHECKING, Any

from tinytf import protos
from tinytf.summary._ops import histogram, image, merge, merge_all, scalar, text
from tinytf.summary._writer import FileWriter, FileWriterCache

if TYPE_CHECKING:
    from tinytf.protos import Event as Event, Summary as Summary

__all__ = [
    "FileWriter",
    "FileWriterCache",
    "histogram",
    "image",
    "merge",
    "merge_all",
    "scalar",
    "text",
]


def __getattr__(name: str) -> Any:
    if name in ("Event", "Summary"):
        return getattr(protos, name)
    raise AttributeError(f"module 'tinytf.summary' has no attribute {name!r}")
