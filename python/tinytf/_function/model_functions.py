"""A saved object's functions as `tinytf.load` offers them: on arrays, in the model's sandbox."""

from __future__ import annotations

import contextlib
import os
import weakref
from typing import Any

from tinytf import nest, protos
from tinytf._core.eager_context import EAGER
from tinytf._core.program_order import Effect
from tinytf._core.tensor import Tensor
from tinytf._core.tracing import Workspace
from tinytf._function.loading import graph_of
from tinytf._function.restored import RestoredFunction, SavedObjects
from tinytf._values.specs import TensorSpec


def _text(specs: Any) -> Any:
    if not isinstance(specs, TensorSpec):
        return specs
    rank = specs.shape.rank
    sizes = ["..."] if rank is None else ["?" if n is None else n for n in specs.shape.as_list()]
    return _Plain(f"{specs.dtype.name}[{', '.join(map(str, sizes))}]")


class _Plain(str):
    __repr__ = str.__str__


class ModelFunction:
    """A function of a saved object, from arrays and Python values to arrays."""

    def __init__(self, name: str, function: RestoredFunction, model: Any) -> None:
        self.name, self._function = name, function
        self._model: Any = weakref.proxy(model)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        with EAGER.as_default(), EAGER._scoped(recordings=()):
            overload, tensors = self._function._choose(args, kwargs)
            results = overload.concrete._call_flat(tensors)
        if overload.concrete._piece[0].effect is Effect.CHANGES:
            # Workers must not take a later pickle for one that they have seen.
            with contextlib.suppress(ReferenceError):
                self._model._identity = os.urandom(16)
        return nest.map_structure(
            lambda it: it.__array__() if isinstance(it, Tensor) else it,
            results,
            expand_composites=True,
        )

    def describe(self) -> list[str]:
        """A line for each kind of arguments that it was saved for."""
        lines = []
        for overload in self._function._overloads:
            args, kwargs = nest.map_structure(_text, overload.inputs)
            named = self._function.__signature__.bind_partial(*args, **kwargs).arguments
            listed = ", ".join(f"{name}={value!r}" for name, value in named.items())
            lines.append(
                f"{self.name}({listed}) -> {nest.map_structure(_text, overload.outputs)!r}"
            )
        return lines

    def __repr__(self) -> str:
        return f"<Function {'; '.join(self.describe())}>"


def functions_of(model: Any) -> dict[str, ModelFunction]:
    """By their paths from the root, such as `encoder.__call__`."""
    native = model._native
    wire, asset_paths = native.objects()
    graph = graph_of(native.graph(), Workspace(native.workspace()))
    objects = SavedObjects(protos.MetaGraphDef.FromString(wire), graph, asset_paths)
    return {name: ModelFunction(name, function, model) for name, function in objects.functions()}
