"""A graph's collections to and from `CollectionDef` messages."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Callable
from typing import Any

from tinytf import protos
from tinytf._core.graph import Graph
from tinytf._core.graph_keys import GraphKeys
from tinytf._names import find
from tinytf._state.variables import Variable

_VARIABLE_KEYS = (
    GraphKeys.GLOBAL_VARIABLES,
    GraphKeys.TRAINABLE_VARIABLES,
    GraphKeys.MOVING_AVERAGE_VARIABLES,
    GraphKeys.LOCAL_VARIABLES,
    GraphKeys.MODEL_VARIABLES,
    GraphKeys.METRIC_VARIABLES,
    GraphKeys.GLOBAL_STEP,
)
# These stay as the bytes they came in, and hold names that a scope would make wrong.
_OPAQUE_KEYS = (GraphKeys.COND_CONTEXT, GraphKeys.WHILE_CONTEXT)


def _encode(key: str, item: Any, prefix: str) -> tuple[str, Any]:
    """The list that an item goes in, and its value there; None if it is outside the scope."""
    if key in (*_VARIABLE_KEYS, GraphKeys.SAVERS, GraphKeys.QUEUE_RUNNERS) and hasattr(
        item, "to_proto"
    ):
        message = item.to_proto(prefix or None)
        return "bytes_list", message and message.SerializeToString()
    if hasattr(item, "graph"):
        return "node_list", item.name[len(prefix) :] if item.name.startswith(prefix) else None
    if isinstance(item, (str, bytes)):
        return "bytes_list", item.encode() if isinstance(item, str) else item
    if isinstance(item, numbers.Real):
        return "int64_list" if isinstance(item, numbers.Integral) else "float_list", item
    if hasattr(item, "type_url"):
        return "any_list", {"type_url": item.type_url, "value": item.value}
    return "", None


def export_collection(graph: Graph, key: str, prefix: str, definitions: Any) -> None:
    """Add a collection to `definitions`, with names relative to `prefix`."""
    if prefix and key in _OPAQUE_KEYS:
        return
    encoded = [_encode(key, item, prefix) for item in graph.get_collection(key)]
    kinds = {kind for kind, _ in encoded}
    values = [value for _, value in encoded if value is not None]
    if kinds == {"int64_list", "float_list"}:
        kinds = {"float_list"}
    if len(kinds) > 1 or "" in kinds:
        warnings.warn(
            f"The collection {key!r} is left out of the meta graph, which can hold only "
            "variables, tensors and operations, strings or numbers, one kind in a collection",
            stacklevel=2,
        )
    elif values:
        definitions[key].CopyFrom(protos.CollectionDef(**{kinds.pop(): {"value": values}}))


def import_collections(
    graph: Graph, definitions: Any, prefix: str, read_saver: Callable[[Any, str], Any]
) -> None:
    """Add the collections of a meta graph whose nodes were imported under `prefix`."""
    # A variable is one object in all of its collections.
    variables: dict[bytes, Variable] = {}

    def decode(key: str, kind: str, value: Any) -> Any:
        if kind == "node_list":
            return graph.as_graph_element(prefix + value)
        if kind == "bytes_list" and key == GraphKeys.SAVERS:
            return read_saver(protos.SaverDef.FromString(value), prefix)
        if kind == "bytes_list" and key == GraphKeys.QUEUE_RUNNERS:
            runner = find("tinytf._queues.runners", "QueueRunner")
            return runner.from_proto(protos.QueueRunnerDef.FromString(value), prefix)
        if kind != "bytes_list" or key not in _VARIABLE_KEYS:
            return value
        if value not in variables:
            variables[value] = Variable.from_proto(protos.VariableDef.FromString(value), prefix)
        return variables[value]

    for key in sorted(definitions):
        kind = definitions[key].WhichOneof("kind")
        if kind is not None and not (prefix and key in _OPAQUE_KEYS):
            for value in getattr(definitions[key], kind).value:
                graph.add_to_collection(key, decode(key, kind, value))
