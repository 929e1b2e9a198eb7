"""A graph with its collections and saver, as a `MetaGraphDef`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tinytf import _native, protos
from tinytf._core.graph import Graph
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.importer import import_graph_def
from tinytf._core.scopes import get_default_graph, scope_prefix
from tinytf._core.signature import signature_of
from tinytf._paths import local_path
from tinytf._saving.collection_defs import export_collection, import_collections
from tinytf._saving.message_files import parse_text, write_message

# Marks an input from outside an exported scope, which the importer must map.
_UNBOUND = "$unbound_inputs_"
_UNBOUND_KEY = "unbound_inputs"
_OTHER_KINDS = "For a frozen graph, use import_graph_def; for a SavedModel, saved_model.load"
_ATTR_FIELDS = {"int": "i", "float": "f", "bool": "b", "string": "s", "type": "type"}


def _as_attr_value(tagged: tuple[str, Any]) -> Any:
    kind, value = tagged
    if kind == "message":
        return protos.AttrValue.FromString(value)
    if kind != "list":
        return protos.AttrValue(**{_ATTR_FIELDS[kind]: value})
    fields = {_ATTR_FIELDS[kind]: [item for _, item in value] for kind, _ in value[:1]}
    return protos.AttrValue(list=fields)


def _strip_default_attrs(graph_def: Any) -> None:
    bodies = [function.node_def for function in graph_def.library.function]
    for node in (node for nodes in (graph_def.node, *bodies) for node in nodes):
        signature = signature_of(node.op)
        for name, attr in signature.attrs.items() if signature else ():
            if (
                attr.default
                and name in node.attr
                and node.attr[name] == _as_attr_value(attr.default)
            ):
                del node.attr[name]


def _keep_nodes(graph_def: Any, is_kept: Callable[[Any], bool]) -> None:
    kept = protos.GraphDef(node=filter(is_kept, graph_def.node))
    del graph_def.node[:]
    graph_def.node.extend(kept.node)


def _cut_to_scope(graph_def: Any, prefix: str) -> list[str]:
    """Keep the nodes under `prefix`, without it, and return the inputs that they lose."""
    _keep_nodes(graph_def, lambda node: node.name.startswith(prefix))
    unbound: dict[str, None] = {}

    def relative(name: str) -> str:
        mark, bare = ("^", name[1:]) if name.startswith("^") else ("", name)
        if bare.startswith(prefix):
            return mark + bare.removeprefix(prefix)
        unbound[mark + _UNBOUND + bare] = None
        return mark + _UNBOUND + bare

    location = f"loc:@{prefix}".encode()
    for node in graph_def.node:
        node.name = node.name.removeprefix(prefix)
        node.input[:] = [relative(name) for name in node.input]
        if "_class" in node.attr:
            groups = node.attr["_class"].list.s
            groups[:] = [b"loc:@" + g[len(location) :] for g in groups if g.startswith(location)]
    return list(unbound)


def _remove_other_savers(graph_def: Any, saver_def: Any) -> None:
    def scope_of(name: str) -> str:
        return name.rpartition("/")[0] + "/"

    scopes = {scope_of(node.name) for node in graph_def.node if node.op in ("SaveV2", "RestoreV2")}
    own = scope_of(saver_def.restore_op_name) if saver_def else None
    restorers = {scope_of(node.name) for node in graph_def.node if "/restore_all" in node.name}
    others = tuple((scopes & restorers) - {own})
    _keep_nodes(graph_def, lambda node: not node.name.startswith(others))


def export_meta_graph(
    filename: Any = None,
    meta_info_def: Any = None,
    graph_def: Any = None,
    saver_def: Any = None,
    collection_list: Iterable[str] | None = None,
    as_text: bool = False,
    graph: Graph | None = None,
    export_scope: str | None = None,
    clear_devices: bool = False,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
    save_debug_info: bool = False,
) -> Any:
    """A graph, by default the default one, as a `MetaGraphDef`; also written to `filename`."""
    if save_debug_info:
        raise NotImplementedError("tinytf records no stack traces for save_debug_info to save")
    graph, prefix = graph or get_default_graph(), scope_prefix(export_scope)
    meta = protos.MetaGraphDef()
    wire = graph._native.graph_def(True) if graph_def is None else graph_def.SerializeToString()
    meta.graph_def.ParseFromString(wire)
    meta.meta_info_def.tensorflow_git_version = f"tinytf {_native.VERSION}"
    for field, given in (("meta_info_def", meta_info_def), ("saver_def", saver_def)):
        if given is not None:
            getattr(meta, field).MergeFromString(given.SerializeToString())
    if prefix and (unbound := _cut_to_scope(meta.graph_def, prefix)):
        meta.collection_def[_UNBOUND_KEY].bytes_list.value.extend(map(str.encode, unbound))
    if clear_extraneous_savers:
        _remove_other_savers(meta.graph_def, saver_def)
    if clear_devices:
        _clear_devices(meta.graph_def)
    if strip_default_attrs:
        _strip_default_attrs(meta.graph_def)
        meta.meta_info_def.stripped_default_attrs = True
    for key in graph.get_all_collection_keys() if collection_list is None else collection_list:
        if not (clear_extraneous_savers and key == GraphKeys.SAVERS):
            export_collection(graph, key, prefix, meta.collection_def)
    if filename:
        write_message(os.fsdecode(filename), meta, as_text)
    return meta


def _clear_devices(graph_def: Any) -> None:
    for node in graph_def.node:
        node.ClearField("device")


def as_meta_graph(meta_graph_or_file: Any) -> Any:
    """A `MetaGraphDef` of our own, from a message or from a binary or text file."""
    from google.protobuf.message import DecodeError

    if hasattr(meta_graph_or_file, "SerializeToString"):
        kind = meta_graph_or_file.DESCRIPTOR.name
        if kind != "MetaGraphDef":
            raise TypeError(f"Expected a MetaGraphDef or a file's name, not a {kind}")
        return protos.MetaGraphDef.FromString(meta_graph_or_file.SerializeToString())
    path = local_path(meta_graph_or_file)
    if not os.path.exists(path) and os.path.isfile(f"{path}.meta"):
        raise FileNotFoundError(f"{path} is a checkpoint's prefix: its graph is {path}.meta")
    if os.path.isdir(path):
        raise IsADirectoryError(f"{path} is a folder: pass a .meta file. {_OTHER_KINDS}")
    with open(path, "rb") as file:
        content = file.read()
    _native.refuse_foreign_file(path, content[:256])
    try:
        is_binary = b"\x12" in content[:4096] or b"\0" in content[:4096]
        meta = protos.MetaGraphDef()
        meta = meta.FromString(content) if is_binary else parse_text(content, meta)
    except (DecodeError, ValueError) as error:
        raise OSError(
            f"{path} is cut off, or is no MetaGraphDef ({error}). {_OTHER_KINDS}"
        ) from None
    if not meta.graph_def.node:
        raise OSError(f"{path} holds no meta graph. {_OTHER_KINDS}")
    return meta


def _bind_inputs(meta: Any, input_map: Mapping[str, Any]) -> dict[str, Any]:
    """Give each input from outside an exported scope a node, which `input_map` then replaces."""
    if _UNBOUND_KEY not in meta.collection_def:
        return dict(input_map)
    names = [name.decode() for name in meta.collection_def[_UNBOUND_KEY].bytes_list.value]
    del meta.collection_def[_UNBOUND_KEY]
    given = {key.removesuffix(":0"): value for key, value in input_map.items()}
    if missing := [name for name in names if name not in given]:
        raise ValueError(f"The graph has unbound inputs: give {missing} in input_map")
    stand_ins = {n: n.replace(_UNBOUND, "unbound_inputs/").replace(":", "_") for n in names}
    for node in meta.graph_def.node:
        node.input[:] = [stand_ins.get(name, name) for name in node.input]
    for name in dict.fromkeys(stand_in.lstrip("^") for stand_in in stand_ins.values()):
        attrs = meta.graph_def.node.add(name=name, op="Const").attr
        attrs["dtype"].type = attrs["value"].tensor.dtype = protos.DT_BOOL
    return {stand_ins.get(key, key): value for key, value in given.items()}


def add_to_default_graph(
    meta: Any,
    clear_devices: bool,
    import_scope: str | None,
    input_map: Mapping[str, Any] | None,
    read_saver: Callable[[Any, str], Any],
) -> str:
    """Import the nodes and collections, and return the prefix of their names. Changes `meta`."""
    graph = get_default_graph()
    if clear_devices:
        _clear_devices(meta.graph_def)
    inputs = _bind_inputs(meta, input_map or {})
    prefix = graph._scope_prefix(import_scope) if import_scope else graph._state.prefix
    import_graph_def(meta.graph_def, inputs, name=prefix)
    import_collections(graph, meta.collection_def, prefix, read_saver)
    return prefix
