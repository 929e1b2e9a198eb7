"""The names of `contrib.eager` that did not move to the core."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from tinytf._core.conversion import convert_to_tensor
from tinytf._gradients.tape import GradientTape
from tinytf._layers.base import Layer

Function = Callable[..., Any]


def implicit_value_and_gradients(f: Function) -> Function:
    """A function that gives `f`'s result, and (gradient, variable) for each variable it used."""

    @functools.wraps(f)
    def differentiated(*args: object, **kwargs: object) -> tuple[object, list[tuple[Any, Any]]]:
        with GradientTape() as tape:
            value = f(*args, **kwargs)
        variables = tape.watched_variables()
        if not variables:
            raise ValueError(f"{f!r} used no trainable variable")
        return value, list(zip(tape.gradient(value, variables), variables, strict=True))

    return differentiated


def implicit_gradients(f: Function) -> Function:
    """`implicit_value_and_gradients` without the value."""
    both = implicit_value_and_gradients(f)
    return lambda *args, **kwargs: both(*args, **kwargs)[1]


def value_and_gradients_function(f: Function, params: Sequence[int] | None = None) -> Function:
    """A function that gives `f`'s result, and its gradients by the arguments at `params`."""

    def differentiated(*args: object, dy: object = None) -> tuple[object, object]:
        positions = range(len(args)) if params is None else params
        sources = {at: convert_to_tensor(args[at]) for at in positions}
        with GradientTape() as tape:
            tape.watch(list(sources.values()))
            value = f(*(sources.get(at, given) for at, given in enumerate(args)))
        return value, tape.gradient(value, list(sources.values()), dy)

    return differentiated


def gradients_function(f: Function, params: Sequence[int] | None = None) -> Function:
    """`value_and_gradients_function` without the value."""
    both = value_and_gradients_function(f, params)
    return lambda *args, **kwargs: both(*args, **kwargs)[1]


class DatasetIterator:
    """`contrib.eager.Iterator`: a dataset's elements."""

    def __init__(self, dataset: Iterable[object]) -> None:
        self._elements = iter(dataset)

    def __iter__(self) -> Iterator[object]:
        return self

    def __next__(self) -> object:
        return next(self._elements)

    next = get_next = __next__


class Network(Layer):
    """A layer that is made of the layers that it tracks."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name=name)
        self.layers: list[Layer] = []

    def track_layer(self, layer: Layer) -> Layer:
        """Count `layer`'s variables as this network's, and return it."""
        if layer not in self.layers:
            self.layers.append(layer)
        return layer


def num_gpus() -> int:
    """Zero: tinytf's kernels are for CPUs."""
    return 0
