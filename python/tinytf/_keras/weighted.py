"""How a layer makes its weights, and finds those of the layers within it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core.tracking import resume_restores
from tinytf._keras.input_spec import as_shapes
from tinytf._keras.policy import Policy
from tinytf._keras.utils import initializers
from tinytf._keras.weights import make_weight, read, write
from tinytf._layers.base import WeightHolder
from tinytf._state.variables import Variable


def scope_name(name: str) -> str:
    """A layer's name as an operation may have it."""
    return re.sub(r"[^A-Za-z0-9_.-]", "_", name).lstrip("_-") or "layer"


def _held(value: object) -> Iterator[Any]:
    """The layers, modules and variables in an attribute."""
    if isinstance(value, (WeightHolder, Variable)):
        yield value
    elif isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _held(item)


def _distinct(items: Sequence[Any]) -> list[Any]:
    return list({id(item): item for item in items}.values())


class Weighted(WeightHolder):
    """The half of `Layer` that holds weights and inner layers."""

    # Attributes whose layers and variables are not this layer's own, such as a cell's states.
    _untracked: tuple[str, ...] = ()

    def __init__(self, name: str, policy: Policy, trainable: bool) -> None:
        self.name, self.dtype_policy, self._trainable = name, policy, trainable
        self.built = False
        # Each weight that `add_weight` made: its name, the variable, and whether it can be trained.
        self._added: list[tuple[str, Variable, bool]] = []

    @property
    def dtype(self) -> str:
        """The dtype of the weights."""
        return self.dtype_policy.variable_dtype

    # A mixed layer computes in the dtype of its weights, too.
    variable_dtype = compute_dtype = input_dtype = dtype

    @property
    def trainable(self) -> bool:
        """Whether the weights are among the trainable ones. Setting it sets it for inner layers."""
        return self._trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        for layer in self._flatten_layers():
            layer._trainable = bool(value)

    def add_weight(
        self,
        *args: Any,
        name: str | None = None,
        shape: Any = None,
        dtype: Any = None,
        initializer: Any = None,
        trainable: bool | None = True,
        **for_training: Any,
    ) -> Variable:
        """A new weight. Arguments by position are Keras 2's if the first is a name, else 3's."""
        is_named = bool(args) and isinstance(args[0], str)
        order = (
            "name shape dtype initializer regularizer" if is_named else "shape initializer dtype"
        )
        given = dict(zip([*order.split(), "trainable"], args, strict=False))
        name = given.get("name", name) or f"variable_{len(self._added)}".removesuffix("_0")
        shape, initializer = given.get("shape", shape), given.get("initializer", initializer)
        sizes = as_shapes(() if shape is None else [shape] if isinstance(shape, int) else [*shape])
        if None in sizes:
            raise ValueError(
                f"The weight {name} of the layer '{self.name}' would have the shape {sizes}: "
                "give the layer's input a known size there"
            )
        kind = dtypes.as_dtype(given.get("dtype", dtype) or self.dtype)
        if initializer is None:
            initializer = "glorot_uniform" if kind.is_floating else "zeros"
        can_train = given.get("trainable", trainable) is not False
        variable = make_weight(
            f"{scope_name(self.name)}/{scope_name(name)}",
            tuple(sizes),
            kind.name,
            initializers.get(initializer),
            can_train and self._trainable,
        )
        vars(variable)["path"] = f"{self.name}/{name}"
        self._added.append((name, variable, can_train))
        resume_restores()
        return variable

    add_variable = add_weight

    def _attributes(self) -> dict[str, Any]:
        """The attributes that may hold inner layers and weights."""
        skipped = ("_added", "_arguments", "_inbound_nodes", "_initial_weights", *self._untracked)
        return {name: value for name, value in vars(self).items() if name not in skipped}

    def _checkpoint_children(self) -> dict[str, Any]:
        return {name: variable for name, variable, _ in self._added} | self._attributes()

    def _sublayers(self) -> list[Any]:
        """The layers in this one's attributes."""
        return _distinct([it for it in _held(self._attributes()) if isinstance(it, Weighted)])

    def _flatten_layers(self, include_self: bool = True, recursive: bool = True) -> list[Any]:
        """This layer and those within it, each before its own inner ones."""
        found: dict[int, Weighted] = {id(self): self}
        waiting = self._sublayers()[::-1]
        while waiting:
            if id(layer := waiting.pop()) not in found:
                found[id(layer)] = layer
                waiting += layer._sublayers()[::-1] if recursive else []
        return list(found.values())[0 if include_self else 1 :]

    def _own_weights(self) -> list[tuple[Variable, bool]]:
        """The weights that no inner layer has, and whether each can be trained; those first."""
        own = {id(variable): (variable, can_train) for _, variable, can_train in self._added}
        for item in _held(self._attributes()):
            if not isinstance(item, Weighted):
                for variable in [item] if isinstance(item, Variable) else item.variables:
                    own.setdefault(id(variable), (variable, variable.trainable))
        return sorted(own.values(), key=lambda pair: not pair[1])

    def _weights_where(self, *trainable: bool) -> list[Variable]:
        pairs = [(it, layer) for layer in self._flatten_layers() for it in layer._own_weights()]
        return _distinct([it[0] for it, layer in pairs if (it[1] and layer.trainable) in trainable])

    @property
    def variables(self) -> list[Variable]:
        """The layer's own weights, then those of each inner layer."""
        return self._weights_where(True, False)

    @property
    def trainable_variables(self) -> list[Variable]:
        """The weights that training would change."""
        return self._weights_where(True)

    @property
    def non_trainable_variables(self) -> list[Variable]:
        """The other weights."""
        return self._weights_where(False)

    weights = variables
    trainable_weights = trainable_variables
    non_trainable_weights = non_trainable_variables

    def get_weights(self) -> list[np.ndarray]:
        """The values of `weights`."""
        return read(self.weights)

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Replace what `get_weights` gives. Nothing changes unless every shape fits."""
        write(self.weights, list(weights), f"the layer '{self.name}'")

    def count_params(self) -> int:
        """The number of elements in all the weights."""
        if not self.built:
            raise ValueError(f"The layer '{self.name}' has no weights until it is built or called")
        return super().count_params()
