"""Pointing from a wrong name to the right one."""

from __future__ import annotations

from collections.abc import Iterable

# Comparing spellings is slow, so among more names only the last parts are compared.
_MOST_NAMES_COMPARED = 5000


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """A sentence to end an error with, from its full stop on; empty if no name is near."""
    import difflib

    wanted, names = str(name), list(known)
    last = wanted.rpartition("/")[2].lower()
    near = [other for other in names if other.rpartition("/")[2].lower() == last]
    if len(names) <= _MOST_NAMES_COMPARED:
        near = difflib.get_close_matches(wanted, near or names, 3, 0 if near else 0.6)
    return f". Did you mean {' or '.join(map(repr, near[:3]))}?" if near else ""
