"""The values of tensors, as far as they are known before a run."""

from __future__ import annotations

from typing import Any

import numpy as np

from tinytf._core.composite import IndexedSlices, SparseTensor
from tinytf._core.tensor import Tensor
from tinytf._values import tensor_util
from tinytf._values.operand import Operand

# The ops that TensorFlow follows. Inference knows more, but a tensor whose value was handed out
# may no longer be fed, and programs feed the others.
_EVALUATORS: dict[str, Any] = {
    "Cast": lambda out, x: x.astype(out.dtype.as_numpy_dtype),
    "Concat": lambda out, axis, *values: np.concatenate(values, int(axis)),
    "ConcatV2": lambda out, *values: np.concatenate(values[:-1], int(values[-1])),
    "Equal": lambda out, x, y: np.equal(x, y),
    "NotEqual": lambda out, x, y: np.not_equal(x, y),
    "Range": lambda out, *bounds: np.arange(*bounds, dtype=out.dtype.as_numpy_dtype),
    "Split": lambda out, axis, x: np.split(x, len(out.op.outputs), int(axis))[out.value_index],
}


def _stack(values: list[Any]) -> np.ndarray:
    if all(value is not None for value in values):
        return np.stack(values)
    parts = np.empty(len(values), object)
    for index, value in enumerate(values):
        parts[index] = value
    return parts


def _value_of(tensor: Tensor, partial: bool) -> Any:
    op, inputs = tensor.op, tensor.op.inputs
    if tensor.graph._is_eager:
        return tensor_util._to_numpy(tensor._value)  # type: ignore[attr-defined]
    if op.type in ("Const", "Shape", "Size", "Rank"):
        value = tensor.graph._native.value(tensor._endpoint)
        if value is None:
            return tensor_util.make_ndarray(op.get_attr("value")) if op.type == "Const" else None
        return value.numpy()[()] if op.type == "Size" else tensor_util._to_numpy(value)
    if op.type in ("Identity", "StopGradient", "CheckNumericsV2"):
        return get_static_value(inputs[0], partial)
    if op.type == "Fill" and tensor.shape.is_fully_defined():
        fill = get_static_value(inputs[1], False)
        return None if fill is None else np.full(tensor.shape.as_list(), fill, fill.dtype)
    if op.type == "Unpack" and op.get_attr("axis") == 0:
        whole = get_static_value(inputs[0], partial)
        return None if whole is None else whole[tensor.value_index]
    is_stack = op.type == "Pack" and op.get_attr("axis") == 0
    if not is_stack and op.type not in _EVALUATORS:
        return None
    values = []
    for source in inputs:
        values.append(get_static_value(source, partial and is_stack))
        if values[-1] is None and not (partial and is_stack):
            return None
    return _stack(values) if is_stack else _EVALUATORS[op.type](tensor, *values)


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """The value of `tensor` as an array, or None if only a run can tell.

    With `partial`, the unknown parts of a stack are None in an array of objects. A tensor whose
    value is returned can no longer be fed. Anything that is no tensor is returned as it is.
    """
    if not isinstance(tensor, (Operand, SparseTensor, IndexedSlices)):
        return tensor
    if not isinstance(tensor, Tensor):
        return None
    if hasattr(tensor, "numpy"):
        return tensor.numpy()
    value = _value_of(tensor, partial)
    if value is not None:
        tensor.graph.prevent_feeding(tensor)
    return value
