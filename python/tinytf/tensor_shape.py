"""Static shapes."""

from __future__ import annotations

from typing import Any


class TensorShape:
    """What is known of a tensor's shape."""

    def __init__(self, dims: Any) -> None:
        if isinstance(dims, TensorShape):
            dims = dims._sizes
        self._sizes: tuple[int | None, ...] | None = (
            None if dims is None else tuple(None if size is None else int(size) for size in dims)
        )

    @property
    def ndims(self) -> int | None:
        return None if self._sizes is None else len(self._sizes)

    rank = ndims

    def as_list(self) -> list[int | None]:
        if self._sizes is None:
            raise ValueError("as_list() is not defined on an unknown TensorShape")
        return list(self._sizes)


def as_shape(shape: Any) -> TensorShape:
    """`shape` as a `TensorShape`."""
    return shape if isinstance(shape, TensorShape) else TensorShape(shape)
