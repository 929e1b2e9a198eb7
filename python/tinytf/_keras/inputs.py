"""Where functional models start."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._keras import symbolic
from tinytf._keras.input_spec import as_shapes
from tinytf._keras.layer import Layer, unique_name
from tinytf._keras.policy import floatx
from tinytf._keras.utils import dialects
from tinytf._keras.weighted import scope_name

Sizes = Sequence[int | None] | None


def _default_name() -> str:
    if dialects.current() == 3:
        return unique_name("input_layer")
    name = unique_name("input")
    return unique_name("input") if name == "input" else name


class InputLayer(Layer):
    """The layer behind `Input`. A sparse input takes dense values."""

    def __init__(
        self,
        shape: Sizes | int = None,
        batch_size: int | None = None,
        dtype: Any = None,
        sparse: bool | None = None,
        ragged: bool | None = None,
        batch_shape: Sizes = None,
        input_tensor: Any = None,
        optional: bool = False,
        name: str | None = None,
        *,
        input_shape: Sizes = None,
        batch_input_shape: Sizes = None,
        **common: Any,
    ) -> None:
        dtype = dtype or getattr(input_tensor, "dtype", None) or floatx()
        super().__init__(name=name or _default_name(), dtype=dtypes.as_dtype(dtype), **common)
        if ragged:
            raise NotImplementedError(f"The input '{self.name}' is ragged: pad it, and mask that")
        shape = input_shape if shape is None else shape
        batch_shape = batch_input_shape if batch_shape is None else batch_shape
        if shape is not None and batch_shape is not None:
            raise ValueError("An input takes either shape or batch_shape, not both")
        if shape is not None:
            batch_shape = (batch_size, *([shape] if isinstance(shape, int) else shape))
        if batch_shape is None and input_tensor is None:
            raise ValueError("An input needs a shape, such as shape=(28, 28)")
        self.batch_shape = as_shapes(input_tensor.shape if batch_shape is None else batch_shape)
        self.sparse, self.ragged, self.optional = bool(sparse), False, optional
        self.built = True
        graph, label = symbolic.symbolic_graph(), scope_name(self.name)
        with graph.as_default(), name_scope(None), graph.control_dependencies(None):
            tensor = input_tensor
            if not symbolic.is_symbolic(tensor) or symbolic.node_of(tensor):
                tensor = raw_ops.Placeholder(dtype=dtype, shape=self.batch_shape, name=label)
        symbolic.Node(self, (), {}, tensor).record()

    def get_config(self) -> dict[str, Any]:
        config = {"name": self.name, "dtype": self.dtype, "batch_shape": tuple(self.batch_shape)}
        return config | {"sparse": self.sparse, "optional": self.optional}


def Input(
    shape: Sizes | int = None,
    batch_size: int | None = None,
    dtype: Any = None,
    sparse: bool | None = None,
    ragged: bool | None = None,
    batch_shape: Sizes = None,
    name: str | None = None,
    tensor: Any = None,
    optional: bool = False,
    **others: Any,
) -> Tensor:
    """A symbolic tensor. `shape` leaves out the batch's axis."""
    arguments = shape, batch_size, dtype, sparse, ragged, batch_shape, tensor, optional, name
    return InputLayer(*arguments, **others).output
