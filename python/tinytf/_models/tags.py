"""Choosing one of a SavedModel's meta graphs."""

from __future__ import annotations

from collections.abc import Iterable


def meta_graph_index(tag_sets: list[list[str]], tags: str | Iterable[str] | None) -> int:
    """The position of the meta graph with exactly `tags`; by default the only or serving one."""
    if tags is None and len(tag_sets) == 1:
        return 0
    wanted = ["serve"] if tags is None else [tags] if isinstance(tags, str) else list(tags)
    for index, known in enumerate(tag_sets):
        if set(known) == set(wanted):
            return index
    raise RuntimeError(
        f"The SavedModel has no meta graph with the tags {wanted}: "
        f"pass tags={' or '.join(map(str, tag_sets))}"
    )
