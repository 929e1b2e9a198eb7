"""Nested structures."""

from collections.abc import Mapping
from typing import Any


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """The leaves of `structure`."""
    if isinstance(structure, Mapping):
        structure = [structure[key] for key in sorted(structure)]
    if not isinstance(structure, (list, tuple)):
        return [structure]
    return [leaf for item in structure for leaf in flatten(item)]
