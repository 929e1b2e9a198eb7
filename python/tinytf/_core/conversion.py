"""Turning Python values, variables and lists of tensors into tensors."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any

from tinytf import _native, dtypes
from tinytf._core.scopes import current_context
from tinytf._core.tensor import Tensor
from tinytf._values.likes import DTypeLike
from tinytf._values.tensor_util import pack, pack_constant

Converter = Callable[..., Any]

_converters: list[tuple[int, type | tuple[type, ...], Converter]] = []
_converters_by_type: dict[type, list[Converter]] = {}


def register_tensor_conversion_function(
    base_type: type | tuple[type, ...], conversion_func: Converter, priority: int = 100
) -> None:
    """Convert instances of `base_type` by `conversion_func(value, dtype=, name=, as_ref=)`.

    Lower priorities are tried first, and a function may return `NotImplemented`.
    """
    kinds = base_type if isinstance(base_type, tuple) else (base_type,)
    if not all(isinstance(kind, type) for kind in kinds) or not callable(conversion_func):
        raise TypeError("base_type must be a type or tuple of types, and conversion_func callable")
    _converters.append((priority, base_type, conversion_func))
    _converters.sort(key=lambda entry: entry[0])
    _converters_by_type.clear()


def constant_of(value: _native.Value | _native.Padded, name: str | None) -> Tensor:
    """A `Const` operation's output."""
    return current_context()._constant(value, name)


def _without_copying(
    value: Tensor, dtype: DTypeLike | None, shape: Any, verify_shape: bool
) -> Tensor | None:
    """An eager tensor changed by operations, which a tape sees; None if only packing can."""
    graph, wanted = value.graph, value.dtype if dtype is None else dtypes.as_dtype(dtype)
    if wanted is not value.dtype:
        if not (wanted.is_floating and value.dtype.is_floating):
            return None
        attrs = {"SrcT": value.dtype.as_datatype_enum, "DstT": wanted.as_datatype_enum}
        value = graph._add_operation("Cast", [value], attrs, "Cast").outputs[0]
    if shape is None or value.shape == shape:
        return value
    count = value.shape.num_elements()
    if verify_shape or count not in (1, math.prod(shape)):
        return None
    op_type = "Reshape" if count == math.prod(shape) else "BroadcastTo"
    inputs = [value, constant(list(shape), dtypes.int32)]
    return graph._add_operation(op_type, inputs, {"T": wanted.as_datatype_enum}, op_type).outputs[0]


def constant(
    value: object,
    dtype: DTypeLike | None = None,
    shape: Any = None,
    name: str | None = "Const",
    verify_shape: bool = False,
) -> Tensor:
    """A constant tensor. With `shape`, the last value repeats to fill it."""
    if isinstance(value, Tensor) and value.graph is current_context() and value.graph._is_eager:
        tensor = _without_copying(value, dtype, shape, verify_shape)
        if tensor is not None:
            return tensor
    return constant_of(pack_constant(value, dtype, shape, verify_shape), name)


def _convert(value: object, dtype: dtypes.DType | None, name: str | None, as_ref: bool) -> Tensor:
    kind = type(value)
    converters = _converters_by_type.get(kind)
    if converters is None:
        converters = [function for _, base, function in _converters if issubclass(kind, base)]
        _converters_by_type[kind] = converters
    for converter in converters:
        tensor = converter(value, dtype=dtype, name=name, as_ref=as_ref)
        if tensor is not NotImplemented:
            return tensor
    if hasattr(kind, "__tf_tensor__"):
        return value.__tf_tensor__(dtype, name)  # type: ignore[attr-defined]
    return constant_of(pack(value, dtype), name)


def is_convertible(value: object) -> bool:
    """Whether `value` is of a kind that can become a tensor."""
    kinds = (numbers.Number, Sequence, *(base for _, base, _ in _converters))
    protocols = ("__array__", "__array_interface__", "__tf_tensor__", "__index__", "__float__")
    return isinstance(value, kinds) or any(hasattr(type(value), name) for name in protocols)


def convert_to_tensor(
    value: object,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    preferred_dtype: DTypeLike | None = None,
    dtype_hint: DTypeLike | None = None,
    *,
    as_ref: bool = False,
) -> Tensor:
    """`value` as a tensor of `dtype`; or else, if the value allows, of `dtype_hint`."""
    if dtype is not None:
        dtype = dtypes.as_dtype(dtype).base_dtype
    if not isinstance(value, Tensor):
        hint = preferred_dtype if dtype_hint is None else dtype_hint
        if dtype is None and hint is not None:
            try:
                return _convert(value, dtypes.as_dtype(hint).base_dtype, name, as_ref)
            except (TypeError, ValueError):
                pass
        value = _convert(value, dtype, name, as_ref)
    if dtype is not None and value.dtype.base_dtype not in (dtype, dtypes._unknown):
        raise ValueError(
            f"Tensor conversion requested dtype {dtype.name} for {value!r}: use tf.cast"
        )
    return value
