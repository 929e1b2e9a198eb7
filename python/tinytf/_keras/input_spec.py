"""The shapes that layers are given, and those that they accept."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tinytf import dtypes, nest
from tinytf._core.tensor import Tensor
from tinytf.tensor_shape import TensorShape


class Shape(tuple[int | None, ...]):
    """A tuple, as in Keras 3, with the methods of the `TensorShape` that Keras 2 gave."""

    __slots__ = ()

    @property
    def rank(self) -> int:
        return len(self)

    ndims = rank

    def as_list(self) -> list[int | None]:
        return list(self)

    def concatenate(self, other: Sequence[int | None]) -> Shape:
        return self + other

    def __add__(self, other: Any) -> Shape:
        return Shape((*self, *other))

    def __radd__(self, other: Sequence[int | None]) -> Shape:
        return Shape((*other, *self))

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return Shape(item) if isinstance(index, slice) else item


def is_shape(value: object) -> bool:
    """Whether `value` is one shape, and no structure of them."""
    if isinstance(value, (list, tuple)):
        return all(size is None or hasattr(size, "__index__") for size in value)
    return isinstance(value, TensorShape)


def as_shapes(shapes: Any) -> Any:
    """A shape or a structure of them, with each as a `Shape`."""
    if is_shape(shapes):
        shape = TensorShape(shapes)
        return shape if shape.rank is None else Shape(shape.as_list())
    if isinstance(shapes, Mapping):
        return {key: as_shapes(shape) for key, shape in shapes.items()}
    return None if shapes is None else [as_shapes(shape) for shape in shapes]


def shapes_of(values: Any) -> Any:
    """The shape of a tensor, or those of a structure of tensors."""
    if isinstance(values, Mapping):
        return {key: shapes_of(value) for key, value in values.items()}
    if isinstance(values, (list, tuple)):
        return [shapes_of(value) for value in values]
    return as_shapes(getattr(values, "shape", None))


class InputSpec:
    """What a layer demands of one input. `axes` maps axes to their sizes."""

    def __init__(
        self,
        dtype: Any = None,
        shape: Sequence[int | None] | None = None,
        ndim: int | None = None,
        max_ndim: int | None = None,
        min_ndim: int | None = None,
        axes: Mapping[int, int | None] | None = None,
        allow_last_axis_squeeze: bool = False,
        name: str | None = None,
        optional: bool = False,
    ) -> None:
        self.dtype = None if dtype is None else dtypes.as_dtype(dtype).name
        self.shape = None if shape is None else as_shapes(shape)
        self.ndim = ndim if self.shape is None else len(self.shape)
        self.max_ndim, self.min_ndim, self.axes = max_ndim, min_ndim, dict(axes or {})
        self.allow_last_axis_squeeze, self.name = allow_last_axis_squeeze, name
        self.optional = optional

    def _unmet(self, tensor: Tensor) -> str | None:
        """The demand that `tensor` fails."""
        if self.dtype not in (None, tensor.dtype.base_dtype.name):
            return f"the dtype {self.dtype}"
        if tensor.shape.rank is None:
            return None
        sizes = tensor.shape.as_list()
        if self.ndim not in (None, len(sizes)) and not self.allow_last_axis_squeeze:
            return f"{self.ndim} axes"
        if len(sizes) < (self.min_ndim or 0):
            return f"at least {self.min_ndim} axes"
        if self.max_ndim is not None and len(sizes) > self.max_ndim:
            return f"at most {self.max_ndim} axes"
        for axis, size in [*self.axes.items(), *enumerate((self.shape or ())[: len(sizes)])]:
            if size is not None and sizes[int(axis)] not in (None, size):
                return f"the size {size} on axis {axis}"
        return None


def check_inputs(specs: Any, inputs: Any, layer_name: str) -> None:
    """Raise ValueError unless each input meets its spec."""
    for index, (spec, tensor) in enumerate(
        zip(nest.flatten(specs), nest.flatten(inputs), strict=False)
    ):
        if spec is not None and isinstance(tensor, Tensor) and (demand := spec._unmet(tensor)):
            raise ValueError(
                f"Input {index} of the layer '{layer_name}' is incompatible with it: it must have "
                f"{demand}, but is {tensor.dtype.name} of shape {shapes_of(tensor)}"
            )
