"""State that a forked child must make anew, because the thread that was using it is gone."""

from __future__ import annotations

import os
import weakref
from typing import Protocol


class Forkable(Protocol):
    def _after_fork(self) -> None: ...


_owners: weakref.WeakValueDictionary[int, Forkable] = weakref.WeakValueDictionary()


def notify_after_fork(owner: Forkable) -> None:
    """Call `owner._after_fork()` in each forked child, for as long as `owner` lives."""
    _owners[id(owner)] = owner


def _notify_owners() -> None:
    for owner in list(_owners.values()):
        owner._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_notify_owners)
