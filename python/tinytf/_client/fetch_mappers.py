"""Fetch mappers: from nested fetches to a flat request, and from its results back."""

from __future__ import annotations

import collections
import types
from collections.abc import Callable, Iterable, Mapping, ValuesView
from typing import Any

import numpy as np

from tinytf._client.conversions import conversion_for
from tinytf._core.graph import Graph
from tinytf._core.operation import Operation
from tinytf._core.tensor import Tensor
from tinytf.errors import InaccessibleTensorError


class NotNative(Exception):
    """The native cache cannot rebuild this structure, or tell when it changes."""


class FetchMapper:
    """Builds the result of one fetch."""

    def build(self, values: list[Any]) -> Any:
        """The result, from the values of the request's tensors."""
        raise NotImplementedError

    def template(self) -> object:
        """The same as data, for the native cache."""
        raise NotNative


class _ElementMapper(FetchMapper):
    """A tensor, by its position in the request; or an operation, which gives None."""

    def __init__(self, position: int | None) -> None:
        self.position = position

    def build(self, values: list[Any]) -> Any:
        return None if self.position is None else values[self.position]

    def template(self) -> object:
        return self.position


class _StructureMapper(FetchMapper):
    """A container or converted object. `native` is its template's kind and detail."""

    def __init__(
        self,
        children: list[FetchMapper],
        rebuild: Callable[[list[Any]], Any],
        native: tuple[str, Any] | None = None,
    ) -> None:
        self.children = children
        self.rebuild = rebuild
        self.native = native

    def build(self, values: list[Any]) -> Any:
        return self.rebuild([child.build(values) for child in self.children])

    def template(self) -> object:
        if self.native is None:
            raise NotNative
        return (*self.native, [child.template() for child in self.children])


def _rebuild_mapping(model: Mapping[Any, Any], items: dict[Any, Any]) -> Any:
    if isinstance(model, collections.defaultdict):
        return type(model)(model.default_factory, items)
    if isinstance(model, types.MappingProxyType):
        return types.MappingProxyType(items)
    try:
        return type(model)(items)  # type: ignore[call-arg]
    except TypeError as error:
        raise TypeError(
            f"Cannot fetch a {type(model).__name__}: it must be constructible from a dict"
        ) from error


def _likely_mistake(fetch: object) -> str:
    if fetch is None:
        return ". summary.merge_all and gradients give None when they find nothing"
    if callable(fetch):
        return ". Call the function, and fetch its result"
    is_value = isinstance(fetch, (np.ndarray, np.generic, int, float))
    return ". Was the variable overwritten by the result of a run?" if is_value else ""


class Fetches:
    """The distinct tensors and operations in nested fetches, and the mapper of the whole."""

    def __init__(self, graph: Graph, fetches: object) -> None:
        self._graph = graph
        self.tensors: dict[Tensor, int] = {}
        self.operations: dict[Operation, None] = {}
        self.mapper = self._map(fetches, "fetches")

    def _map_items(self, items: Iterable[tuple[object, object]], path: str) -> list[FetchMapper]:
        return [self._map(item, f"{path}[{key!r}]") for key, item in items]

    def _map(self, fetch: object, path: str) -> FetchMapper:
        kind = type(fetch)
        if isinstance(fetch, (Tensor, Operation, str)):
            return self._map_element(fetch, path)
        if (conversion := conversion_for(fetch)) is not None:
            parts, rebuild = conversion.fetch(fetch)
            return _StructureMapper([self._map(part, path) for part in parts], rebuild)
        if isinstance(fetch, (list, ValuesView)):
            children = self._map_items(enumerate(fetch), path)
            return _StructureMapper(children, list, ("list", None) if kind is list else None)
        if isinstance(fetch, tuple):
            children = self._map_items(enumerate(fetch), path)
            if hasattr(kind, "_fields"):
                return _StructureMapper(children, lambda items: kind(*items), ("record", kind))
            return _StructureMapper(children, kind, ("tuple", None) if kind is tuple else None)
        if isinstance(fetch, Mapping):
            keys = list(fetch)
            return _StructureMapper(
                self._map_items(((key, fetch[key]) for key in keys), path),
                lambda items: _rebuild_mapping(fetch, dict(zip(keys, items, strict=True))),
                ("dict", keys) if kind is dict else None,
            )
        if hasattr(kind, "__attrs_attrs__"):
            return self._map_attrs(fetch, path)
        return self._map_element(fetch, path)

    def _map_attrs(self, fetch: Any, path: str) -> FetchMapper:
        kind = type(fetch)
        fields = kind.__attrs_attrs__
        children = [
            self._map(getattr(fetch, field.name), f"{path}.{field.name}") for field in fields
        ]

        def rebuild(items: list[Any]) -> Any:
            pairs = [
                (getattr(f, "kw_only", False), f, item)
                for f, item in zip(fields, items, strict=True)
            ]
            keywords = {field.alias: item for is_keyword, field, item in pairs if is_keyword}
            return kind(*(item for is_keyword, _, item in pairs if not is_keyword), **keywords)

        return _StructureMapper(children, rebuild)

    def _map_element(self, fetch: object, path: str) -> FetchMapper:
        try:
            element = self._graph.as_graph_element(fetch)
        except TypeError:
            raise TypeError(
                f"Cannot fetch {path}, of type {type(fetch).__name__}: a fetch is a tensor, an "
                f"operation or a name, or a list, tuple or dict of those{_likely_mistake(fetch)}"
            ) from None
        except (KeyError, ValueError) as error:
            raise ValueError(f"Cannot fetch {path}: {error.args[0]}") from None
        if not self._graph.is_fetchable(element):
            raise InaccessibleTensorError(
                f"Cannot fetch {path}: '{element.name}' is marked as not fetchable, as what is "
                "inside a cond or while_loop is. Return it from there instead"
            )
        if isinstance(element, Operation):
            self.operations[element] = None
            return _ElementMapper(None)
        return _ElementMapper(self.tensors.setdefault(element, len(self.tensors)))
