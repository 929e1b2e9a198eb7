"""TensorFlow's checkpoints of a Keras model, alone or in a SavedModel."""

from __future__ import annotations

import functools
import math
import os
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from tinytf import protos
from tinytf._keras.files import eras
from tinytf._keras.files.old_layouts import cell_arrays
from tinytf._keras.files.opening import BadFile, parsed
from tinytf._keras.files.stored import Changes, Stored, has_vocabulary
from tinytf._saving.checkpoint_reader import CheckpointReader
from tinytf._saving.object_graph import children
from tinytf._state.variables import Variable
from tinytf._values import tensor_util

_WEIGHTED = "layer_with_weights-"
# Lists of the same variables that every layer has, and the state of adapting a vocabulary.
_NOT_WEIGHTS = ("keras_api", "variables", "trainable_variables", "idf_weights", "num_documents")


class Checkpoint(Stored):
    def __init__(self, prefix: str, name: str) -> None:
        self.name, self._reader = name, CheckpointReader(prefix)
        self.count = sum(map(math.prod, self._reader.get_variable_to_shape_map().values()))
        graph = self._reader._object_graph()
        self._nodes = [] if graph is None else list(graph.nodes)

    def _children(self, node: int) -> dict[str, int]:
        return {child.local_name: child.node_id for child in self._nodes[node].children}

    def _key(self, node: int) -> str | None:
        stored = self._nodes[node].attributes
        return next((it.checkpoint_key for it in stored if it.name == "VARIABLE_VALUE"), None)

    def _has_weights(self, node: int) -> bool:
        waiting, seen = [node], {node}
        while waiting:
            if self._key(node := waiting.pop()):
                return True
            inner = {it for name, it in self._children(node).items() if name not in _NOT_WEIGHTS}
            waiting += inner - seen
            seen |= inner
        return False

    def _stored_parts(self, node: int) -> dict[str, int]:
        """The children of a node, under the names that ours have."""
        stored = self._children(node)
        count = sum(name.startswith(_WEIGHTED) for name in stored)
        layers = filter(self._has_weights, [stored.pop(f"{_WEIGHTED}{i}") for i in range(count)])
        parts = {name.lstrip("_"): it for name, it in stored.items()} | stored
        parts = {name: it for name, it in parts.items() if not name.startswith("layer-")}
        # A CuDNN layer had no cell.
        return {"cell": node} | parts | {f"{_WEIGHTED}{i}": it for i, it in enumerate(layers)}

    def _keys_by_object(self, model: Any) -> dict[int, str]:
        keys: dict[int, str] = {}
        seen, waiting = set(), [(model, 0)]
        while waiting:
            item, node = waiting.pop()
            if isinstance(item, Variable):
                keys |= {id(item): key} if (key := self._key(node)) else {}
            elif (id(item), node) not in seen:
                seen.add((id(item), node))
                stored = self._stored_parts(node)
                parts = children(item).items()
                waiting += [(part, stored[name]) for name, part in parts if name in stored]
        return keys

    def find(self, model: Any, changes: Changes, by_name: bool) -> None:
        if by_name:
            raise ValueError(f"by_name needs an .h5 file, and {self.name} is a checkpoint")
        if self._nodes:
            keys = self._keys_by_object(model)
        else:
            names = {id(variable): variable.name.partition(":")[0] for variable in model.weights}
            keys = {it: name for it, name in names.items() if self._reader.has_tensor(name)}
        for layer in model._flatten_layers():
            added = {id(variable) for _, variable, _ in layer._added}
            own = [it for it, _ in layer._own_weights() if id(it) in keys or id(it) in added]
            if absent := [variable.name for variable in own if id(variable) not in keys]:
                changes.mismatch(f"it has no values for {absent} of the layer '{layer.name}'")
            else:
                arrays = [np.asarray(self._reader.get_tensor(keys[id(it)])) for it in own]
                changes.add(layer, own, cell_arrays(layer, arrays))


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


class SavedModel(Checkpoint):
    """Only its Keras config and its values are read. None of its functions runs."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        super().__init__(os.path.join(folder, "variables", "variables"), folder)
        described = self._descriptions = self._read_descriptions()
        root = described.get(0)
        if os.path.isfile(exported := os.path.join(folder, "assets", "saved_model.json")):
            root = parsed(_read(exported), exported)
        if root is not None:
            self.config = root.get("model_config") or root
            self.config = {
                "config": {},
                "build_config": {"input_shape": root.get("build_input_shape")},
            } | self.config
            self.dialect = eras.dialect_of(root.get("keras_version"), '"ragged"' * (0 in described))

    @functools.cached_property
    def _meta_graph(self) -> Any:
        try:
            content = _read(os.path.join(self._folder, "saved_model.pb"))
            return protos.SavedModel.FromString(content).meta_graphs[0]
        except (DecodeError, IndexError) as error:
            raise BadFile(f"{self._folder} is damaged: {error}") from None

    def _read_descriptions(self) -> dict[int, Any]:
        """Keras's JSON for each object. It has had a file of its own since TensorFlow 2.5."""
        if os.path.isfile(path := os.path.join(self._folder, "keras_metadata.pb")):
            try:
                nodes = protos.SavedMetadata.FromString(_read(path)).nodes
            except DecodeError as error:
                raise BadFile(f"{path} is damaged: {error}") from None
            texts = {node.node_id: node.metadata for node in nodes}
        else:
            nodes = self._meta_graph.object_graph_def.nodes
            texts = {index: node.user_object.metadata for index, node in enumerate(nodes)}
        return {index: parsed(text, self._folder) for index, text in texts.items() if text}

    def _tokens(self, table: int, is_inverted: bool) -> list[Any]:
        """The tokens of a table, in the order of their indices."""
        stored = {it.name: it.checkpoint_key for it in self._nodes[table].attributes}
        if "table" in stored:
            parts = [
                self._reader.get_tensor(f"{stored['table']}-{it}") for it in ("keys", "values")
            ]
        else:
            objects = self._meta_graph.object_graph_def
            start = objects.nodes[self._children(table)["_initialize"]].function
            bound = objects.concrete_functions[start.concrete_functions[0]].bound_inputs
            parts = [self._value(objects.nodes[index]) for index in bound if index != table]
        if len(parts) < 2:
            return parts[0] if parts else []
        tokens, indices = parts[::-1] if is_inverted else parts
        return [
            it.decode() if isinstance(it, bytes) else it
            for it in tokens[indices.argsort()].tolist()
        ]

    def _value(self, node: Any) -> Any:
        if node.HasField("asset"):
            name = self._meta_graph.asset_file_def[node.asset.asset_file_def_index].filename
            path = os.path.join(self._folder, "assets", os.path.basename(name))
            return _read(path).decode().splitlines()
        nodes = self._meta_graph.graph_def.node
        constant = next(it for it in nodes if it.name == node.constant.operation)
        return tensor_util.make_ndarray(constant.attr["value"].tensor)

    def _find_vocabulary(self, layer: Any, node: int, changes: Changes) -> None:
        parts = self._children(node)
        for inner in ("_lookup_layer", "_index_lookup_layer"):
            parts = self._children(parts[inner]) if inner in parts else parts
        table = parts.get("lookup_table", parts.get("_table"))
        if table is None:
            changes.mismatch(f"it has no vocabulary for the layer '{layer.name}'")
            return
        tokens = self._tokens(table, getattr(layer, "invert", False))
        mask = getattr(layer, "mask_token", "")
        tokens = [token for token in tokens if token != mask]
        key = self._key(parts["idf_weights"]) if "idf_weights" in parts else None
        idf = self._reader.get_tensor(key) if key else None
        if idf is not None:
            # The weights begin with those of unknown tokens, which the table leaves out.
            tokens = [getattr(layer, "oov_token", "[UNK]")] * (len(idf) - len(tokens)) + tokens
        changes.actions.append(functools.partial(layer.set_vocabulary, tokens, idf))

    def find(self, model: Any, changes: Changes, by_name: bool) -> None:
        super().find(model, changes, by_name)
        nodes: dict[str, list[int]] = {}
        for node, description in self._descriptions.items():
            nodes.setdefault(description.get("name"), []).append(node)
        for layer in filter(has_vocabulary, model._flatten_layers()):
            if nodes.get(layer.name):
                self._find_vocabulary(layer, nodes[layer.name].pop(0), changes)
