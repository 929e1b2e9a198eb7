"""Making layers and models from configs. It imports nothing and runs nothing that they hold."""

from __future__ import annotations

import contextlib
import functools
import inspect
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from tinytf import errors, nest
from tinytf._keras import layers, ops, symbolic
from tinytf._keras.arguments import is_ours
from tinytf._keras.files import eras
from tinytf._keras.files.eras import Entry, Source
from tinytf._keras.layer import Layer
from tinytf._keras.objects import custom_object_scope, get_registered_object, serialize_keras_object
from tinytf._keras.op_layers import allowed_function, is_allowed_op
from tinytf._keras.utils import activations, initializers
from tinytf._names import find, parse

_CLASSES = parse(
    "tinytf",
    """
    _keras.files.retired: BatchStatistics Cosine Deconvolution Highway MaxoutDense
    _keras.inputs: InputLayer
    _keras.lambdas: Lambda
    _keras.layer: Layer
    _keras.model: Functional
    _keras.op_layers: MaskOf Operation SlicingOpLambda TensorFlowOpLayer TFOpLambda
    _keras.sequential: Sequential
    """,
)
# What goes wrong with a config that is damaged, or is of another class with the same name.
MISTAKES = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, errors.OpError)


class LayerError(ValueError):
    """It names the layer that could not be made."""


class _Build(threading.local):
    # The layers made so far by the outermost call, with their entries; None outside one.
    made: dict[object, tuple[Entry, Layer]] | None = None


_build = _Build()


def is_building() -> bool:
    return _build.made is not None


def _supplied_class(entry: Entry) -> Any:
    names = [entry.get("registered_name"), entry["class_name"]]
    found = next(filter(None, (get_registered_object(str(name)) for name in names if name)), None)
    return found if callable(found) else None


def _is_supplied(entry: Entry) -> bool:
    """Whether the class is a program's own. Programs also list standard ones."""
    found = _supplied_class(entry)
    return found is not None and not (isinstance(found, type) and is_ours(found))


def _standard_class(entry: Entry) -> Any:
    name = entry["class_name"]
    if name in _CLASSES:
        return find(*_CLASSES[name]) if eras.is_standard(entry) else None  # type: ignore[arg-type]
    return (layers.find(name) if eras.is_standard(entry) else None) or _supplied_class(entry)


def _lambda_part(config: Entry, key: str, name: str) -> Any:
    """What the program supplies for a Lambda's function or mask: by `name`, or by its own."""
    stored = config.get(key)
    if isinstance(stored, dict) and stored.get("class_name") == "function":
        stored = stored["config"]
    if isinstance(stored, str) and len(stored) < 256:
        stored = get_registered_object(stored)
    found = [get_registered_object(name), stored]
    return next(filter(callable, found), None)


def _has_stored_mask(config: Entry) -> bool:
    return isinstance(config.get("mask"), (dict, list, tuple, str))


def _lacking(entry: Entry) -> Iterator[str]:
    """A description of each thing in a current entry that only the program can supply."""
    kind, config = entry["class_name"], entry["config"]
    if _is_supplied(entry):
        return
    name = config.get("name") or entry.get("name")
    if _standard_class(entry) is None:
        yield f"the class {kind} of '{name}'" if name else f"the class {kind}"
    elif kind == "Lambda":
        if _lambda_part(config, "function", str(name)) is None:
            yield f"the function of the Lambda '{name}'"
        if _has_stored_mask(config) and _lambda_part(config, "mask", f"{name}.mask") is None:
            yield f"the mask function '{name}.mask'"
    elif kind == "Operation":
        if ops.find(config["function"]) is None:
            yield f"the class {config['function']} of '{name}'"
    elif kind.endswith("OpLambda"):
        if allowed_function(config["function"]) is None and not _replacement(config):
            yield f"the function tf.{config['function']} of the layer '{name}'"
    elif kind == "TensorFlowOpLayer":
        if not is_allowed_op(op := config["node_def"]["op"]) and not _replacement(config):
            yield f"the op {op} of the layer '{name}'"
    else:
        for key, value in config.items():
            if key in eras.INNER_LAYERS and value is not None:
                for inner in [value] if isinstance(value, dict) else value:
                    yield from _lacking(inner)
            elif key.endswith("activation") and (unknown := _unknown_activation(value)):
                yield f"the activation {unknown} of '{name}'"


def _replacement(config: Entry) -> Any:
    """The function that the program supplies for an operation, by its layer's name."""
    return _lambda_part({}, "", config["name"])


def _unknown_activation(value: Any) -> str | None:
    try:
        _activation(value)
    except ValueError:
        name = value
        while isinstance(name, dict):
            name = (
                name["config"] if name.get("class_name") == "function" else name.get("class_name")
            )
        return repr(name)
    return None


def _activation(value: Any) -> Any:
    """An activation may be a layer."""
    is_layer = isinstance(value, dict) and layers.find(str(value.get("class_name")))
    return deserialize_layer(value) if is_layer else activations.get(value)


def with_objects(config: Mapping[str, Any]) -> Entry:
    """A standard layer's arguments, with the layers and functions that its config describes."""
    arguments = dict(config)
    for key, value in config.items():
        if key in eras.INNER_LAYERS and isinstance(value, (dict, list, tuple)):
            made = [
                it
                if isinstance(it, Layer)
                else _made(it)
                if is_building()
                else deserialize_layer(it)
                for it in ([value] if isinstance(value, dict) else value)
            ]
            arguments[key] = made[0] if isinstance(value, dict) else made
        elif key.endswith("activation") and isinstance(value, dict):
            arguments[key] = _activation(value)
        elif key.endswith("_initializer"):
            # A program's own one does not matter, since the weights come from a file.
            try:
                initializers.get(value)
            except (ValueError, TypeError):
                del arguments[key]
        elif key in ("standardize", "split") and isinstance(value, dict):
            arguments[key] = deserialize_keras_object(value)
    return arguments


@contextlib.contextmanager
def _blaming(name: object, kind: str) -> Iterator[None]:
    try:
        yield
    except LayerError:
        raise
    except (*MISTAKES, NotImplementedError) as error:
        reason = f"its config lacks {error}" if isinstance(error, KeyError) else error
        raise LayerError(
            f"Cannot make the layer '{name}' ({kind}): {reason}. If that is a class of the "
            "program's own, pass it in custom_objects"
        ) from error


def _lambda(config: Entry, function: Any) -> Layer:
    name, mask = config["name"], config.get("mask")
    kept = ("name", "trainable", "dtype", "batch_input_shape", "arguments")
    arguments = {key: config[key] for key in kept if key in config}
    if config.get("output_shape_type", "raw") == "raw":
        arguments["output_shape"] = config.get("output_shape")
    if _has_stored_mask(config):
        mask = _lambda_part(config, "mask", f"{name}.mask")
    return _standard_class({"class_name": "Lambda"})(function, mask=mask, **arguments)


def _new(entry: Entry) -> Layer:
    kind, config = entry["class_name"], entry["config"]
    if _is_supplied(entry):
        supplied = _supplied_class(entry)
        return getattr(supplied, "from_config", lambda config: supplied(**config))(config)
    if kind == "Lambda":
        return _lambda(config, _lambda_part(config, "function", config["name"]))
    if kind.endswith(("OpLambda", "OpLayer")) and (function := _replacement(config)):
        return _standard_class({"class_name": "TFOpLambda"})(function, name=config["name"])
    standard = _standard_class(entry)
    if kind == "Functional":
        return _functional(standard, config)
    if kind != "Sequential":
        return standard.from_config(config)
    model = standard(name=config.get("name"))
    for inner in config["layers"]:
        layer = _made(inner)
        with _blaming(layer.name, inner["class_name"]):
            model.add(layer)
    shape = config["build_input_shape"]
    if shape and not isinstance(shape, dict) and isinstance(shape[-1], (int, type(None))):
        model.build(shape)
    model._trainable = config.get("trainable", True)
    return model


def _made(entry: Entry) -> Layer:
    """The layer of a current entry. One that several models share is made once."""
    made, config = _build.made, entry["config"]
    assert made is not None
    name, number = config.get("name"), entry.get("shared_object_id")
    # Keras marks only the later mentions of a shared layer.
    earlier = (
        made.get(number) or made.get((entry["class_name"], name)) if number is not None else None
    )
    may_share = earlier and earlier[0].get("shared_object_id") in (None, number)
    if earlier and may_share and (repr(earlier[0]["config"]) == repr(config) or number in made):
        return earlier[1]
    with _blaming(name, entry["class_name"]):
        layer = _new(entry)
    if isinstance(layer, Layer):
        layer._stored_class = entry["class_name"].rpartition(">")[2]
    made[number] = made[entry["class_name"], name] = entry, layer
    return layer


def _functional(kind: Any, config: Entry) -> Layer:
    entries = {entry["name"]: entry for entry in config["layers"]}
    by_name = {name: _made(entry) for name, entry in entries.items()}
    results: dict[tuple[str, int], list[Any]] = {}

    def tensor_of(leaf: Any) -> Any:
        return results[leaf.layer, leaf.call][leaf.output] if isinstance(leaf, Source) else leaf

    ends = config["input_layers"], config["output_layers"]
    waiting, started = [(it.layer, it.call) for it in nest.flatten(ends)][::-1], set()
    while waiting:
        name, index = key = waiting[-1]
        entry, layer = entries[name], by_name[name]
        if entry["class_name"] == "InputLayer":
            results[key] = [layer.output]
        if key in results:
            waiting.pop()
            continue
        node = entry["inbound_nodes"][index]
        sources = [(it.layer, it.call) for it in eras.sources_in(node)]
        if unmade := [source for source in sources if source not in results]:
            if key in started:
                raise LayerError(f"The layer '{name}' takes its own output")
            started.add(key)
            waiting += unmade[::-1]
            continue
        with _blaming(name, entry["class_name"]):
            args, kwargs = symbolic.map_arguments(tensor_of, (node["args"], node["kwargs"]))
            results[key] = nest.flatten(layer(*args, **kwargs))
    for name, layer in by_name.items():
        # A program's `get_config` may leave the name out, and weights are stored by it.
        layer.name = name
    model = kind(*nest.map_structure(tensor_of, ends), name=config.get("name"))
    positions = {id(layer): position for position, layer in enumerate(by_name.values())}
    model._network.layers.sort(key=lambda layer: positions.get(id(layer), len(positions)))
    model._trainable = config.get("trainable", True)
    return model


def _build_alone(layer: Any, entry: Entry) -> None:
    """Give a layer that no model calls its weights, if the entry has the shape of its input."""
    shape = (entry.get("build_config") or {}).get("input_shape")
    if shape and isinstance(layer, Layer) and not layer.built:
        # Otherwise the first call does it.
        with contextlib.suppress(*MISTAKES):
            layer.compute_output_shape(shape)


def deserialize_layer(config: Mapping[str, Any], custom_objects: Any = None) -> Any:
    """The layer or model of `{"class_name": ..., "config": ...}`, as any Keras wrote it."""
    outer = _build.made
    _build.made = {} if outer is None else outer
    try:
        with custom_object_scope(custom_objects):
            entry = eras.current(eras.decoded(dict(config)), _is_supplied)
            if lacking := [*dict.fromkeys(_lacking(entry))]:
                raise LayerError(
                    f"tinytf runs no code from a file, so it needs {', '.join(lacking)}. With "
                    "keras.models.load_model or model_from_json, pass custom_objects: a dict of "
                    "classes and activations by their names, and of functions by their layers'"
                )
            layer = _made(entry)
            if outer is None and getattr(layer, "_is_model", False):
                _build_alone(layer, entry)
            return layer
    finally:
        _build.made = outer


def deserialize_keras_object(config: Any, custom_objects: Any = None, **options: Any) -> Any:
    """What `serialize_keras_object` described. Plain values stay as they are."""
    config = eras.decoded(config)
    again = functools.partial(deserialize_keras_object, custom_objects=custom_objects)
    if type(config) in (list, tuple):
        return type(config)(map(again, config))
    if not isinstance(config, dict):
        return config
    if not {"class_name", "config"} <= config.keys():
        return {key: again(value) for key, value in config.items()}
    with custom_object_scope(custom_objects, options.get("module_objects")):
        supplied = _supplied_class(config)
        if config["class_name"] == "function":
            return activations.get(config)
        if supplied is not None and not (inspect.isclass(supplied) and issubclass(supplied, Layer)):
            return initializers.get(config)
        if supplied is None and layers.find(config["class_name"]) is None:
            with contextlib.suppress(ValueError):
                return initializers.get(config)
        return deserialize_layer(config)


def serialize_layer(layer: Layer) -> Entry:
    """What `deserialize` takes."""
    return serialize_keras_object(layer)
