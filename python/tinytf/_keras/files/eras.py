"""Turning the config of any Keras into the current one, which is Keras 3's.

An entry has a layer's `class_name` and `config`. In a functional model it also has its `name` and
`inbound_nodes`: the `args` and `kwargs` of each call, with a `Source` for each symbolic tensor.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from tinytf import nest
from tinytf._keras import layers as standard_layers, ops, symbolic
from tinytf._keras.files import keras1
from tinytf._keras.utils.dialects import Release

Entry = dict[str, Any]

# The keys under which standard layers hold others.
INNER_LAYERS = ("layer", "backward_layer", "cell", "cells", "layers")
_CUDNN = {"activation": "tanh", "recurrent_activation": "sigmoid"}
# What Keras 2 wrote down although it follows from the inputs or weights.
_DERIVED = ("query_shape", "key_shape", "value_shape", "has_input_vocabulary", "input_dtype")
_RENAMED = {
    "Model": "Functional",
    "Network": "Functional",
    "BatchNormalizationV1": "BatchNormalization",
    "BatchNormalizationV2": "BatchNormalization",
    "SyncBatchNormalization": "BatchNormalization",
    "UnifiedLSTM": "LSTM",
    "UnifiedGRU": "GRU",
    "CuDNNLSTM": "LSTM",
    "CuDNNGRU": "GRU",
}
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "__tuple__": lambda it: tuple(it["items"] if "items" in it else _items(it["config"])),
    "TensorShape": lambda it: it["items"],
    "__ellipsis__": lambda it: ...,
    "__slice__": lambda it: slice(*(it["config"][key] for key in ("start", "stop", "step"))),
    "__bytes__": lambda it: it["config"]["value"].encode(),
    "__numpy__": lambda it: _array(**it["config"]),
    "__tensor__": lambda it: _array(**it["config"]),
    "__keras_tensor__": lambda it: Source(*it["config"]["keras_history"]),
}


@dataclasses.dataclass(frozen=True)
class Source:
    """An output of one call of a layer."""

    layer: str
    call: int
    output: int


def _items(config: Any) -> Any:
    return config["value"] if isinstance(config, dict) else config


def _array(value: Any, dtype: str) -> np.ndarray:
    return np.array(value, object if re.match("str|bytes|object", dtype) else dtype)


def decoded(value: Any) -> Any:
    """JSON, with the tuples, arrays and slices that it stands for."""
    if type(value) in (list, tuple):
        return type(value)(map(decoded, value))
    if not isinstance(value, dict):
        return value
    value = {key: decoded(item) for key, item in value.items()}
    if value.get("type") == "ndarray" and "value" in value:
        return np.array(value["value"])
    kind = value.get("class_name")
    return _DECODERS[kind](value) if isinstance(kind, str) and kind in _DECODERS else value


def dialect_of(version: object, config_text: str) -> int:
    """Whose meanings a file has: see `dialects`. Old files do not state their version."""
    numbers = [*map(int, re.findall(r"\d+", str(version or "")))][:2]
    if not numbers:
        return 3 if '"batch_shape"' in config_text else 2 if '"ragged"' in config_text else 1
    if numbers[0] >= 3:
        return Release.of(tuple(numbers))
    return 2 if numbers >= [2, 3] or '"ragged"' in config_text else 1


def is_standard(entry: Entry) -> bool:
    """False if the file says that the class is a program's own, whatever its name."""
    package = str(entry.get("module") or "keras").partition(".")[0]
    names = f"{entry['class_name']} {entry.get('registered_name')}"
    return package in ("keras", "tf_keras", "tensorflow") and ">" not in names


def current(entry: Entry, is_supplied: Callable[[Entry], bool]) -> Entry:
    """The entry in today's form. Classes that the program supplies get their config as it is."""
    kind, config = entry["class_name"], entry["config"]
    if is_supplied(entry) or not is_standard(entry):
        return entry
    if kind == "Sequential":
        return entry | _sequential(entry, is_supplied)
    if "input_layers" in config:
        return entry | {
            "class_name": _RENAMED.get(kind, kind),
            "config": _functional(config, is_supplied),
        }
    if _is_operation(entry):
        return entry | {"class_name": "Operation", "config": _operation(kind, config)}
    kind, config = keras1.translated(kind, dict(config))
    if kind.startswith("CuDNN"):
        config |= _CUDNN | ({"reset_after": True} if kind == "CuDNNGRU" else {})
    kind = _RENAMED.get(kind, kind)
    if kind in ("GRU", "GRUCell"):
        config.setdefault("reset_after", False)
    if kind == "InputLayer":
        config["dtype"] = config.get("input_dtype") or config.get("dtype")
    elif kind == "Embedding" and "int" in str(config.get("dtype")).partition("{")[0]:
        # Until Keras 2.1 that was the dtype of the input.
        del config["dtype"]
    if "infer" in str(config.get("dtype")):
        del config["dtype"]
    for key in INNER_LAYERS:
        if isinstance(inner := config.get(key), (dict, list, tuple)):
            made = [
                current(it, is_supplied) for it in ([inner] if isinstance(inner, dict) else inner)
            ]
            config[key] = made[0] if isinstance(inner, dict) else made
    config = {key: value for key, value in config.items() if key not in _DERIVED}
    return entry | {"class_name": kind, "config": config}


def _is_operation(entry: Entry) -> bool:
    """Keras 3's HDF5 files name no modules, and there operations differ by having no weights."""
    if entry.get("module"):
        return entry["module"].startswith(("keras.src.ops", "keras.ops"))
    has_calls = any(
        isinstance(node, dict) and "args" in node for node in entry.get("inbound_nodes", ())
    )
    kind, config = entry["class_name"], entry["config"]
    # Some layers state no `trainable` either, but those are no operations' namesakes.
    is_layer = standard_layers.find(kind) is not None and ops.find(kind) is None
    return has_calls and "trainable" not in config and not is_layer


def _operation(kind: str, config: Entry) -> Entry:
    options = {key: value for key, value in config.items() if key != "name"}
    if isinstance(policy := options.get("dtype"), dict):
        options["dtype"] = policy["config"]["name"]
    return {"name": config.get("name"), "function": kind, "options": options}


def _with_input(layers: list[Entry]) -> list[Entry]:
    """A chain's layers, after an input layer if the first one states its input's shape."""
    first = layers[0]["config"] if layers else {}
    if not isinstance(first, dict) or (layers and layers[0]["class_name"] == "InputLayer"):
        return layers
    if (shape := first.get("batch_input_shape")) is None:
        return layers
    dtype = first.get("input_dtype") or first.get("dtype")
    config = {"name": f"{first.get('name')}_input", "batch_shape": shape}
    config["dtype"] = dtype if isinstance(dtype, str) and "_" not in dtype else None
    return [{"class_name": "InputLayer", "config": config}, *layers]


def _layers_of(config: Any) -> list[Entry]:
    return list(config["layers"] if isinstance(config, dict) else config)


def _sequential(entry: Entry, is_supplied: Callable[[Entry], bool]) -> Entry:
    config = entry["config"] if isinstance(entry["config"], dict) else {}
    layers = _layers_of(entry["config"])
    if layers and layers[0]["class_name"] == "Merge":
        flat: list[Entry] = []
        output = _unbranched(entry, flat)
        inputs = [[it["name"], 0, 0] for it in flat if it["class_name"] == "InputLayer"]
        graph = {"layers": flat, "input_layers": inputs, "output_layers": [output]}
        return {"class_name": "Functional", "config": _functional(graph, is_supplied)}
    shape = config.get("build_input_shape") or (entry.get("build_config") or {}).get("input_shape")
    layers = [current(layer, is_supplied) for layer in _with_input(layers)]
    return {"config": config | {"layers": layers, "build_input_shape": shape}}


def _unbranched(entry: Entry, flat: list[Entry]) -> list[Any]:
    """Add the layers of Keras 1's chain that starts by merging others. Gives its output."""
    if entry["class_name"] != "Sequential":
        raise ValueError(f"A Merge joins a {entry['class_name']}, and only Sequentials can be read")
    layers = _with_input(_layers_of(entry["config"]))
    branches = layers[0]["config"]["layers"] if layers[0]["class_name"] == "Merge" else []
    sources = [_unbranched(branch, flat) for branch in branches]
    for layer in layers:
        name = layer["config"]["name"]
        if not any(other["name"] == name for other in flat):
            flat.append(layer | {"name": name, "inbound_nodes": [sources] if sources else []})
        sources = [[name, 0, 0]]
    return sources[0]


def _is_reference(value: Any, names: set[str]) -> bool:
    is_list = isinstance(value, (list, tuple)) and len(value) in (3, 4)
    return is_list and isinstance(value[0], str) and value[0] in names and isinstance(value[1], int)


def _with_sources(value: Any, names: set[str], kwargs: Entry) -> Any:
    """Keras 2's references to tensors as `Source`s. `kwargs` gets the keywords that they carry."""
    if _is_reference(value, names):
        kwargs.update(_with_sources(value[3], names, {}) if len(value) == 4 and value[3] else {})
        return value[2] if value[0] == "_CONSTANT_VALUE" else Source(*value[:3])
    if isinstance(value, dict):
        return {key: _with_sources(item, names, kwargs) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(_with_sources(item, names, kwargs) for item in value)
    return value


def _call(node: Any, kind: str, names: set[str]) -> Entry:
    if isinstance(node, dict) and "args" in node:
        return {"args": list(node["args"]), "kwargs": dict(node.get("kwargs") or {})}
    kwargs: Entry = {}
    first = _with_sources(node, names, kwargs)
    if isinstance(first, (list, tuple)) and len(first) == 1 and not kind.endswith("OpLambda"):
        first = first[0]
    return {"args": [first], "kwargs": kwargs}


def sources_in(value: Any) -> list[Source]:
    return [leaf for leaf in symbolic.flat_arguments(value) if isinstance(leaf, Source)]


def _functional(config: Entry, is_supplied: Callable[[Entry], bool]) -> Entry:
    entries = {it.get("name") or it["config"]["name"]: it for it in config["layers"]}
    names = {*entries, "_CONSTANT_VALUE"}
    calls = {
        name: [_call(node, it["class_name"], names) for node in it.get("inbound_nodes", ())]
        for name, it in entries.items()
    }
    ends = {key: _with_sources(config[key], names, {}) for key in ("input_layers", "output_layers")}

    # Some versions count the making of an inner model as its first call.
    used: dict[str, set[int]] = {name: set() for name in entries}
    for source in sources_in([ends, calls]):
        used[source.layer].add(source.call)

    def renumbered(leaf: Any) -> Any:
        if not isinstance(leaf, Source) or max(used[leaf.layer]) < len(calls[leaf.layer]):
            return leaf
        return dataclasses.replace(leaf, call=leaf.call - min(used[leaf.layer]))

    ends, calls = symbolic.map_arguments(renumbered, (ends, calls))
    # The other layers only serve losses and metrics.
    needed, waiting = set(), [source.layer for source in nest.flatten(ends)]
    while waiting:
        if (name := waiting.pop()) not in needed:
            needed.add(name)
            waiting += [source.layer for source in sources_in(calls[name])]
    layers = [
        current(it, is_supplied) | {"name": name, "inbound_nodes": calls[name]}
        for name, it in entries.items()
        if name in needed
    ]
    return config | ends | {"layers": layers}
