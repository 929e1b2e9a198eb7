"""The `.h5` files of every Keras: a list of layers, each with a list of weights."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from tinytf._keras.files import eras
from tinytf._keras.files.old_layouts import Origin, converted
from tinytf._keras.files.opening import Hdf5, array_of, parsed, text_of
from tinytf._keras.files.stored import Changes, Stored, fits
from tinytf._state.variables import Variable

Arrays = list[tuple[str, np.ndarray]]
Slots = list[tuple[Any, Variable]]


def is_by_order(file: Hdf5) -> bool:
    marks = ("layer_names", "layer_names0", "nb_layers", "model_config")
    return "model_weights" in file.root or any(mark in file.root.attrs for mark in marks)


def _names(group: Any, key: str) -> list[str]:
    """A list of names. One that is too long for an attribute is stored in parts."""
    numbered = (f"{key}{index}" for index in itertools.count())
    keys = [key] if key in group.attrs else itertools.takewhile(group.attrs.__contains__, numbered)
    return [text_of(name) for part in keys for name in group.attrs[part]]


def _arrays(group: Any) -> Arrays:
    names = _names(group, "weight_names")
    names = names or [f"param_{index}" for index in range(group.attrs.get("nb_params", 0))]
    return [(name, array_of(group[name])) for name in names]


def _parts(name: str) -> list[str]:
    return name.partition(":")[0].split("/")


def _orders(layer: Any) -> Iterator[Slots]:
    """Keras puts trainable weights first. Their flags may have changed since, so try others."""
    inner = layer._flatten_layers()
    found = {id(pair[0]): (owner, *pair) for owner in inner for pair in owner._own_weights()}
    for is_first in (
        lambda owner, can_train: can_train and owner.trainable and layer.trainable,
        lambda owner, can_train: can_train and owner.trainable,
        lambda owner, can_train: can_train,
        lambda owner, can_train: True,
    ):
        ordered = sorted(found.values(), key=lambda it: not is_first(it[0], it[2]))
        yield [(owner, variable) for owner, variable, _ in ordered]


def _by_weight_names(slots: Slots, stored: Arrays) -> Arrays | None:
    """The arrays in the order of `slots`, if each is named after one layer and weight."""
    by_name = {tuple(_parts(name)[-2:]): (name, array) for name, array in stored}
    keys = [(owner.name, _parts(variable.name)[-1]) for owner, variable in slots]
    is_exact = len(stored) == len(keys) == len(by_name) and {*keys} == by_name.keys()
    return [by_name[key] for key in keys] if is_exact else None


class ByOrder(Stored):
    def __init__(self, file: Hdf5) -> None:
        root, self.name, self.count = file.root, file.name, file.count
        group = root.get("model_weights", root)
        attrs = {**root.attrs, **group.attrs}
        version, backend = (text_of(attrs.get(key, "")) for key in ("keras_version", "backend"))
        self._origin = Origin(version[:2] in ("", "0.", "1."), backend == "theano")
        self._has_backend = bool(backend)
        if "model_config" in attrs:
            text = text_of(attrs["model_config"])
            self.config, self.dialect = parsed(text, file.name), eras.dialect_of(version, text)
        names = _names(group, "layer_names")
        names = names or [f"layer_{index}" for index in range(attrs.get("nb_layers", 0))]
        self.has_weights = bool(names)
        layers = [(name, _arrays(group[name])) for name in names]
        self._layers = [(name, arrays) for name, arrays in layers if arrays]
        top = group.get("top_level_model_weights")
        self._own = _arrays(top) if top else []
        # Set by `load_model`: the layers have the names in this file.
        self.made_the_model = False

    def _find_layer(self, layer: Any, stored: Arrays, changes: Changes) -> None:
        orders = list(_orders(layer))
        attempts = [(slots, stored) for slots in orders]
        if named := _by_weight_names(orders[0], stored):
            attempts.insert(0 if self.made_the_model else 1, (orders[0], named))
        fitting = []
        for slots, arrays in attempts:
            variables = [variable for _, variable in slots]
            values = list(converted(slots, [array for _, array in arrays], self._origin))
            # Of weights with one shape, the moving ones are known by name.
            is_alike = len(arrays) != len(slots) or all(
                ("moving_" in _parts(name)[-1]) == ("moving_" in _parts(variable.name)[-1])
                for (name, _), variable in zip(arrays, variables, strict=True)
            )
            fitting.append((not fits(variables, values), not is_alike, variables, values))
            if not any(fitting[-1][:2]):
                break
        changes.add(layer, *min(fitting, key=lambda attempt: attempt[:2])[2:])

    def _pairs(
        self, layers: list[Any], changes: Changes, by_name: bool
    ) -> list[tuple[Any, Arrays]]:
        named = dict(self._layers)
        has_all = all(layer.name in named for layer in layers)
        if by_name or (has_all and self.made_the_model):
            return [(layer, named[layer.name]) for layer in layers if layer.name in named]
        if len(layers) != len(self._layers):
            changes.mismatch(
                f"the model has {len(layers)} layers with weights, "
                f"and the file {len(self._layers)}. "
                "To load those of the same names, pass by_name=True"
            )
            return []
        return [(layer, arrays) for layer, (_, arrays) in zip(layers, self._layers, strict=True)]

    def find(self, model: Any, changes: Changes, by_name: bool) -> None:
        layers = [layer for layer in model.layers if layer.weights]
        network = model._network
        if (
            network
            and network.has_bare_operations
            and {it.name for it in layers} == dict(self._layers).keys()
        ):
            # One function of TensorFlow may be several operations here, which shifts the order.
            by_name = True
        pairs = self._pairs(layers, changes, by_name)
        if by_name and layers and not pairs:
            names = [name for name, _ in self._layers]
            warnings.warn(f"No layer has a name that {self.name} has: {names!s:.300}", stacklevel=4)
        for layer, stored in pairs:
            self._find_layer(layer, stored, changes)
        own = [variable for variable, _ in model._own_weights()]
        if own and (self._own or not by_name):
            changes.add(model, own, [array for _, array in self._own])
        self._warn_of_theano()

    def _warn_of_theano(self) -> None:
        """TensorFlow's variables had names such as `W:0`, and Keras 1 recorded no backend."""
        kernels = [name for _, arrays in self._layers for name, it in arrays if it.ndim > 3]
        if kernels and self._origin.is_keras1 and not self._has_backend and ":" not in kernels[0]:
            warnings.warn(
                f"{self.name} does not say which backend wrote it, so its kernels are taken as "
                "TensorFlow's. If it was Theano, set the file's HDF5 attribute backend to 'theano'",
                stacklevel=5,
            )
