"""Patterns of paths, in the syntax of POSIX's `fnmatch`, under which `*` matches hidden files."""

from __future__ import annotations

import contextlib
import fnmatch
import os
import re
import string

_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": " \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": string.whitespace,
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_ESCAPE_OR_SET = re.compile(r"\\(.)|\[([!^]?)(\]?(?:\[:\w+:\]|\\.|[^\]\\])*)\]", re.DOTALL)
_ESCAPE_OR_CLASS = re.compile(r"\\(.)|\[:(\w+):\]", re.DOTALL)


def _in_python_syntax(match: re.Match[str]) -> str:
    """Python has no escapes or named classes, and negates a set only with `!`."""
    escaped, negation, members = match.groups()
    if escaped:
        return f"[{escaped}]" if escaped in "*?[" else escaped
    literals = {found[1] for found in _ESCAPE_OR_CLASS.finditer(members)}

    def spelt(found: re.Match[str]) -> str:
        if found[2] and found[2] not in _CLASSES:
            raise ValueError(f"{found[0]} is not supported in a pattern: list its characters")
        return _CLASSES[found[2]] if found[2] else found[1].strip("]-!")

    # These three are literal only in these places.
    first, last = "]" * ("]" in literals), "".join(char for char in "!-" if char in literals)
    body = first + _ESCAPE_OR_CLASS.sub(spelt, members) + last
    return "!" if body == "!" and not negation else f"[{'!' * bool(negation)}{body}]"


def _children(folder: str, part: str) -> list[str]:
    if not re.search(r"[*?[\\]", part):
        return [folder + part]
    with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        pattern = _ESCAPE_OR_SET.sub(_in_python_syntax, part)
        return [folder + name for name in fnmatch.filter(os.listdir(folder or "."), pattern)]
    return []


def matches(pattern: str) -> list[str]:
    """The existing paths that match."""
    pattern = pattern.replace(os.sep, "/")
    *folders, last = (pattern.rstrip("/") if re.search(r"[*?[]", pattern) else pattern).split("/")
    found = [""]
    for part in folders:
        found = [f"{path}/" for folder in found for path in _children(folder, part)]
    return [path for folder in found for path in _children(folder, last) if os.path.exists(path)]
