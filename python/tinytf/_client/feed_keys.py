"""From the keys of a `feed_dict` to tensors."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from tinytf._client.conversions import conversion_for
from tinytf._core.graph import Graph
from tinytf._core.tensor import Tensor


def expand(key: Hashable, value: Any) -> Iterator[tuple[Any, Any]]:
    """The (key, value) pairs of single tensors in one entry of a `feed_dict`."""
    if (conversion := conversion_for(key)) is not None:
        if conversion.feed is None:
            raise TypeError(f"A {type(key).__name__} can be fetched, but not fed")
        yield from conversion.feed(key, value)
    elif isinstance(key, tuple):
        if (
            isinstance(value, (str, bytes))
            or not hasattr(value, "__len__")
            or len(value) != len(key)
        ):
            raise ValueError(f"The feed for the {len(key)} keys {key!r} must have as many values")
        for pair in zip(key, value, strict=True):
            yield from expand(*pair)
    else:
        yield key, value


def resolve(graph: Graph, key: Hashable) -> Tensor:
    """The tensor that a key names."""
    try:
        tensor: Tensor = graph.as_graph_element(key, allow_operation=False)
    except (TypeError, KeyError, ValueError) as error:
        raise TypeError(
            f"Cannot interpret the feed_dict key {key!r:.100} as a Tensor: {error.args[0]}"
        ) from None
    if not graph.is_feedable(tensor):
        raise ValueError(f"Tensor '{tensor.name}' may not be fed")
    return tensor


def flatten(graph: Graph, feed_dict: Mapping[Any, Any]) -> dict[Tensor, Any]:
    """The value of each tensor that is fed."""
    if isinstance(feed_dict, (list, tuple)) and not feed_dict:
        return {}
    if not hasattr(feed_dict, "items"):
        raise TypeError(
            f"feed_dict must map tensors to values, not be a {type(feed_dict).__name__}"
        )
    pairs = (pair for entry in feed_dict.items() for pair in expand(*entry))
    return {resolve(graph, key): value for key, value in pairs}
