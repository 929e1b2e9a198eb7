"""A variable that is read and written at once."""

from __future__ import annotations

import contextlib
from typing import Any

from tinytf import _pickles, dtypes
from tinytf._core import raw_ops, tracking
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.eager_tensor import HasValue
from tinytf._core.tensor import Tensor
from tinytf._state.variables import (
    ResourceVariable,
    Variable,
    VariableAggregation,
    VariableSynchronization,
)
from tinytf.tensor_shape import TensorShape


class EagerVariable(HasValue, ResourceVariable):
    """What `Variable` makes with eager execution. It lives as long as it is referred to."""

    @property
    def _handle(self) -> Tensor:
        if tracking.waiting:
            tracking.poll_restores()
        return self._resource

    @_handle.setter
    def _handle(self, handle: Tensor) -> None:
        self._resource = handle

    def _create(
        self, initial: Any, shape: TensorShape | None, validate_shape: bool, scope: str
    ) -> None:
        self._shape = initial.shape if shape is None else shape
        self._shape.assert_is_compatible_with(initial.shape)
        self._name, self._dtype = scope[:-1], initial.dtype
        self._handle = raw_ops.VarHandleOp(
            shape=self._shape, dtype=self._dtype, shared_name=self._name
        )
        raw_ops.AssignVariableOp(resource=self._handle, value=initial)
        self._initial_value = self._initializer = None  # type: ignore[assignment]

    @classmethod
    def over(
        cls, handle: Tensor, name: str, dtype: dtypes.DType, shape: TensorShape, trainable: bool
    ) -> EagerVariable:
        """The variable that a handle refers to."""
        self = object.__new__(cls)
        self._handle, self._name, self._dtype, self._shape = handle, name, dtype, shape
        self.trainable, self.constraint = trainable, None
        self.synchronization, self.aggregation = VariableSynchronization(0), VariableAggregation(0)
        self._initial_value = self._initializer = None  # type: ignore[assignment]
        handle.graph._variables[handle] = self
        return self

    def __bool__(self) -> bool:
        """In a function that is being traced, this has no value yet."""
        return bool(self.value())

    def __index__(self) -> int:
        return self.value().__index__()

    def __int__(self) -> int:
        return int(self.value())

    def __float__(self) -> float:
        return float(self.value())

    def _join_collections(self, collections: Any) -> None:
        """A collection would keep every variable alive."""

    @property
    def name(self) -> str:
        return f"{self._name}:0"

    @property
    def _shared_name(self) -> str:
        return self._name

    @property
    def dtype(self) -> dtypes.DType:
        return self._dtype

    @property
    def shape(self) -> TensorShape:
        return self._shape

    def _after_update(self) -> Any:
        """Operations go to the current context, so a graph captures the variable or refuses it."""
        return contextlib.nullcontext()

    def value(self) -> Any:
        return raw_ops.ReadVariableOp(resource=self._handle, dtype=self._dtype)

    def _now(self) -> Any:
        with self.graph.as_default():
            return self.value()

    def initialized_value(self) -> Any:
        return self.value()

    def numpy(self) -> Any:
        return self._now().numpy()

    def _updated_by(self, update: Any) -> EagerVariable:
        return self

    def _update(
        self, kind: str, value: Any, use_locking: bool, name: str | None, read_value: bool
    ) -> Any:
        value = convert_to_tensor(value, self._dtype)
        self._shape.assert_is_compatible_with(value.shape)
        return super()._update(kind, value, use_locking, name, read_value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickles.restore, (
            "eager_variable",
            self._now(),
            self.trainable,
            self._name,
            self._shape,
        )

    def __repr__(self) -> str:
        return (
            f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}, "
            f"numpy={self._now()._text(repr)}>"
        )


Variable._eager_kind = EagerVariable


def _restore(value: Any, trainable: bool, name: str, shape: TensorShape) -> EagerVariable:
    with value.graph.as_default():
        return EagerVariable(value, trainable, name=name, shape=shape)
