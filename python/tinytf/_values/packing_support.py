"""What native packing leaves to Python: numpy's and users' classes, and error messages."""

from __future__ import annotations

import numbers
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._dimension import Dimension
from tinytf._values.operand import Operand
from tinytf._values.tensor_util import make_ndarray
from tinytf.tensor_shape import TensorShape

_MESSAGE_LIMIT = 1 << 31
_MAX_DEPTH = 64
# The kinds of array that may stand in a list, by the kind of the dtype asked for.
_FITTING_KINDS = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}
_PLAIN_NUMBERS: Any = ((numbers.Integral, int), (numbers.Real, float), (complex, complex))


class PackingError(TypeError, ValueError):
    """TensorFlow documents one of these classes and raises the other, so this is both."""


def simplify(values: Any, number: int | None, for_message: bool) -> tuple[Any, int | None]:
    """An array of the final dtype, or lists of Python's own scalars; and the dtype, if known."""
    dtype = None if number is None else dtypes._BY_NUMBER[number].base_dtype
    if values is None:
        raise ValueError("None values not supported: a tensor needs numbers, bools or strings")
    if type(values).__name__ == "TensorProto":
        values = make_ndarray(values)
    if isinstance(values, range):
        _check_size(len(values) * (dtype.size if dtype else 4), for_message)
    if _is_array_like(values):
        values, dtype = _simplify_array(np.asarray(values), dtype, for_message)
    elif _are_like_arrays(values, dtype):
        values, dtype = _simplify_stack(values, dtype, for_message)
    else:
        values, dtype = _simplify_lists(values, dtype)
    return values, None if dtype is None else dtype.as_datatype_enum


def _is_array_like(value: Any) -> bool:
    if isinstance(value, (np.ndarray, np.generic)):
        return not isinstance(value, (bytes, str))
    if isinstance(value, (bytes, type)) or _is_symbolic(value):
        return False
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        return True
    try:
        memoryview(value)
    except TypeError:
        return False
    return True


def _is_symbolic(value: Any) -> bool:
    return isinstance(value, Operand) and not hasattr(value, "numpy")


def _check_size(size: int, for_message: bool) -> None:
    if for_message and size >= _MESSAGE_LIMIT:
        raise too_large(size)


def _simplify_array(array: Any, dtype: Any, for_message: bool) -> tuple[Any, Any]:
    own = dtypes._from_numpy(array.dtype)
    dtype = dtype or own
    if dtype is None or (own is None and array.dtype.kind != "f"):
        raise TypeError(f"An array of numpy's {array.dtype} cannot be a tensor: use astype()")
    _check_size(array.size * (dtype.size or 2), for_message)
    if array.size == 0:
        return np.empty(array.shape, _storage(dtype)), dtype
    if own is dtypes.string:
        if array.dtype.kind in "SU" and array.nbytes >= _MESSAGE_LIMIT:
            _check_size(int(np.char.str_len(array).sum()), for_message)
        first = array.flat[0]
        if dtype is not dtypes.string and isinstance(first, (str, bytes)):
            raise PackingError(
                f"Expected {dtype.name}, but got the text {first!r:.60}: use astype()"
            )
        return _simplify_lists(array.tolist(), dtype)
    if array.dtype.names:
        array = array[array.dtype.names[0]]
    if dtype is dtypes.string or (array.dtype.kind == "c" and not dtype.is_complex):
        raise wrong_type(dtype.name, array.flat[0], [0] * array.ndim)
    storage = _storage(dtype)
    if storage.kind in "iu" and not np.can_cast(array.dtype, storage):
        _check_range(array, dtype, np.iinfo(storage))
    return array.astype(storage, copy=False), dtype


def _storage(dtype: dtypes.DType) -> np.dtype[Any]:
    numpy_dtype = np.dtype(dtype.as_numpy_dtype)
    return numpy_dtype[0] if dtype.is_quantized else numpy_dtype


def _check_range(array: Any, dtype: dtypes.DType, limits: Any) -> None:
    for position in (array.argmin(), array.argmax()):
        value = array.flat[position].item()
        if not limits.min - 1 < value < limits.max + 1:
            raise out_of_range(dtype.name, value, np.unravel_index(position, array.shape))


def _are_like_arrays(values: Any, dtype: dtypes.DType | None) -> bool:
    """Whether `values` is a list of arrays that numpy can stack, such as a batch of images."""
    if not isinstance(values, (list, tuple)) or not values or dtype is dtypes.bfloat16:
        return False
    kinds = "biufc" if dtype is None else _FITTING_KINDS.get(np.dtype(dtype._numpy).kind, "")
    return all(
        type(item) is np.ndarray and item.dtype.kind in kinds and item.shape == values[0].shape
        for item in values
    )


def _simplify_stack(arrays: Any, dtype: Any, for_message: bool) -> tuple[Any, Any]:
    common = np.result_type(*{array.dtype for array in arrays})
    if dtype is None and common == np.float64:
        dtype = dtypes.float32
    width = dtype.size if dtype else 4 if common == np.int64 else common.itemsize
    _check_size(len(arrays) * arrays[0].size * width, for_message)
    stacked = np.stack(arrays)
    if dtype is None and common == np.int64 and np.array_equal(stacked, stacked.astype(np.int32)):
        dtype = dtypes.int32
    return _simplify_array(stacked, dtype, for_message)


def _simplify_lists(values: Any, dtype: dtypes.DType | None) -> tuple[Any, Any]:
    simplifier = _Simplifier()
    return simplifier.plain(values, 0), dtype or _common_dtype(simplifier.classes)


class _Simplifier:
    """Copies nested values into lists of Python's own scalars. What has no such form stays."""

    def __init__(self) -> None:
        self.classes: set[Any] = set()
        # A row that stands in many places is visited once. Keeping it keeps its id unique.
        self.rows: dict[int, tuple[Any, Any]] = {}

    def plain(self, value: Any, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise ValueError(f"The values are nested over {_MAX_DEPTH} deep, or contain themselves")
        if type(value) in (bool, int, float, complex, str, bytes):
            self.classes.add(type(value))
            return value
        if isinstance(value, (str, bytes)):
            self.classes.add(str)
            return str.__str__(value) if isinstance(value, str) else bytes(memoryview(value))
        if isinstance(value, Dimension):
            return value if value.value is None else self.plain(value.value, depth)
        if not isinstance(value, (list, tuple)) and _is_array_like(value):
            array = np.asarray(value)
            self.classes.add(array.dtype)
            if array.dtype != object:
                return array.tolist()
            return self.plain(array.tolist(), depth + 1)
        if isinstance(value, (Sequence, TensorShape)):
            if id(value) not in self.rows:
                items = [self.plain(item, depth + 1) for item in value]
                self.rows[id(value)] = value, tuple(items) if isinstance(value, tuple) else items
            return self.rows[id(value)][1]
        for kind, cls in _PLAIN_NUMBERS:
            if isinstance(value, kind):
                return self.plain(cls(value), depth)
        return value


def _common_dtype(classes: set[Any]) -> dtypes.DType | None:
    """The dtype that numpy's values in a list ask for. None leaves it to the values themselves."""
    found = [np.dtype(cls) for cls in classes]
    if len(found) > 1 and all(dtype.kind in "biufc" for dtype in found):
        found = [np.result_type(*found)]
    if len(found) != 1 or found[0] in (np.int64, np.float64) or found[0].kind in "OSUT":
        return None
    return dtypes._from_numpy(found[0])


def _place(path: Any) -> str:
    return " at " + "".join(f"[{index}]" for index in path) if len(path) else ""


def _show(value: Any, path: Any) -> str:
    text = repr(value) if _is_symbolic(value) else reprlib.repr(value)
    return f"{text} of type '{type(value).__name__}'{_place(path)}"


def wrong_type(dtype: str | None, value: Any, path: Any) -> Exception:
    """The error for an element that fails its dtype's filter."""
    hint = ""
    if _is_symbolic(value):
        hint = ": a tensor has no value until a session runs it, so use tf.stack or tf.identity"
    elif value is None or isinstance(value, Dimension):
        hint = ": for an unknown size, use -1 or tf.shape"
    elif isinstance(value, str) and dtype in (None, "string"):
        return ValueError(f"The string {value!a}{_place(path)} cannot be encoded as UTF-8")
    return TypeError(
        f"Expected {dtype or 'a number, bool or string'}, but got {_show(value, path)}{hint}"
    )


def no_tuple(dtype: str, value: Any, path: Any) -> Exception:
    """The error for a quantized element that fails the tuple filter."""
    return TypeError(
        f"Expected {dtype}, but got {_show(value, path)}: each quantized element is one integer "
        "in a tuple, so write [(1,), (2,)] for [1, 2], or pass a numpy array"
    )


def out_of_range(dtype: str, value: Any, path: Any) -> Exception:
    """The error for a number that would wrap around."""
    is_long = isinstance(value, int) and value.bit_length() > 128
    text = f"An integer of {value.bit_length()} bits" if is_long else repr(value)
    return PackingError(
        f"{text}{_place(path)} does not fit in {dtype}: use a wider dtype, "
        "or numpy's astype() if it should wrap around"
    )


def ragged(dtype: str | None, value: Any, path: Any) -> Exception:
    """The error for lists that do not form a box."""
    if _is_symbolic(value):
        return wrong_type(dtype, value, path)
    return PackingError(
        f"The values are ragged: {_show(value, path)} differs in length or depth from the first "
        "item at its level. Pad the lists to one length"
    )


def bytes_among_text(value: bytes) -> Exception:
    """The error for a list whose strings may be in two encodings."""
    return ValueError(
        f"The values mix str with bytes that are not ASCII, such as {reprlib.repr(value)}: "
        "pass dtype=tf.string to keep the bytes and encode the rest as UTF-8"
    )


def wrong_shape(wanted: list[int], given: list[int]) -> Exception:
    """The error for values of another shape than the one asked for."""
    return PackingError(f"Expected values of shape {tuple(wanted)}, but got {tuple(given)}")


def too_large(size: int) -> Exception:
    """The error for values that no protobuf message can hold."""
    return ValueError(
        f"A TensorProto holds less than 2 GB, but the values need {size:,} bytes: "
        "split them, or feed them through a placeholder"
    )
