"""What the nest engine leaves to Python: odd keys, users' constructors and error messages."""

from __future__ import annotations

import collections
import itertools
import numbers
import reprlib
from collections.abc import Mapping, MappingView, MutableMapping, Sequence
from typing import Any


def only_stores_fields(cls: type) -> bool:
    """Whether a namedtuple class still has the constructor that `collections` wrote for it."""
    generated = "_tuple_new" in getattr(cls.__new__, "__globals__", ())
    return generated and type(cls) is type and cls.__init__ is object.__init__  # type: ignore[misc]


def key_order(keys: list[Any]) -> list[int]:
    """The indexes of `keys` in sorted order, or else in one that insertion has no effect on."""
    try:
        order = sorted(range(len(keys)), key=keys.__getitem__)
        # Sets and NaN compare without complaint, but are not ordered.
        if all(keys[a] < keys[b] for a, b in itertools.pairwise(order)):
            return order
    except TypeError:
        pass
    return sorted(range(len(keys)), key=lambda index: _fixed_rank(keys[index]))


def _fixed_rank(key: Any) -> tuple[Any, ...]:
    """Numbers come first, then other keys by the name of their class."""
    if isinstance(key, numbers.Real) and key == key:
        return "", key
    for cls in (str, bytes):
        if isinstance(key, cls):
            return cls.__name__, key
    if isinstance(key, tuple):
        return "tuple", [*map(_fixed_rank, key)]
    if isinstance(key, frozenset):
        return "frozenset", sorted(map(_fixed_rank, key))
    return f"{type(key).__qualname__} in {type(key).__module__}", repr(key), id(key)


def _cannot_rebuild(like: Any, call: str, error: TypeError) -> TypeError:
    name = type(like).__name__
    return TypeError(f"nest cannot rebuild a {name}, because {name}({call}) fails: {error}")


def mapping_like(like: Any, items: list[tuple[Any, Any]]) -> Any:
    """A mapping of the class of `like`."""
    cls = type(like)
    is_mutable = isinstance(like, MutableMapping)
    try:
        if not is_mutable:
            return cls(dict(items) if cls.__name__ == "mappingproxy" else iter(items))
        made = cls()
    except TypeError as error:
        raise _cannot_rebuild(like, "" if is_mutable else "key_value_pairs", error) from error
    if isinstance(like, collections.defaultdict):
        made.default_factory = like.default_factory
    for key, value in items:
        made[key] = value
    return made


def attrs_like(like: Any, values: tuple[Any, ...]) -> Any:
    """An instance of the attrs class of `like`."""
    positional, keywords, set_later = [], {}, {}
    for field, value in zip(type(like).__attrs_attrs__, values, strict=True):
        if not getattr(field, "init", True):
            set_later[field.name] = value
        elif getattr(field, "kw_only", False):
            keywords[getattr(field, "alias", None) or field.name.lstrip("_")] = value
        else:
            positional.append(value)
    made = type(like)(*positional, **keywords)
    for name, value in set_later.items():
        object.__setattr__(made, name, value)
    return made


def sequence_like(like: Any, items: tuple[Any, ...]) -> Any:
    """A sequence of the class of `like`; ranges and views, which hold nothing, give a list."""
    if isinstance(like, (range, MappingView)):
        return list(items)
    if type(like) is collections.deque:
        return collections.deque(items, like.maxlen)
    try:
        return type(like)(list(items))
    except TypeError as error:
        raise _cannot_rebuild(like, "items", error) from error


def _describe(node: Any, other: Any) -> str:
    name = type(node).__name__
    if isinstance(node, Mapping) and isinstance(other, Mapping):
        own = list(itertools.islice((key for key in node if key not in other), 7))
        if own:
            return f"a {name} with the keys {reprlib.repr(own)}, which the other lacks"
    if isinstance(node, tuple) and hasattr(node, "_fields"):
        return f"a {name} with the fields {reprlib.repr(node._fields)}"
    if isinstance(node, (Mapping, Sequence, MappingView)) and not isinstance(node, (str, bytes)):
        return f"a {name} of length {len(node)}"
    return f"the {name} {reprlib.repr(node)}"


def mismatch(path: tuple[Any, ...], first: Any, second: Any) -> str:
    """Say where two structures differ, briefly however large they are."""
    steps = [f"[{reprlib.repr(key)}]" for key in path]
    if len(steps) > 20:
        steps[10:-10] = ["..."]
    return (
        f"The two structures don't have the same nested structure at {''.join(steps) or 'the top'}"
        f": the first has {_describe(first, second)}; the second has {_describe(second, first)}"
    )
