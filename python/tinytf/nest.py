"""Flatten, rebuild, compare and map nested structures.

Mappings, sequences, namedtuples, attrs classes and classes with `__tf_flatten__` are structure.
Everything else is a leaf: strings, sets, arrays, tensors and plain dataclasses among them. With
`expand_composites=True`, sparse and ragged tensors and indexed slices give their components.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tinytf._native import Nest as _Nest, flatten, is_nested, map_structure, pack_sequence_as

__all__ = [
    "assert_same_structure",
    "assert_shallow_structure",
    "flatten",
    "flatten_dict_items",
    "flatten_up_to",
    "flatten_with_joined_string_paths",
    "flatten_with_tuple_paths",
    "flatten_with_tuple_paths_up_to",
    "get_traverse_shallow_structure",
    "is_nested",
    "is_nested_or_composite",
    "is_sequence",
    "list_to_tuple",
    "map_structure",
    "map_structure_up_to",
    "map_structure_with_paths",
    "map_structure_with_tuple_paths",
    "map_structure_with_tuple_paths_up_to",
    "pack_sequence_as",
    "yield_flat_paths",
]

_Path = tuple[Any, ...]
_PLAIN, _EXPANDING = _Nest(), _Nest(expand_composites=True)

is_sequence = is_nested


def _engine(expand_composites: Any) -> _Nest:
    return _EXPANDING if expand_composites else _PLAIN


def is_nested_or_composite(seq: Any) -> bool:
    """Whether `seq` is structure under `expand_composites=True`."""
    return _EXPANDING.is_nested(seq)


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raise ValueError if the nesting differs; with `check_types`, also if the keys do, and
    TypeError if the containers' classes do."""
    _engine(expand_composites).assert_same(nest1, nest2, bool(check_types))


def assert_shallow_structure(
    shallow_tree: Any, input_tree: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raise TypeError or ValueError unless `input_tree` is `shallow_tree` with anything at all
    in place of its leaves."""
    flatten_up_to(shallow_tree, input_tree, check_types, expand_composites)


def flatten_up_to(
    shallow_tree: Any, input_tree: Any, check_types: bool = True, expand_composites: bool = False
) -> list[Any]:
    """The parts of `input_tree` that stand where `shallow_tree` has leaves."""
    return _engine(expand_composites).flatten_up_to(shallow_tree, input_tree, bool(check_types))


def yield_flat_paths(nest: Any, expand_composites: bool = False) -> Iterator[_Path]:
    """The tuple of keys, field names and indexes that leads to each leaf."""
    return iter(_engine(expand_composites).paths(nest))


def flatten_with_tuple_paths(
    structure: Any, expand_composites: bool = False
) -> list[tuple[_Path, Any]]:
    """A `(path, leaf)` pair for each leaf."""
    engine = _engine(expand_composites)
    return list(zip(engine.paths(structure), engine.flatten(structure), strict=True))


def flatten_with_tuple_paths_up_to(
    shallow_tree: Any, input_tree: Any, check_types: bool = True, expand_composites: bool = False
) -> list[tuple[_Path, Any]]:
    """A `(path, part)` pair for each result of `flatten_up_to`."""
    parts = flatten_up_to(shallow_tree, input_tree, check_types, expand_composites)
    return list(zip(yield_flat_paths(shallow_tree, expand_composites), parts, strict=True))


def flatten_with_joined_string_paths(
    structure: Any, separator: str = "/", expand_composites: bool = False
) -> list[tuple[str, Any]]:
    """A pair such as `("encoder/0/bias", leaf)` for each leaf."""
    pairs = flatten_with_tuple_paths(structure, expand_composites)
    return [(separator.join(map(str, path)), leaf) for path, leaf in pairs]


def map_structure_with_tuple_paths_up_to(
    shallow_tree: Any,
    func: Callable[..., Any],
    *inputs: Any,
    check_types: bool = True,
    expand_composites: bool = False,
    **kwargs: Any,
) -> Any:
    """A structure like `shallow_tree` of `func(path, *parts, **kwargs)`."""
    if not inputs:
        raise ValueError("Must provide at least one structure")
    engine = _engine(expand_composites)
    columns = [engine.flatten_up_to(shallow_tree, tree, bool(check_types)) for tree in inputs]
    rows = zip(engine.paths(shallow_tree), *columns, strict=True)
    return engine.pack(shallow_tree, [func(*row, **kwargs) for row in rows])


def map_structure_up_to(
    shallow_tree: Any,
    func: Callable[..., Any],
    *inputs: Any,
    check_types: bool = True,
    expand_composites: bool = False,
) -> Any:
    """A structure like `shallow_tree` of `func` of the parts of `inputs` at its leaves."""
    if not inputs:
        raise ValueError("Must provide at least one structure")
    engine = _engine(expand_composites)
    columns = [engine.flatten_up_to(shallow_tree, tree, bool(check_types)) for tree in inputs]
    return engine.pack(shallow_tree, [func(*row) for row in zip(*columns, strict=True)])


def map_structure_with_tuple_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """Like `map_structure`, but `func` first gets the leaf's path as a tuple."""
    first = structure[0] if structure else None
    return map_structure_with_tuple_paths_up_to(first, func, *structure, **kwargs)


def map_structure_with_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """Like `map_structure`, but `func` first gets the leaf's path joined by slashes."""

    def with_joined_path(path: _Path, /, *leaves: Any, **keywords: Any) -> Any:
        return func("/".join(map(str, path)), *leaves, **keywords)

    return map_structure_with_tuple_paths(with_joined_path, *structure, **kwargs)


def list_to_tuple(structure: Any) -> Any:
    """`structure` with a tuple in place of every list."""
    return _PLAIN.list_to_tuple(structure)


def flatten_dict_items(dictionary: Mapping[Any, Any]) -> dict[Any, Any]:
    """A dict in which the leaves of each nested key map to the leaves of its value."""
    if not isinstance(dictionary, Mapping):
        raise TypeError(f"`dictionary` must be a mapping, not {type(dictionary).__name__}")
    flat = {}
    for key, value in dictionary.items():
        keys, values = flatten(key), flatten(value) if is_nested(key) else [value]
        if len(keys) != len(values):
            raise ValueError(
                f"The key {key!r} has {len(keys)} leaves, but its value has {len(values)}"
            )
        for leaf_key, leaf in zip(keys, values, strict=True):
            if leaf_key in flat:
                raise ValueError(f"Cannot flatten the dict: the key {leaf_key!r} is not unique")
            flat[leaf_key] = leaf
    return flat


def get_traverse_shallow_structure(
    traverse_fn: Callable[[Any], Any], structure: Any, expand_composites: bool = False
) -> Any:
    """A shallow tree of bools that stops wherever `traverse_fn(node)` says so.

    `traverse_fn` returns a bool for the node, or a structure with one for each of its children.
    """
    engine, answer = _engine(expand_composites), traverse_fn(structure)
    if isinstance(answer, bool) and not (answer and engine.is_nested(structure)):
        return answer
    children = engine.children(structure)
    answers = [True] * len(children) if answer is True else engine.children(answer)
    if answer is not True:
        if not engine.is_nested(answer) or not all(isinstance(one, bool) for one in answers):
            raise TypeError(f"`traverse_fn` must give a bool, or one for each child: {answer!r}")
        engine.flatten_up_to(answer, structure, True)
    shallow = [
        wanted and get_traverse_shallow_structure(traverse_fn, child, expand_composites)
        for wanted, child in zip(answers, children, strict=True)
    ]
    return engine.with_children(structure, shallow)
