"""A graph's named lists of values."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from typing import Any


class Collections:
    """The collection methods of `Graph`."""

    def __init__(self) -> None:
        self._collections: dict[Hashable, list[Any]] = {}
        self._finalized = False

    def _check_not_finalized(self) -> None:
        if self._finalized:
            raise RuntimeError("Graph is finalized and cannot be modified.")

    @property
    def collections(self) -> list[Hashable]:
        """The keys of all collections."""
        return list(self._collections)

    def get_all_collection_keys(self) -> list[str]:
        """The keys that are strings."""
        return [key for key in self._collections if isinstance(key, str)]

    def add_to_collection(self, name: Hashable, value: object) -> None:
        """Append `value` to a collection."""
        self._check_not_finalized()
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: Iterable[Hashable], value: object) -> None:
        """Append `value` once to each collection named."""
        for name in [names] if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def get_collection_ref(self, name: Hashable) -> list[Any]:
        """The collection itself, created if need be."""
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Hashable, scope: str | None = None) -> list[Any]:
        """A copy of a collection; with `scope`, the items whose `name` starts with that regex."""
        items = self._collections.get(name, [])
        if scope is None:
            return list(items)
        matches = re.compile(scope).match
        return [item for item in items if hasattr(item, "name") and matches(item.name)]

    def clear_collection(self, name: Hashable) -> None:
        """Remove a collection."""
        self._check_not_finalized()
        self._collections.pop(name, None)
