"""A symbolic output of an operation."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from tinytf import _pickles
from tinytf._core import defaults
from tinytf._core.defaults import SessionLike
from tinytf._values.likes import Feeds, ShapeLike
from tinytf._values.operand import Operand
from tinytf.dtypes import DType
from tinytf.tensor_shape import TensorShape, as_shape

if TYPE_CHECKING:
    from tinytf._core.graph import Graph
    from tinytf._core.operation import Operation


class OperatorNotAllowedInGraphError(TypeError):
    """Python asked for the value of a tensor that has none until a session runs it."""


class Tensor(Operand):
    """A value that a `Session` computes: output `value_index` of `op`."""

    # Slots make a large graph cheaper for the garbage collector to walk.
    __slots__ = ("__dict__", "__weakref__", "_endpoint", "dtype", "graph", "op", "value_index")

    dtype: DType

    def __init__(self, op: Operation, value_index: int, dtype: DType) -> None:
        self.op = op
        self.graph: Graph = op.graph
        self.value_index = value_index
        self.dtype = dtype
        self._endpoint = (op._id, value_index)

    @property
    def name(self) -> str:
        """The operation's name and the output's index, such as `dense/BiasAdd:0`."""
        return f"{self.op.name}:{self.value_index}"

    @property
    def device(self) -> str:
        """The device that the operation asks for."""
        return self.op.device

    @property
    def shape(self) -> TensorShape:
        """The shape, as far as it is known before a run."""
        return TensorShape(self._sizes())

    @property
    def ndim(self) -> int | None:
        """The rank, or None if unknown."""
        return self.shape.rank

    def _sizes(self) -> list[int | None] | None:
        """The shape as plain sizes; None if the rank is unknown."""
        return self.graph._native.shape(self._endpoint)

    def _partial_ints(self) -> list[int | None] | None:
        """The elements of a short integer tensor, as far as they are known before a run."""
        return self.graph._native.partial_ints(self._endpoint)

    def _content_sizes(self) -> list[int | None] | None:
        """The sizes of what a variable's handle holds."""
        return self.graph._native.content_shape(self._endpoint)

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    def set_shape(self, shape: ShapeLike) -> None:
        """Add to what is known of the shape. Nothing checks it in a run."""
        shape = as_shape(shape)
        sizes = None if shape.rank is None else shape.as_list()
        self.graph._native.refine_shape(self._endpoint, sizes)

    def consumers(self) -> list[Operation]:
        """The operations that take this tensor."""
        return [self.graph._operation(id) for id in self.graph._native.consumers(self._endpoint)]

    def eval(self, feed_dict: Feeds = None, session: SessionLike | None = None) -> Any:
        """Compute the value in `session`, or in the default session."""
        session = defaults.session_for(self.graph, session, f"evaluate '{self.name}'")
        return session.run(self, feed_dict)

    def _refuse(self, action: str, way_out: str) -> NoReturn:
        raise OperatorNotAllowedInGraphError(
            f"Cannot {action} the symbolic tensor '{self.name}', which has no value yet: {way_out}"
        )

    def __bool__(self) -> bool:
        self._refuse("use as a Python bool", "use `is not None`, or tf.cond")

    def __index__(self) -> int:
        self._refuse("use as a Python number", "use tf.cast, or tf.get_static_value")

    __int__ = __index__

    @property
    def _op(self) -> Operation:
        """Published programs read TensorFlow's private attribute."""
        return self.op

    def __float__(self) -> float:
        return self.__index__()

    def __len__(self) -> int:
        self._refuse("take len() of", "use its `shape`, or tf.shape")

    def __iter__(self) -> Iterator[Tensor]:
        sizes = self._sizes()
        if not sizes or sizes[0] is None:
            self._refuse("iterate over", "its first size must be known; otherwise use tf.map_fn")
        return iter([self[index] for index in range(sizes[0])])

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> NoReturn:
        raise NotImplementedError(
            f"Cannot convert the symbolic tensor '{self.name}' to a numpy array: "
            "run it in a Session, or use tinytf's ops on it"
        )

    def __copy__(self) -> Tensor:
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return _pickles.restore, ("element", self.graph, self.name)

    def _shape_text(self) -> str:
        sizes = self._sizes()
        return "<unknown>" if sizes is None else str(tuple(sizes)).replace("None", "?")

    def __str__(self) -> str:
        shape = "" if self._sizes() is None else f", shape={self._shape_text()}"
        device = f", device={self.device}" if self.device else ""
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name}{device})'

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self._shape_text()} dtype={self.dtype.name}>"
