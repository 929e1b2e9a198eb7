"""The size of one axis."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn


def checked_size(value: Any) -> int | None:
    """`value` as a size: None if unknown, else an int that is not negative."""
    if value is None:
        return None
    if isinstance(value, Dimension):
        return value._value
    try:
        size = operator.index(value)
    except TypeError:
        raise TypeError(
            f"A dimension must be an integer or None, not {value!r} of type {type(value).__name__}"
        ) from None
    if size < 0:
        raise ValueError(f"Dimension {size} must be >= 0: use None for an unknown size")
    return size


def _operator(
    function: Callable[[int, int], Any], *, yields: bool, reflected: bool = False
) -> Callable[[Dimension, Any], Any]:
    """A method for which anything unknown makes the result unknown.

    One that `yields` lets the other operand, such as a tensor, have a try if it is no size.
    """
    compares = isinstance(function(1, 1), bool)

    def method(self: Dimension, other: Any) -> Any:
        try:
            left, right = self._value, checked_size(other)
        except (TypeError, ValueError):
            if yields:
                return NotImplemented
            raise
        if reflected:
            left, right = right, left
        result = None if left is None or right is None else function(left, right)
        return result if compares else Dimension(result)

    return method


class Dimension:
    """The size of one axis, which may be unknown. Comparing an unknown size gives None."""

    __module__ = "tinytf.tensor_shape"
    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        self._value: int | None = checked_size(value)

    @property
    def value(self) -> int | None:
        """The size, or None if unknown."""
        return self._value

    def is_compatible_with(self, other: Any) -> bool:
        """Whether the two could be the same size."""
        size = checked_size(other)
        return size is None or self._value in (None, size)

    def assert_is_compatible_with(self, other: Any) -> None:
        """Raise ValueError unless the two could be the same size."""
        if not self.is_compatible_with(other):
            raise ValueError(f"Dimensions {self} and {other} are not compatible")

    def merge_with(self, other: Any) -> Dimension:
        """What the two say together. Raises ValueError if they disagree."""
        self.assert_is_compatible_with(other)
        return Dimension(other if self._value is None else self)

    __eq__ = _operator(operator.eq, yields=True)
    __ne__ = _operator(operator.ne, yields=True)
    __lt__ = _operator(operator.lt, yields=False)
    __le__ = _operator(operator.le, yields=False)
    __gt__ = _operator(operator.gt, yields=False)
    __ge__ = _operator(operator.ge, yields=False)
    __add__ = __radd__ = _operator(operator.add, yields=True)
    __mul__ = __rmul__ = _operator(operator.mul, yields=True)
    __sub__ = _operator(operator.sub, yields=True)
    __rsub__ = _operator(operator.sub, yields=False, reflected=True)
    __floordiv__ = _operator(operator.floordiv, yields=True)
    __rfloordiv__ = _operator(operator.floordiv, yields=False, reflected=True)
    __mod__ = _operator(operator.mod, yields=False)
    __rmod__ = _operator(operator.mod, yields=False, reflected=True)

    def __truediv__(self, other: Any) -> NoReturn:
        raise TypeError("A Dimension does not support /: use //, or divide its `value`")

    __rtruediv__ = __truediv__

    def __bool__(self) -> bool:
        return bool(self._value)

    def __index__(self) -> int:
        if self._value is None:
            raise TypeError("An unknown Dimension is no integer: tf.shape gives it during a run")
        return self._value

    __int__ = __index__

    def __reduce__(self) -> tuple[Any, ...]:
        return Dimension, (self._value,)

    def __repr__(self) -> str:
        return f"Dimension({self._value})"

    def __str__(self) -> str:
        return "?" if self._value is None else str(self._value)
