"""Cutting nodes out of a `GraphDef`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tinytf import protos
from tinytf._spelling import did_you_mean


def node_name(input_name: str) -> str:
    """The node that an input such as `^a` or `a:1` names."""
    return input_name.removeprefix("^").partition(":")[0]


def _colocated(node: Any) -> list[str]:
    groups = node.attr["_class"].list.s if "_class" in node.attr else ()
    return [group.decode().removeprefix("loc:@") for group in groups]


def _own_copy(graph_def: Any) -> Any:
    if getattr(getattr(graph_def, "DESCRIPTOR", None), "name", None) != "GraphDef":
        raise TypeError(f"Expected a GraphDef, not a {type(graph_def).__name__}: see as_graph_def")
    if isinstance(graph_def, protos.GraphDef):
        return graph_def
    return protos.GraphDef.FromString(graph_def.SerializeToString())


def _with_nodes(graph_def: Any, nodes: Iterable[Any]) -> Any:
    return protos.GraphDef(node=nodes, library=graph_def.library, versions=graph_def.versions)


def extract_sub_graph(graph_def: Any, dest_nodes: Iterable[str]) -> Any:
    """A `GraphDef` of the nodes that `dest_nodes` need."""
    graph_def = _own_copy(graph_def)
    if isinstance(dest_nodes, str):
        raise TypeError(f"Expected a list of node names, such as [{dest_nodes!r}]")
    by_name, pending = {node.name: node for node in graph_def.node}, list(dest_nodes)
    for name in pending:
        if name not in by_name:
            node = node_name(name)
            hint = (
                f": use the node's name, {node!r}"
                if node in by_name
                else did_you_mean(node, by_name)
            )
            raise AssertionError(f"{name} is not in graph{hint}")
    needed = set()
    while pending:
        if (name := pending.pop()) not in needed and name in by_name:
            needed.add(name)
            pending += [*map(node_name, by_name[name].input), *_colocated(by_name[name])]
    return _with_nodes(graph_def, (node for node in graph_def.node if node.name in needed))


def remove_training_nodes(input_graph: Any, protected_nodes: Iterable[str] | None = None) -> Any:
    """A `GraphDef` without `CheckNumerics` nodes, or `Identity` nodes that order nothing."""
    graph_def, kept = _own_copy(input_graph), set(protected_nodes or ())
    checks = {node.name for node in graph_def.node if node.op == "CheckNumerics"} - kept
    for node in graph_def.node:
        waits = {name[1:] for name in node.input if name.startswith("^")} - checks
        if node.name not in checks:
            kept |= {*waits, *_colocated(node), *([node.name] if waits else [])}
    replaced = {
        node.name: node.input[0]
        for node in graph_def.node
        if node.name in checks or (node.op == "Identity" and node.name not in kept)
    }

    def source(name: str) -> str:
        for _ in replaced:
            if node_name(name) not in replaced:
                break
            name = replaced[node_name(name)]
        return name

    result = _with_nodes(graph_def, (node for node in graph_def.node if node.name not in replaced))
    for node in result.node:
        inputs = [name for name in node.input if not (name.startswith("^") and name[1:] in checks)]
        node.input[:] = [source(name) for name in inputs]
    return result
