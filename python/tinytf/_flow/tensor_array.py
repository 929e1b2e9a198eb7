"""An array of tensors that a loop reads and writes by index."""

from __future__ import annotations

import copy
from typing import Any

from tinytf import dtypes, errors
from tinytf._core import raw_ops
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.operation import Operation
from tinytf._core.scopes import executing_eagerly, inside_function, name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops
from tinytf.tensor_shape import TensorShape, as_shape


class TensorArray:
    """Tensors of one dtype, each written once. A write returns the array to use from then on.

    With `infer_shape`, all elements have one shape. With `clear_after_read`, each is read once.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(_EagerArray if cls is TensorArray and executing_eagerly() else cls)

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Tensor | None = None,
        flow: Tensor | None = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        self.dtype = dtypes.as_dtype(dtype).base_dtype
        self.dynamic_size = bool(dynamic_size)
        self._infer_shape = infer_shape
        # In a list, so that what a write learns reaches the arrays before and after it.
        self._element_shape = [as_shape(element_shape)]
        self._known_size: int | None = None
        if handle is not None:
            if not isinstance(handle, Tensor):
                raise TypeError(f"handle must be a tensor, not {type(handle).__name__}")
            options = (size, element_shape, dynamic_size, clear_after_read, tensor_array_name)
            if flow is None or any(option is not None for option in options):
                raise ValueError("With a handle, give its flow and none of the array's settings")
            self.handle, self.flow = handle, flow
            return
        if size is None:
            raise ValueError("A TensorArray needs a size, or a handle")
        self._create(size, clear_after_read, tensor_array_name, name)

    def _create(
        self, size: Any, clears: bool | None, tensor_array_name: str | None, name: str | None
    ) -> None:
        with name_scope(name, "TensorArray", [size]) as scope:
            size = convert_to_tensor(size, name="size", dtype_hint=dtypes.int32)
            self.handle, self.flow = raw_ops.TensorArrayV3(
                size=size,
                dtype=self.dtype,
                element_shape=self.element_shape,
                identical_element_shapes=self._infer_shape,
                dynamic_size=self.dynamic_size,
                clear_after_read=False if inside_function() else clears,
                tensor_array_name=tensor_array_name,
                name=scope,
            )
        if not self.dynamic_size:
            self._known_size = (size._partial_ints() or [None])[0]

    @property
    def element_shape(self) -> TensorShape:
        """What is known of the elements' shape."""
        return self._element_shape[0]

    def _with_flow(self, flow: Tensor) -> TensorArray:
        array = copy.copy(self)
        array.flow = flow
        return array

    def _note_element_shape(self, shape: TensorShape) -> None:
        if not shape.is_compatible_with(self.element_shape):
            raise ValueError(
                f"Inconsistent shapes: the elements have {self.element_shape}, not {shape}"
            )
        if self._infer_shape:
            self._element_shape[0] = self.element_shape.merge_with(shape)

    def _value(self, value: Any) -> Tensor:
        return convert_to_tensor(value, name="value", dtype_hint=self.dtype)

    def identity(self) -> TensorArray:
        """The array, after the current control dependencies."""
        return self._with_flow(raw_ops.Identity(input=self.flow))

    def read(self, index: Any, name: str | None = None) -> Tensor:
        """The element at `index`."""
        value = raw_ops.TensorArrayReadV3(
            handle=self.handle, index=index, flow_in=self.flow, dtype=self.dtype, name=name
        )
        value.set_shape(self.element_shape)
        return value

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        """The array with `value` at `index`."""
        with name_scope(name, "TensorArrayWrite", [self.handle]):
            value = self._value(value)
            self._note_element_shape(value.shape)
            return self._with_flow(
                raw_ops.TensorArrayWriteV3(
                    handle=self.handle, index=index, value=value, flow_in=self.flow, name=name
                )
            )

    def stack(self, name: str | None = None) -> Tensor:
        """All elements, along a new first axis."""
        with name_scope(name, "TensorArrayStack", [self.handle]):
            value = self.gather(raw_ops.Range(start=0, limit=self.size(), delta=1), name)
        value.set_shape(TensorShape([self._known_size]).concatenate(self.element_shape))
        return value

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """The elements at `indices`, along a new first axis."""
        value = raw_ops.TensorArrayGatherV3(
            handle=self.handle,
            indices=indices,
            flow_in=self.flow,
            dtype=self.dtype,
            element_shape=self.element_shape,
            name=name,
        )
        value.set_shape(TensorShape([None]).concatenate(self.element_shape))
        return value

    def concat(self, name: str | None = None) -> Tensor:
        """All elements, joined along their first axis."""
        row_shape = self.element_shape[1:]
        value, _ = raw_ops.TensorArrayConcatV3(
            handle=self.handle,
            flow_in=self.flow,
            dtype=self.dtype,
            element_shape_except0=row_shape,
            name=name,
        )
        rows = self.element_shape.as_list()[0] if self.element_shape.rank else None
        total = None if rows is None or self._known_size is None else rows * self._known_size
        value.set_shape(TensorShape([total]).concatenate(row_shape))
        return value

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        """The array with the rows of `value` as its elements."""
        with name_scope(name, "TensorArrayUnstack", [self.handle]):
            value = self._value(value)
            count = raw_ops.Shape(input=value)[0]
            return self.scatter(raw_ops.Range(start=0, limit=count, delta=1), value, name)

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        """The array with the rows of `value` at `indices`."""
        with name_scope(name, "TensorArrayScatter", [self.handle]):
            value = self._value(value)
            self._note_element_shape(value.shape[1:])
            return self._with_flow(
                raw_ops.TensorArrayScatterV3(
                    handle=self.handle, indices=indices, value=value, flow_in=self.flow, name=name
                )
            )

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        """The array whose elements are runs of `lengths` rows of `value`."""
        with name_scope(name, "TensorArraySplit", [self.handle]):
            value = self._value(value)
            lengths = convert_to_tensor(lengths, dtype_hint=dtypes.int64)
            known = set(lengths._partial_ints() or [None])
            if value.shape.rank and len(known) == 1 and None not in known:
                self._note_element_shape(TensorShape(list(known)).concatenate(value.shape[1:]))
            lengths = raw_ops.Cast(x=lengths, DstT=dtypes.int64)
            return self._with_flow(
                raw_ops.TensorArraySplitV3(
                    handle=self.handle, value=value, lengths=lengths, flow_in=self.flow, name=name
                )
            )

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements."""
        return raw_ops.TensorArraySizeV3(handle=self.handle, flow_in=self.flow, name=name)

    def close(self, name: str | None = None) -> Operation:
        """An operation that frees the array."""
        return raw_ops.TensorArrayCloseV3(handle=self.handle, name=name)


class _EagerArray(TensorArray):
    """A list, which a write changes in place. An element can be written again."""

    def _create(
        self, size: Any, clears: bool | None, tensor_array_name: str | None, name: str | None
    ) -> None:
        self._elements: list[Tensor | None] = [None] * int(size)
        self._clears, self._cleared = clears is not False, set[int]()
        self.flow = self.handle = constant(0.0)

    def _checked(self, index: Any, limit: float) -> int:
        if not 0 <= int(index) < limit:
            message = f"The index {int(index)} is outside a TensorArray of {len(self._elements)}"
            raise errors.OutOfRangeError(None, None, message)
        return int(index)

    def _at(self, index: Any) -> Tensor:
        index = self._checked(index, len(self._elements))
        if index in self._cleared:
            message = f"Could not read index {index} twice: pass clear_after_read=False"
            raise errors.InvalidArgumentError(None, None, message)
        found = self._elements[index]
        return array_ops.zeros(self.element_shape, self.dtype) if found is None else found

    def identity(self) -> TensorArray:
        return self

    def read(self, index: Any, name: str | None = None) -> Tensor:
        value = self._at(index)
        if self._clears:
            self._elements[int(index)] = None
            self._cleared.add(int(index))
        return value

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        index = self._checked(index, 2**31 if self.dynamic_size else len(self._elements))
        value = self._value(value)
        if value.dtype != self.dtype:
            message = f"The TensorArray holds {self.dtype.name}, not {value.dtype.name}"
            raise errors.InvalidArgumentError(None, None, message)
        self._note_element_shape(value.shape)
        self._elements += [None] * (index + 1 - len(self._elements))
        self._elements[index] = value
        self._cleared.discard(index)
        return self

    def stack(self, name: str | None = None) -> Tensor:
        return self.gather(range(len(self._elements)))

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        if rows := [*map(self._at, indices)]:
            return array_ops.stack(rows)
        shape = self.element_shape
        return array_ops.zeros(
            [0, *(shape.as_list() if shape.is_fully_defined() else ())], self.dtype
        )

    def concat(self, name: str | None = None) -> Tensor:
        if rows := [*map(self._at, range(len(self._elements)))]:
            return array_ops.concat(rows, 0)
        shape = self.element_shape[1:]
        return array_ops.zeros(
            [0, *(shape.as_list() if shape.is_fully_defined() else ())], self.dtype
        )

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        for index, row in zip(indices, array_ops.unstack(self._value(value)), strict=True):
            self.write(index, row)
        return self

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        for index, part in enumerate(array_ops.split(self._value(value), lengths)):
            self.write(index, part)
        return self

    def size(self, name: str | None = None) -> Tensor:
        return constant(len(self._elements))

    def close(self, name: str | None = None) -> Any:
        self._elements.clear()
