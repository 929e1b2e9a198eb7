"""From a `feed_dict` to tensors and arrays that fit them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._client.conversions import conversion_for
from tinytf._framework.graph import Graph
from tinytf._framework.tensor import Tensor

# numpy's kinds of number; bfloat16 has kind V.
_NUMERIC_KINDS = "biufcV"


class _DoesNotFit(TypeError, ValueError, OverflowError):
    """A number outside its dtype. TensorFlow raises one or another of these, by its size."""


def expand(key: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    """The (key, value) pairs of single tensors in one entry of a `feed_dict`."""
    if (conversion := conversion_for(key)) is not None:
        if conversion.feed is None:
            raise TypeError(f"A {type(key).__name__} can be fetched, but not fed")
        yield from conversion.feed(key, value)
    elif isinstance(key, tuple):
        if (
            isinstance(value, (str, bytes))
            or not hasattr(value, "__len__")
            or len(value) != len(key)
        ):
            raise ValueError(f"The feed for the {len(key)} keys {key!r} must have as many values")
        for pair in zip(key, value, strict=True):
            yield from expand(*pair)
    else:
        yield key, value


def resolve(graph: Graph, key: Any) -> Tensor:
    """The tensor that a key names."""
    try:
        tensor: Tensor = graph.as_graph_element(key, allow_operation=False)
    except (TypeError, KeyError, ValueError) as error:
        raise TypeError(f"Cannot interpret feed_dict key as Tensor: {error.args[0]}") from None
    if not graph.is_feedable(tensor):
        raise ValueError(f"Tensor '{tensor.name}' may not be fed")
    return tensor


def flatten(graph: Graph, feed_dict: Mapping[Any, Any]) -> dict[Tensor, Any]:
    """The value of each tensor that is fed."""
    if not hasattr(feed_dict, "items"):
        raise TypeError(
            f"feed_dict must map tensors to values, not be a {type(feed_dict).__name__}"
        )
    pairs = (pair for entry in feed_dict.items() for pair in expand(*entry))
    return {resolve(graph, key): value for key, value in pairs}


def _strings(value: Any) -> np.ndarray:
    array = np.array(value, object, order="C")
    for item in array.flat:
        if not isinstance(item, (bytes, str)):
            raise TypeError(f"it holds {item!r:.60}, which is no string")
    return array


def _numbers(value: Any, dtype: np.dtype[Any]) -> np.ndarray:
    """`value` as `dtype`. Floats may lose precision; nothing else may change."""
    source = np.asarray(value)
    if source.dtype.names:
        source = source.view(source.dtype[0])
    if source.dtype.kind == "O":
        if any(item is None for item in source.flat):
            raise TypeError("it holds None")
        source = np.asarray(source.tolist())
    if source.dtype.kind == "O":
        # numpy's own error says what is wrong: a set, say, or too large an integer.
        source = source.astype(dtype)
    if source.dtype.kind in "SU":
        source = source.astype(np.float64 if dtype.kind in "fV" else dtype)
    if source.dtype.kind not in _NUMERIC_KINDS:
        raise ValueError(f"its values, of numpy dtype {source.dtype}, are not numbers that fit")
    if source.dtype.kind == "c" and dtype.kind != "c":
        raise TypeError("it is complex")
    if source.dtype == dtype or dtype.kind == "b" or np.can_cast(source.dtype, dtype):
        return np.require(source, dtype, ("C", "A", "E"))
    with np.errstate(invalid="ignore", over="ignore"):
        array = np.require(source, dtype, ("C", "A", "E"))
    if dtype.kind in "iu":
        changed = array != source
    else:
        changed = np.isinf(array)
        if changed.any():
            changed = changed & ~np.isinf(source)
    if changed.any():
        raise _DoesNotFit(f"{source[changed].flat[0]} would change; cast it first to accept that")
    return array


class FeedConverter:
    """Turns any value into an array that fits one input, or says why it cannot."""

    def __init__(self, name: str, dtype: dtypes.DType, sizes: Sequence[int | None] | None) -> None:
        self._name = name
        self._dtype = dtype.base_dtype
        self._sizes = sizes

    def __call__(self, value: Any) -> tuple[np.ndarray, int]:
        dtype = self._dtype
        try:
            if dtype is dtypes._unknown:
                dtype = dtypes.as_dtype(np.asarray(value).dtype)
            if dtype is dtypes.string:
                array = _strings(value)
            else:
                numpy_dtype = np.dtype(dtype.as_numpy_dtype)
                array = _numbers(value, numpy_dtype[0] if numpy_dtype.names else numpy_dtype)
        except NotImplementedError:
            raise TypeError(
                f"Cannot feed a symbolic tensor to '{self._name}': a feed is a number, string, "
                "list or numpy array"
            ) from None
        except (TypeError, ValueError, OverflowError) as error:
            kind: type[Exception] = TypeError if isinstance(error, TypeError) else ValueError
            kind = _DoesNotFit if isinstance(error, OverflowError) else kind
            raise kind(
                f"Cannot feed this value to '{self._name}' ({dtype.name}): {error}"
            ) from None
        sizes = self._sizes
        if sizes is not None and (
            len(sizes) != array.ndim
            or any(size not in (None, got) for size, got in zip(sizes, array.shape, strict=True))
        ):
            raise ValueError(
                f"Cannot feed value of shape {array.shape} for Tensor '{self._name}', "
                f"which has shape {tuple(sizes)}"
            )
        return array, dtype.as_datatype_enum
