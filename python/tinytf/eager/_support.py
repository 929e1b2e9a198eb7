"""What the native eager classes ask of Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import _native
from tinytf._client.placement import _DeviceAttributes, defaults
from tinytf._framework.signature import signature_of
from tinytf._framework.tensor_util import pack

__all__ = ["_DeviceAttributes", "call_python", "native_attr", "pack", "python_functions", "threads"]

# By the token of a `PyFunc` that is about to run.
python_functions: dict[str, Callable[[list[Any]], list[_native.Value]]] = {}


def call_python(token: str, arrays: list[Any]) -> list[_native.Value]:
    return python_functions.pop(token)(arrays)


def native_attr(op_type: str, name: str, value: Any) -> Any:
    signature = signature_of(op_type)
    assert signature is not None
    return signature.attrs[name].to_native(value)


def threads() -> int:
    return max(defaults.intra_op_parallelism_threads, 0)
