"""What a `Saver` does with eager execution."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from tinytf import errors
from tinytf._core import raw_ops
from tinytf._interrupts import uninterrupted
from tinytf._state.variables import Variable


class EagerSaving:
    """Writes and reads a list of variables by name, or a dict of them by key."""

    def __init__(self, var_list: Any, reshape: bool) -> None:
        if var_list is None:
            raise RuntimeError("With eager execution, a Saver needs its var_list")
        given = list(var_list.values() if isinstance(var_list, Mapping) else var_list)
        if not given:
            raise ValueError("No variables to save")
        if not all(isinstance(variable, Variable) for variable in given):
            raise TypeError(f"Only variables can be saved, not all of {given!r:.200}")
        keys = list(var_list) if isinstance(var_list, Mapping) else [v._shared_name for v in given]
        self._variables: dict[str, Variable] = {}
        for key, variable in zip(keys, given, strict=True):
            if self._variables.setdefault(key, variable) is not variable:
                raise ValueError(f"At least two variables would be saved as {key!r}: name them")
        self._reshape = reshape

    def _arguments(self, prefix: str) -> dict[str, Any]:
        return {
            "prefix": os.fsencode(prefix),
            "tensor_names": list(self._variables),
            "shape_and_slices": [""] * len(self._variables),
        }

    def save(self, prefix: str) -> None:
        values = [variable.read_value() for variable in self._variables.values()]
        raw_ops.SaveV2(**self._arguments(prefix), tensors=values)

    def restore(self, prefix: str) -> None:
        """Reads and checks every value before it changes a variable."""
        variables = list(self._variables.values())
        values = raw_ops.RestoreV2(**self._arguments(prefix), dtypes=[v.dtype for v in variables])
        if self._reshape:
            values = [
                raw_ops.Reshape(tensor=value, shape=raw_ops.Shape(input=variable))
                for variable, value in zip(variables, values, strict=True)
            ]
        for (key, variable), value in zip(self._variables.items(), values, strict=True):
            if not variable.shape.is_compatible_with(value.shape):
                message = f"{key} has shape {value.shape} in {prefix}, but {variable.shape} here"
                raise errors.InvalidArgumentError(None, None, message)
        with uninterrupted():
            for variable, value in zip(variables, values, strict=True):
                variable.assign(value)
