"""What stands for a tensor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tinytf.dtypes import DType


class Reference:
    """A tensor or variable as a key."""

    def __init__(self, operand: Operand) -> None:
        self._operand = operand

    def deref(self) -> Operand:
        """What `ref` was called on."""
        return self._operand

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and other._operand is self._operand

    def __hash__(self) -> int:
        return id(self._operand)


class Operand:
    """The base of tensors and variables. `_ops.operators` installs its operators."""

    __slots__ = ()
    # Makes `array + tensor` call the tensor's operator instead of looping over the array.
    __array_priority__ = 100

    def ref(self) -> Reference:
        """A key for sets and dicts, which compares by identity whatever `==` does."""
        return Reference(self)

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
