"""A tensor that has its value."""

from __future__ import annotations

import contextlib
import contextvars
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from tinytf import _modes, _native, _pickles, dtypes
from tinytf._core.defaults import SessionLike
from tinytf._core.tensor import Tensor
from tinytf._values.device_spec import CPU
from tinytf._values.likes import Feeds, ShapeLike, Sizes
from tinytf._values.tensor_util import pack
from tinytf.tensor_shape import as_shape

_DLPACK_CPU = (1, 0)
_WITHOUT_BUFFER = ("bfloat16", "resource", "string", "variant")
_is_hashing = contextvars.ContextVar("is_hashing", default=False)


@contextlib.contextmanager
def hashed_by_identity() -> Iterator[None]:
    """A context, or decorator, in which eager tensors can be keys whatever `==` does."""
    token = _is_hashing.set(True)
    try:
        yield
    finally:
        _is_hashing.reset(token)


class _NoHistory:
    """Stands for an eager tensor's operation, which must not keep its inputs alive."""

    type = name = "EagerTensor"
    device = CPU
    inputs = ()
    _control_flow_context = None


class HasValue:
    """Python's conversions, for anything with `numpy()`."""

    __slots__ = ()

    def numpy(self) -> Any:
        """A copy of the value: an array, or for a scalar a numpy scalar or bytes."""
        raise NotImplementedError

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("A tensor is immutable, so its array is always a copy")
        value = self.numpy()
        return np.asarray(value, object if isinstance(value, bytes) and dtype is None else dtype)

    def __dlpack__(self, **options: Any) -> Any:
        if options.get("copy") is False:
            raise BufferError("A tensor is immutable, so it is always exported as a copy")
        return self.__array__().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __int__(self) -> int:
        return int(self.__array__().item())

    def __float__(self) -> float:
        return float(self.__array__().item())

    def __complex__(self) -> complex:
        return complex(self.__array__().item())

    def __index__(self) -> int:
        return operator.index(self.numpy())


class EagerTensor(HasValue, Tensor):
    """A counted handle to a value, made from anything that `constant` takes."""

    __slots__ = ("_value",)

    op: Any = _NoHistory()
    value_index = 0

    def __init__(self, value: object, dtype: object = None) -> None:
        self._value = value if isinstance(value, _native.Value) else pack(value, dtype)
        self.dtype = dtypes._BY_NUMBER[self._value.dtype]

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            if name in ("_value", "dtype"):
                raise ValueError(
                    "This TensorHandle was consumed by an operation: use add_input to share it"
                )
            raise AttributeError(f"An eager tensor has no attribute {name!r}")

    @property
    def device(self) -> str:
        """The full name of the device that holds the value."""
        return self._value and CPU

    def numpy(self) -> Any:
        return self._value.numpy()[()] if not self._value.shape else self._value.numpy()

    def __buffer__(self, flags: int) -> memoryview:
        if self.dtype.is_quantized or self.dtype.name in _WITHOUT_BUFFER:
            raise BufferError(f"A tensor of {self.dtype.name} has no buffer: use .numpy()")
        return self._value.numpy().data

    def cpu(self) -> EagerTensor:
        """The tensor, which is there already."""
        return self

    def _consume(self) -> None:
        del self._value, self.dtype
        vars(self)["_is_consumed"] = True

    def _sizes(self) -> Sizes:
        return [*self._value.shape]

    def _content_sizes(self) -> list[int | None] | None:
        variable = self.graph._variables.get(self)
        return None if variable is None else variable._now()._sizes()

    def _partial_ints(self) -> Sizes:
        return self._value.numpy().ravel().tolist() if self.dtype.is_integer else None

    def set_shape(self, shape: ShapeLike) -> None:
        """Check that the tensor has this shape."""
        self.shape.assert_is_compatible_with(as_shape(shape))

    def eval(self, feed_dict: Feeds = None, session: SessionLike | None = None) -> Any:
        """Refused: the value is `numpy()`."""
        raise NotImplementedError("An eager tensor has its value already: use .numpy()")

    def __hash__(self) -> int:
        is_free = not _modes.tensor_equality or _is_hashing.get()
        if not is_free and self.dtype not in (dtypes.resource, dtypes.variant):
            raise TypeError("A tensor is unhashable, since == compares its elements: use .ref()")
        return id(self)

    def __len__(self) -> int:
        if not self._value.shape:
            raise TypeError("A scalar tensor has no len()")
        return self._value.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[index] for index in range(len(self)))

    def __copy__(self) -> EagerTensor:
        """A tensor never changes, and a tape knows it by its identity."""
        return self

    def __deepcopy__(self, memo: object) -> EagerTensor:
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return _pickles.restore, ("eager_tensor", self._value.numpy(), self.dtype)

    def __format__(self, specification: str) -> str:
        return format(self.numpy(), specification) if specification else str(self.numpy())

    def _text(self, show: Callable[[object], str]) -> str:
        if self.dtype in (dtypes.resource, dtypes.variant):
            return f"<{self.dtype.name}>"
        text = show(self.numpy()) if self._value.shape else str(self.numpy())
        return f"\n{text}" if "\n" in text else text

    def __str__(self) -> str:
        return f"tf.Tensor({self._text(str)}, shape={self._shape_text()}, dtype={self.dtype.name})"

    def __repr__(self) -> str:
        if "_is_consumed" in vars(self):
            return "<TensorHandle, consumed>"
        return (
            f"<tf.Tensor: shape={self._shape_text()}, dtype={self.dtype.name}, "
            f"numpy={self._text(repr)}>"
        )


_native.export_buffers(EagerTensor)


def _restore(array: np.ndarray, dtype: dtypes.DType) -> EagerTensor:
    return EagerTensor(_native.Value(array, dtype.as_datatype_enum))
