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
from tinytf._core.dispatch import Ragged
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
    fewest = 3 if sparse.dense_shape.op.type == "Placeholder" else 2
    if not isinstance(value, (tuple, list)) or not fewest <= len(value) <= 3:
        kind = ValueError if hasattr(value, "__len__") else TypeError
        raise kind(
            f"Cannot feed a {type(value).__name__} to the sparse tensor '{sparse.values.name}': "
            "give a tf.SparseTensorValue, or (indices, values, dense_shape)"
        )
    return list(zip(_sparse_parts(sparse), value, strict=False))


def _ragged_feeds(ragged: Any, value: Any) -> list[tuple[Any, Any]]:
    if not isinstance(value, Ragged) or len(_ragged_parts(value)) != ragged.ragged_rank + 1:
        raise ValueError(
            f"Cannot feed {value!r:.100} to a ragged tensor of ragged rank {ragged.ragged_rank}: "
            "give a value of that rank from tf.ragged.constant_value"
        )
    return list(zip(_ragged_parts(ragged), _ragged_parts(value), strict=True))


def _ragged_parts(ragged: Any) -> list[Any]:
    return [ragged.flat_values, *ragged.nested_row_splits]


def _slices_value(parts: list[Any]) -> IndexedSlicesValue:
    return IndexedSlicesValue(*[*parts, None][:3])


_conversions = [
    Conversion(
        Ragged, lambda ragged: (_ragged_parts(ragged), ragged._with_nest_components), _ragged_feeds
    ),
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
