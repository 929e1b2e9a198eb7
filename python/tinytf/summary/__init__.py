"""Summaries, and the event files that TensorBoard reads."""

from tinytf._names import export as _export

_NAMES = """
protos: Event Summary
summary._ops: histogram image merge merge_all scalar text
summary._writer: FileWriter FileWriterCache
"""
_export(globals(), _NAMES)
