"""Whole models from files, from JSON and from other models."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tinytf import _native, nest
from tinytf._keras import configs, weights
from tinytf._keras.arguments import is_ours
from tinytf._keras.files import eras
from tinytf._keras.files.by_order import ByOrder
from tinytf._keras.files.load_weights import restore
from tinytf._keras.files.opening import BadFile, parsed
from tinytf._keras.files.reading import read
from tinytf._keras.inputs import Input, InputLayer
from tinytf._keras.lambdas import Lambda
from tinytf._keras.layer import Layer
from tinytf._keras.model import Model
from tinytf._keras.op_layers import OpLayer
from tinytf._keras.sequential import Sequential
from tinytf._keras.utils import dialects

Objects = Mapping[str, Any] | None


@contextlib.contextmanager
def _naming(source: str) -> Iterator[None]:
    """A context whose errors say which file has the config."""
    try:
        yield
    except configs.LayerError as error:
        advice = ". tinytf.load runs a SavedModel's own graph, and needs none" * os.path.isdir(
            source
        )
        raise ValueError(f"{source}: {error}{advice}") from error.__cause__
    except (*configs.MISTAKES, RecursionError) as error:
        raise BadFile(f"{source} is damaged: it has no model's config ({error!r:.300})") from error


def load_model(
    filepath: Any,
    custom_objects: Objects = None,
    compile: bool = True,
    safe_mode: bool = True,
    options: Any = None,
    *,
    precision: str = "float32",
) -> Model:
    """The model in an `.h5` or `.keras` file or a Keras SavedModel, of any version of Keras.

    No code in the file runs, whatever `safe_mode` says. `custom_objects` supplies classes and
    activations by their names, and the function of each Lambda by its layer's name.
    `precision` is as for `tinytf.load`.
    """
    _native.used_precision(precision)
    stored = read(filepath)
    if stored.config is None and os.path.isdir(stored.name):
        raise BadFile(
            f"{stored.name} is a SavedModel without Keras's layers: use tinytf.load, "
            "tf.saved_model.load or keras.layers.TFSMLayer"
        )
    if stored.config is None:
        raise BadFile(
            f"{stored.name} has only weights, and no architecture: build the model in code or with "
            "model_from_json, and call its load_weights"
        )
    if isinstance(stored, ByOrder):
        stored.made_the_model = True
        if not stored.has_weights:
            raise BadFile(
                f"{stored.name} has only an architecture, and no weights: give its attribute "
                "model_config to model_from_json"
            )
    with (
        _naming(stored.name),
        weights.about_to_be_loaded(stored.count),
        dialects.speaking(stored.dialect),
    ):
        model = configs.deserialize_layer(stored.config, custom_objects)
    if not isinstance(model, Model):
        raise BadFile(f"{stored.name} holds a {type(model).__name__}, which is no model")
    restore(model, stored)
    model._precision, model._plans = precision, None
    return model


def model_from_json(json_string: str | bytes, custom_objects: Objects = None) -> Model:
    """A model with new weights, from what `to_json` gave in any Keras."""
    config = parsed(json_string, "The architecture")
    text = json_string if isinstance(json_string, str) else json_string.decode(errors="replace")
    with (
        _naming("The architecture"),
        dialects.speaking(eras.dialect_of(config.get("keras_version"), text)),
    ):
        return configs.deserialize_layer(config, custom_objects)


def model_from_config(config: Mapping[str, Any], custom_objects: Objects = None) -> Model:
    """A model with new weights, from `{"class_name": ..., "config": ...}`."""
    return configs.deserialize_layer(config, custom_objects)


def _cloned_layer(layer: Any) -> Layer:
    if isinstance(layer, OpLayer):
        return layer
    if isinstance(layer, Lambda):
        config = layer.get_config()
        config.update(function=layer.function, mask=layer.mask)
        return Lambda(**config)
    if layer._is_model and is_ours(type(layer)):
        return clone_model(layer)
    with configs.custom_object_scope(own_objects(layer)):
        return type(layer).from_config(layer.get_config())


def own_objects(model: Any) -> dict[str, Any]:
    """The `custom_objects` that a model's config needs."""
    found: dict[str, Any] = {}
    for layer in model._flatten_layers():
        if isinstance(layer, Lambda):
            found |= {layer.name: layer.function, f"{layer.name}.mask": layer.mask}
        functions = [
            it
            for key, it in vars(layer).items()
            if key.endswith(("activation", "standardize", "split"))
        ]
        for item in [type(layer), *filter(callable, functions)]:
            if not item.__module__.startswith("tinytf._keras") and hasattr(item, "__name__"):
                found[item.__name__] = item
    return found


def clone_model(
    model: Any, input_tensors: Any = None, clone_function: Callable[[Layer], Layer] | None = None
) -> Model:
    """A model of the same layers with new weights. `clone_function` makes each new layer."""
    clone = clone_function or _cloned_layer
    if isinstance(model, Sequential):
        first = [] if model._input is None else [_cloned_layer(model._input)]
        first = first if input_tensors is None else nest.flatten(input_tensors)
        return Sequential([*first, *map(clone, model.layers)], name=model.name)
    if model._network is None:
        return clone(model)  # type: ignore[return-value]
    network = model._network
    inputs = [Input(**layer.get_config()) for layer in network.input_layers]
    inputs = inputs if input_tensors is None else nest.flatten(input_tensors)
    clones = {
        id(layer): (_cloned_layer if isinstance(layer, OpLayer) else clone)(layer)
        for layer in network.layers
        if not isinstance(layer, InputLayer)
    }
    outputs = network.replay(inputs, lambda layer: clones[id(layer)], None)
    return Model(nest.pack_sequence_as(network.inputs, inputs), outputs, name=model.name)


def load_weights(model: Model, filepath: Any, skip_mismatch: bool = False, **options: Any) -> None:
    """The same as the model's method."""
    model.load_weights(filepath, skip_mismatch=skip_mismatch, **options)
