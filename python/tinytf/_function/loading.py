"""`tf.saved_model.load`."""

from __future__ import annotations

import itertools
import os
import types
from collections.abc import Iterable
from typing import Any

from tinytf import _native, protos
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.tracing import CapturingGraph, Workspace
from tinytf._function.restored import RestoredObject, SavedObjects
from tinytf._function.wrapping import WrappedFunction, with_keywords
from tinytf._models.paths import model_path
from tinytf._models.tags import meta_graph_index
from tinytf._saving.signature_defs import get_tensor_from_tensor_info
from tinytf._state.variables import Variable

_loads = itertools.count()


class LoadOptions:
    """Options for other devices and processes, none of which changes what is loaded here."""

    def __init__(
        self,
        allow_partial_checkpoint: bool = False,
        experimental_io_device: str | None = None,
        experimental_skip_checkpoint: bool = False,
        experimental_variable_policy: object = None,
        experimental_load_function_aliases: bool = False,
    ) -> None:
        if allow_partial_checkpoint or experimental_skip_checkpoint:
            raise NotImplementedError("tinytf loads all of a SavedModel's checkpoint, or nothing")


def graph_of(native: _native.Graph, workspace: Workspace | None = None) -> CapturingGraph:
    """A stored graph, whose pieces can be called."""
    graph = CapturingGraph(workspace)
    graph._native, graph._uncounted = native, list(range(len(native)))
    return graph


def _version_1_object(meta: Any, graph: CapturingGraph) -> RestoredObject:
    whole, root, signatures = WrappedFunction("graph", graph, [], None, ()), RestoredObject(), {}
    stored = meta.collection_def[GraphKeys.GLOBAL_VARIABLES].bytes_list.value
    definitions = [it for it in map(protos.VariableDef.FromString, stored) if it.is_resource]
    with graph.as_default():
        whole.adopt_variables([Variable.from_proto(definition) for definition in definitions])
    for name, signature in meta.signature_def.items():
        if not name.startswith("__saved_model_"):
            inputs, outputs = (
                {key: get_tensor_from_tensor_info(info, graph) for key, info in sorted(it.items())}
                for it in (signature.inputs, signature.outputs)
            )
            signatures[name] = with_keywords(whole.prune(inputs, outputs, name), inputs)
    vars(root).update(
        signatures=types.MappingProxyType(signatures),
        variables=[*whole._variables],
        graph=graph,
        prune=whole.prune,
    )
    return root


def load(
    export_dir: Any, tags: str | Iterable[str] | None = None, options: LoadOptions | None = None
) -> Any:
    """The object that was saved: its functions, variables, tables, assets and `signatures`.

    Unlike `tinytf.load`, this puts no limits on what the model does.
    """
    path = model_path(export_dir)
    file = _native.ModelFile(path)
    if (tag_sets := file.tag_sets()) is None:
        raise OSError(f"{path} is a frozen GraphDef, not a SavedModel: use tinytf.load")
    index, suffix = meta_graph_index(tag_sets, tags), f"_{next(_loads)}"
    restore, assets, init_op = file.startup(index)
    graph = graph_of(file.take_graph(index, suffix))
    meta = protos.MetaGraphDef.FromString(file.meta_graph(index))

    def run(op: str, paths: list[tuple[str, str]]) -> None:
        feeds = {graph.get_tensor_by_name(name): os.fsencode(value) for name, value in paths}
        target = graph.get_operation_by_name(op.partition(":")[0])
        graph.function([*feeds], [], [target])([*feeds.values()])

    if restore is not None:
        run(restore[1], [*assets, (restore[0], restore[2])])
    if init_op is not None:
        run(init_op, assets)
    if meta.HasField("object_graph_def"):
        paths = [os.fsencode(asset) for _, asset in assets]
        root = SavedObjects(meta, graph, paths, suffix).object_at(0)
    else:
        root = _version_1_object(meta, graph)
    root.tensorflow_version = meta.meta_info_def.tensorflow_version
    return root
