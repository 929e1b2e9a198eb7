"""From a fed value to an array that fits its input, with nothing lost."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._values.operand import Operand

# numpy's kinds of number; bfloat16 has kind V.
_NUMERIC_KINDS = "biufcV"
_LARGEST_EXACT_INTEGER = 2.0**53


class _DoesNotFit(TypeError, ValueError, OverflowError):
    """A number outside its dtype. TensorFlow raises one or another of these, by its size."""


def _strings(value: Any) -> np.ndarray:
    array = np.array(value, object, order="C")
    if {*map(type, array.flat)} == {bytes}:
        return array
    for item in array.flat:
        if not isinstance(item, (bytes, str)):
            raise TypeError(f"it holds {item!r:.60}, which is no string")
        if not item.isascii() and isinstance(item, str):
            # Fails on a lone surrogate here, where the error can name the feed.
            item.encode()
    return array


def _from_objects(source: np.ndarray, dtype: np.dtype[Any]) -> np.ndarray:
    """Python objects as numbers. Those that numpy has no dtype for are checked here."""
    if any(item is None for item in source.flat):
        raise TypeError("it holds None")
    source = np.asarray(source.tolist())
    if source.dtype.kind != "O":
        return source
    # numpy's own error says what is wrong: a set, say, or too large an integer.
    numbers = source.astype(np.float64 if dtype.kind in "fV" else dtype)
    if dtype.kind in "iu":
        _refuse_changes(source, numbers != source)
    return numbers


def _refuse_changes(source: np.ndarray, changed: Any) -> None:
    if np.any(changed):
        raise _DoesNotFit(f"{source[changed].flat[0]} would change; cast it first to accept that")


def _as_numeric(value: Any, dtype: np.dtype[Any]) -> np.ndarray:
    """`value` as an array of numbers that has lost nothing yet."""
    if isinstance(value, Operand) and not hasattr(value, "numpy"):
        raise NotImplementedError
    if getattr(value, "mask", None) is not None and np.ma.is_masked(value):
        raise ValueError("it has masked elements: choose their value with its filled()")
    source = np.asarray(value)
    if len(source.dtype.names or ()) > 1:
        raise TypeError(f"it has the fields {source.dtype.names}: pick one, or stack them")
    if source.dtype.names:
        source = source[source.dtype.names[0]]
    is_rounded = (
        dtype.kind in "iu" and source.dtype.kind == "f" and isinstance(value, (list, tuple))
    )
    if is_rounded and np.any(abs(source) >= _LARGEST_EXACT_INTEGER):
        # One float in a list, or one integer past int64, made floats of them all.
        exact = np.array(value, object)
        source = exact.astype(dtype)
        _refuse_changes(exact, source != exact)
    if source.dtype.kind == "O":
        source = _from_objects(source, dtype)
    if source.dtype.kind in "SU" and dtype.kind == "b":
        raise TypeError("it is text, and any text, even 'False', would be true")
    if dtype.kind == "b" and type(value) is int and value not in (0, 1):
        raise TypeError(f"{value} is neither true nor false")
    if source.dtype.kind in "SU":
        source = source.astype(np.float64 if dtype.kind in "fV" else dtype)
    if source.dtype.kind not in _NUMERIC_KINDS:
        raise ValueError(f"its values, of numpy dtype {source.dtype}, are not numbers that fit")
    if source.dtype.kind == "c" and dtype.kind != "c":
        raise TypeError("it is complex")
    return source


def _numbers(value: Any, dtype: np.dtype[Any]) -> np.ndarray:
    """`value` as `dtype`. Floats may lose precision; nothing else may change."""
    is_plain = type(value) is np.ndarray and value.dtype.kind in "biuf"
    source = value if is_plain else _as_numeric(value, dtype)
    if source.dtype == dtype or dtype.kind == "b" or np.can_cast(source.dtype, dtype):
        return np.require(source, dtype, ("C", "A", "E"))
    with np.errstate(invalid="ignore", over="ignore"):
        array = np.require(source, dtype, ("C", "A", "E"))
    if dtype.kind in "iu":
        _refuse_changes(source, array != source)
    elif (is_infinite := np.isinf(array)).any():
        _refuse_changes(source, is_infinite & ~np.isinf(source))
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
