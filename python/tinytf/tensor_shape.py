"""Static shapes: what is known of a tensor's shape before a run."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

from tinytf import _modes, protos
from tinytf._dimension import Dimension, checked_size

__all__ = [
    *("Dimension", "TensorShape", "as_dimension", "as_shape", "dimension_at_index"),
    *("dimension_value", "unknown_shape"),
]

_Sizes = tuple[int | None, ...]


def _sizes_of(dims: Any) -> _Sizes | None:
    if isinstance(dims, (list, tuple)):
        for size in dims:
            if size is not None and (type(size) is not int or size < 0):
                return tuple(map(checked_size, dims))
        return tuple(dims)
    if dims is None:
        return None
    if isinstance(dims, TensorShape):
        return dims._sizes
    if type(dims).__name__ == "TensorShapeProto":
        if dims.unknown_rank:
            return None
        return tuple(None if dim.size == -1 else checked_size(dim.size) for dim in dims.dim)
    try:
        items = iter(dims)
    except TypeError:
        return (checked_size(dims),)
    return tuple(map(checked_size, items))


class TensorShape:
    """A rank and sizes, any of which may be unknown.

    Indexing gives `Dimension` objects, or ints and None after `enable_v2_tensorshape()`.
    `as_list()` and `dims` are the same in both modes.
    """

    __slots__ = ("_sizes",)

    def __init__(self, dims: Any) -> None:
        self._sizes: _Sizes | None = _sizes_of(dims)

    def _known(self, action: str) -> _Sizes:
        if self._sizes is None:
            raise ValueError(f"Cannot {action} a shape of unknown rank: call set_shape first")
        return self._sizes

    @property
    def rank(self) -> int | None:
        """The number of axes, or None if unknown."""
        return None if self._sizes is None else len(self._sizes)

    ndims = rank

    @property
    def dims(self) -> Any:
        """A list of `Dimension` objects, or None if the rank is unknown."""
        return None if self._sizes is None else list(map(Dimension, self._sizes))

    def as_list(self) -> list[Any]:
        """The sizes as ints, with None for each unknown one."""
        return list(self._known("call as_list() on"))

    def as_proto(self) -> Any:
        """The shape as a `TensorShapeProto`."""
        proto = protos.TensorShapeProto(unknown_rank=self._sizes is None)
        for size in self._sizes or ():
            proto.dim.add(size=-1 if size is None else size)
        return proto

    def is_fully_defined(self) -> bool:
        """Whether the rank and every size are known."""
        return self._sizes is not None and None not in self._sizes

    def assert_is_fully_defined(self) -> None:
        """Raise ValueError unless the rank and every size are known."""
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined")

    def num_elements(self) -> int | None:
        """The product of the sizes, or None if any is unknown."""
        return math.prod(self.as_list()) if self.is_fully_defined() else None

    def is_compatible_with(self, other: Any) -> bool:
        """Whether one tensor could have both shapes."""
        ours, theirs = self._sizes, _sizes_of(other)
        if ours is None or theirs is None or ours == theirs:
            return True
        return len(ours) == len(theirs) and all(
            a is None or b is None or a == b for a, b in zip(ours, theirs, strict=True)
        )

    def assert_is_compatible_with(self, other: Any) -> None:
        """Raise ValueError unless one tensor could have both shapes."""
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {other} are incompatible")

    def merge_with(self, other: Any) -> TensorShape:
        """What the two say together. Raises ValueError if they disagree."""
        other = as_shape(other)
        if self._sizes is None or other._sizes is None:
            return other if self._sizes is None else self
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {other} are not compatible")
        pairs = zip(self._sizes, other._sizes, strict=True)
        return TensorShape([b if a is None else a for a, b in pairs])

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        """What the two have in common."""
        ours, theirs = self._sizes, _sizes_of(other)
        if ours is None or theirs is None or len(ours) != len(theirs):
            return TensorShape(None)
        return TensorShape([a if a == b else None for a, b in zip(ours, theirs, strict=True)])

    def is_subtype_of(self, other: Any) -> bool:
        """Whether every tensor of this shape also has the shape `other`."""
        return (
            isinstance(other, TensorShape) and self.most_specific_compatible_shape(other) == other
        )

    def most_specific_common_supertype(self, others: Iterable[Any]) -> TensorShape | None:
        """What this and all `others` have in common; None if one of them is no `TensorShape`."""
        common = self
        for other in others:
            if not isinstance(other, TensorShape):
                return None
            common = common.most_specific_compatible_shape(other)
        return common

    def concatenate(self, other: Any) -> TensorShape:
        """These axes followed by those of `other`."""
        ours, theirs = self._sizes, _sizes_of(other)
        return TensorShape(None if ours is None or theirs is None else ours + theirs)

    __add__ = __concat__ = concatenate

    def __radd__(self, other: Any) -> TensorShape:
        return as_shape(other).concatenate(self)

    def assert_same_rank(self, other: Any) -> None:
        """Raise ValueError if the ranks are known to differ."""
        other = as_shape(other)
        if other.rank is not None and self.rank not in (None, other.rank):
            raise ValueError(f"Shapes {self} and {other} must have the same rank")

    def assert_has_rank(self, rank: int | None) -> None:
        """Raise ValueError if the rank is known and is another."""
        if self._sizes is not None and len(self._sizes) != rank:
            raise ValueError(f"Shape {self} must have rank {rank}")

    def with_rank(self, rank: int | None) -> TensorShape:
        """This shape with a known rank. Raises ValueError if it has another."""
        if self._sizes is None:
            return unknown_shape(rank)
        if rank is not None:
            self.assert_has_rank(rank)
        return self

    def with_rank_at_least(self, rank: int) -> TensorShape:
        """This shape. Raises ValueError if it is known to have fewer axes."""
        if self._sizes is not None and len(self._sizes) < rank:
            raise ValueError(f"Shape {self} must have rank at least {rank}")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        """This shape. Raises ValueError if it is known to have more axes."""
        if self._sizes is not None and len(self._sizes) > rank:
            raise ValueError(f"Shape {self} must have rank at most {rank}")
        return self

    def __len__(self) -> int:
        return len(self._known("take the length of"))

    def __bool__(self) -> bool:
        return self._sizes is not None

    def __iter__(self) -> Iterator[Any]:
        sizes = self._known("iterate over")
        return iter(sizes) if _modes.v2_tensorshape else map(Dimension, sizes)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            size = None if self._sizes is None else self._sizes[key]
            return size if _modes.v2_tensorshape else Dimension(size)
        if self._sizes is not None:
            return TensorShape(self._sizes[key])
        if key.step is not None:
            raise ValueError("Cannot slice a shape of unknown rank with a step")
        start = key.start or 0
        from_the_end = key.stop is None or min(start, key.stop) < 0
        return unknown_shape(None if from_the_end else key.stop - start)

    def __eq__(self, other: object) -> bool:
        try:
            return self._sizes == _sizes_of(other)
        except TypeError:
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self._sizes)

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self.dims,)

    def __repr__(self) -> str:
        return f"TensorShape({None if self._sizes is None else list(self)})"

    def __str__(self) -> str:
        if self._sizes is None:
            return "<unknown>"
        return str(self._sizes) if _modes.v2_tensorshape else str(self._sizes).replace("None", "?")


def as_shape(shape: Any) -> TensorShape:
    """`shape` as a `TensorShape`."""
    return shape if isinstance(shape, TensorShape) else TensorShape(shape)


def as_dimension(value: Any) -> Dimension:
    """`value` as a `Dimension`."""
    return value if isinstance(value, Dimension) else Dimension(value)


def unknown_shape(rank: int | None = None, *, ndims: int | None = None) -> TensorShape:
    """A shape of which at most the rank is known."""
    rank = ndims if rank is None else rank
    return TensorShape(None if rank is None else [None] * rank)


def dimension_value(dimension: Any) -> Any:
    """The int or None in `shape[i]`, whichever mode is on."""
    return dimension.value if isinstance(dimension, Dimension) else dimension


def dimension_at_index(shape: TensorShape, index: int) -> Dimension:
    """`shape[index]` as a `Dimension`, whichever mode is on."""
    return as_dimension(shape[index])
