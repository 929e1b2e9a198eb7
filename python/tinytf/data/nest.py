"""Nested structures as datasets see them: lists and `SparseTensorValue`s are leaves.

Everything else is as in `tinytf.nest`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf._native import Nest as _Nest

__all__ = [
    "assert_same_structure",
    "assert_shallow_structure",
    "flatten",
    "flatten_up_to",
    "is_nested",
    "is_sequence",
    "map_structure",
    "map_structure_up_to",
    "pack_sequence_as",
]

_ENGINE = _Nest(for_data=True)


def is_nested(structure: Any) -> bool:
    """Whether `structure` is no leaf."""
    return _ENGINE.is_nested(structure)


is_sequence = is_nested


def flatten(structure: Any) -> list[Any]:
    """The leaves of `structure`. Mappings give theirs in the order of their sorted keys."""
    return _ENGINE.flatten(structure)


def pack_sequence_as(structure: Any, flat_sequence: Any) -> Any:
    """A structure like `structure` whose leaves are `flat_sequence`."""
    return _ENGINE.pack(structure, flat_sequence)


def map_structure(func: Callable[..., Any], *structure: Any, **check_types_dict: Any) -> Any:
    """A structure like the first, with `func` of the matching leaves of all the structures."""
    return _ENGINE.map(func, structure, check_types_dict)


def assert_same_structure(nest1: Any, nest2: Any, check_types: bool = True) -> None:
    """Raise ValueError if the nesting differs; with `check_types`, also if the keys do, and
    TypeError if the containers' classes do."""
    _ENGINE.assert_same(nest1, nest2, bool(check_types))


def assert_shallow_structure(shallow_tree: Any, input_tree: Any, check_types: bool = True) -> None:
    """Raise TypeError or ValueError unless `input_tree` is `shallow_tree` with anything at all
    in place of its leaves."""
    _ENGINE.flatten_up_to(shallow_tree, input_tree, bool(check_types))


def flatten_up_to(shallow_tree: Any, input_tree: Any) -> list[Any]:
    """The parts of `input_tree` that stand where `shallow_tree` has leaves."""
    return _ENGINE.flatten_up_to(shallow_tree, input_tree, True)


def map_structure_up_to(shallow_tree: Any, func: Callable[..., Any], *inputs: Any) -> Any:
    """A structure like `shallow_tree` of `func` of the parts of `inputs` at its leaves."""
    if not inputs:
        raise ValueError("Must provide at least one structure")
    columns = [flatten_up_to(shallow_tree, tree) for tree in inputs]
    return pack_sequence_as(shallow_tree, [func(*row) for row in zip(*columns, strict=True)])
