"""What the native `EagerOperation` asks of Python."""

from __future__ import annotations

import numpy as np

from tinytf import _modes, _native
from tinytf._core.eager_context import EAGER
from tinytf._core.eager_tensor import EagerTensor
from tinytf._core.signature import signature_of
from tinytf._values.device_spec import DeviceAttributes as DeviceAttributes


def call_python(token: str, arrays: list[np.ndarray]) -> list[_native.Value]:
    return EAGER._python_functions.pop(token)(arrays)


def native_attr(op_type: str, name: str, value: object) -> object:
    signature = signature_of(op_type)
    assert signature is not None
    return signature.attrs[name].to_native(value)


def value_of(handle: object, is_consumed: bool) -> _native.Value:
    if not isinstance(handle, EagerTensor):
        raise TypeError(f"An input must be a TensorHandle, not {type(handle).__name__}")
    value = handle._value
    if is_consumed:
        handle._consume()
    return value


def handles(values: list[_native.Value]) -> list[EagerTensor]:
    return [EagerTensor(value) for value in values]


def threads() -> int:
    return max(_modes.intra_op_parallelism_threads, 0)
