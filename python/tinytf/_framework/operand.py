"""Python's operators, for everything that stands for a tensor."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any


def _operator(function_name: str) -> Callable[..., Any]:
    """A method that calls a function of `_ops.operators`, which cannot be imported this early."""
    function: Any = None

    def method(self: Any, *operands: Any) -> Any:
        nonlocal function
        if function is None:
            function = getattr(importlib.import_module("tinytf._ops.operators"), function_name)
        return function(self, *operands)

    return method


class Operand:
    """The base of tensors and variables."""

    __slots__ = ()
    # Makes `array + tensor` call the tensor's operator instead of looping over the array.
    __array_priority__ = 100

    dtype: Any

    __add__, __radd__ = _operator("add"), _operator("radd")
    __sub__, __rsub__ = _operator("sub"), _operator("rsub")
    __mul__, __rmul__ = _operator("mul"), _operator("rmul")
    __truediv__, __rtruediv__ = _operator("truediv"), _operator("rtruediv")
    __floordiv__, __rfloordiv__ = _operator("floordiv"), _operator("rfloordiv")
    __mod__, __rmod__ = _operator("mod"), _operator("rmod")
    __pow__, __rpow__ = _operator("power"), _operator("rpower")
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("rmatmul")
    __and__, __rand__ = _operator("and_"), _operator("rand")
    __or__, __ror__ = _operator("or_"), _operator("ror")
    __xor__, __rxor__ = _operator("xor"), _operator("rxor")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __neg__ = _operator("negative")
    __abs__ = _operator("absolute")
    __invert__ = _operator("invert")
    __getitem__ = _operator("getitem")
