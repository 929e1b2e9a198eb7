"""How an eager restore learns of the objects that are attached after it.

A `Trackable` tells of its new attributes. Lists and dicts cannot, so they are looked at whenever a
variable is used, for as long as a checkpoint has values for what they lack.
"""

from __future__ import annotations

import weakref
from typing import Protocol


class Restoration(Protocol):
    def has_news(self) -> bool:
        """Whether a list or dict has gained something that the checkpoint holds."""

    def resume(self) -> None:
        """Restore whatever can be reached now."""


# Oldest first, so that the newest restore has the last word.
waiting: list[weakref.ref[Restoration]] = []


def _restorations() -> list[Restoration]:
    return [found for reference in waiting[:] if (found := reference()) is not None]


def stop_waiting(restoration: Restoration | None) -> None:
    waiting[:] = [reference for reference in waiting if reference() not in (restoration, None)]


def start_waiting(restoration: Restoration) -> None:
    waiting.append(weakref.ref(restoration, lambda _: stop_waiting(None)))


def resume_restores() -> None:
    for restoration in _restorations():
        restoration.resume()


def poll_restores() -> None:
    if any(restoration.has_news() for restoration in _restorations()):
        resume_restores()


class Trackable:
    """An object whose attributes a `train.Checkpoint` saves."""

    # Keeps the restore that has values for future attributes alive.
    _restoration: Restoration | None = None
    # The object whose attributes count as this one's.
    _stands_for: object = None

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if self._restoration is not None:
            resume_restores()

    def _checkpoint_children(self) -> dict[str, object]:
        return dict(vars(self))
