"""How objects that are not tensors are fetched and fed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from tinytf._core.composite import (
    IndexedSlices,
    IndexedSlicesValue,
    SparseTensor,
    SparseTensorValue,
)
from tinytf._core.tensor import Tensor


class Conversion(NamedTuple):
    """The functions of `register_session_run_conversion_functions`."""

    kind: type
    fetch: Callable[[Any], tuple[list[Any], Callable[[list[Any]], Any]]]
    feed: Callable[[Any, Any], list[tuple[Any, Any]]] | None


def _sparse_parts(sparse: SparseTensor) -> list[Tensor]:
    return [sparse.indices, sparse.values, sparse.dense_shape]


def _slices_parts(slices: IndexedSlices) -> list[Tensor]:
    parts = [slices.values, slices.indices]
    return parts if slices.dense_shape is None else [*parts, slices.dense_shape]


def _sparse_feeds(sparse: SparseTensor, value: Any) -> list[tuple[Any, Any]]:
    if not isinstance(value, (tuple, list)) or len(value) != 3:
        kind = ValueError if hasattr(value, "__len__") else TypeError
        raise kind(
            f"Cannot feed a {type(value).__name__} to the sparse tensor '{sparse.values.name}': "
            "give a tf.SparseTensorValue, or (indices, values, dense_shape)"
        )
    return list(zip(_sparse_parts(sparse), value, strict=True))


def _slices_value(parts: list[Any]) -> IndexedSlicesValue:
    return IndexedSlicesValue(*[*parts, None][:3])


_conversions = [
    Conversion(
        SparseTensor,
        lambda sparse: (_sparse_parts(sparse), SparseTensorValue._make),
        _sparse_feeds,
    ),
    Conversion(
        IndexedSlices,
        lambda slices: (_slices_parts(slices), _slices_value),
        lambda slices, value: list(zip(_slices_parts(slices), value, strict=False)),
    ),
]


def conversion_for(value: object) -> Conversion | None:
    """The newest conversion that applies to `value`."""
    return next((entry for entry in _conversions if isinstance(value, entry.kind)), None)


def register_session_run_conversion_functions(
    tensor_type: type,
    fetch_function: Callable[[Any], tuple[list[Any], Callable[[list[Any]], Any]]],
    feed_function: Callable[[Any, Any], list[tuple[Any, Any]]] | None = None,
    feed_function_for_partial_run: Callable[[Any], list[Any]] | None = None,
) -> None:
    """Let `Session.run` fetch and feed instances of `tensor_type`.

    `fetch_function(fetch)` returns the tensors to run and a function from their values to the
    result. `feed_function(feed, value)` returns (tensor, value) pairs. tinytf has no partial
    runs, so the last function is never called.
    """
    if any(issubclass(entry.kind, tensor_type) for entry in _conversions):
        raise ValueError(f"{tensor_type.__name__} has already been registered")
    _conversions.insert(0, Conversion(tensor_type, fetch_function, feed_function))
