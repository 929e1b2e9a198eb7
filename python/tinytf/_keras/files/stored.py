"""What the formats of weights have in common."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tinytf._keras import weights
from tinytf._keras.layer import Layer
from tinytf._state.variables import Variable


class Mismatch(ValueError):
    """A file's weights are not those of the model."""


def has_vocabulary(layer: object) -> bool:
    return hasattr(layer, "set_vocabulary")


def has_state(layer: Layer) -> bool:
    """Whether a file holds something for the layer."""
    return bool(layer.weights) or any(map(has_vocabulary, layer._flatten_layers()))


def fits(variables: Sequence[Variable], arrays: Sequence[np.ndarray]) -> bool:
    return len(variables) == len(arrays) and all(
        variable.shape.is_compatible_with(array.shape) and array.dtype.kind in "biufcV"
        for variable, array in zip(variables, arrays, strict=True)
    )


class Changes:
    """The values that a file has for a model. None is set until all are known to fit."""

    def __init__(self, name: str, skip_mismatch: bool) -> None:
        self._name, self._skip_mismatch = name, skip_mismatch
        self._values: dict[int, tuple[Variable, np.ndarray]] = {}
        # What sets vocabularies, and state that a program's layer loads by itself.
        self.actions: list[Callable[[], object]] = []

    def mismatch(self, problem: str) -> None:
        if not self._skip_mismatch:
            raise Mismatch(f"{self._name} does not fit the model: {problem}")
        warnings.warn(f"Skipped part of {self._name}: {problem}", stacklevel=2)

    def add(
        self, layer: Layer, variables: Sequence[Variable], arrays: Sequence[np.ndarray]
    ) -> None:
        if fits(variables, arrays):
            self._values |= {id(pair[0]): pair for pair in zip(variables, arrays, strict=True)}
            return
        wanted = [tuple(variable.shape.as_list()) for variable in variables]
        self.mismatch(
            f"the layer '{layer.name}' has weights of the shapes {wanted!s:.400}, but the file has "
            f"{[array.shape for array in arrays]!s:.400}"
        )

    def apply(self) -> None:
        pairs = self._values.values()
        weights.write([pair[0] for pair in pairs], [pair[1] for pair in pairs])
        for action in self.actions:
            action()


class Stored:
    """A file's content. `config` is None if it has only weights."""

    name: str
    config: Any = None
    dialect = 2
    # How many numbers it has.
    count = 0

    def find(self, model: Any, changes: Changes, by_name: bool) -> None:
        """Tell `changes` the values for the model."""
        raise NotImplementedError
