"""What stands for a tensor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tinytf.dtypes import DType


class Operand:
    """The base of tensors and variables. `_ops.operators` installs its operators."""

    __slots__ = ()
    # Makes `array + tensor` call the tensor's operator instead of looping over the array.
    __array_priority__ = 100

    if TYPE_CHECKING:

        @property
        def dtype(self) -> DType: ...

        def _unary(self) -> Any: ...
        def _binary(self, other: object) -> Any: ...

        __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = __rmod__ = _binary
        __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __pow__ = __rpow__ = _binary
        __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __getitem__ = _binary
        __matmul__ = __rmatmul__ = __lt__ = __le__ = __gt__ = __ge__ = _binary
        __neg__ = __abs__ = __invert__ = _unary
