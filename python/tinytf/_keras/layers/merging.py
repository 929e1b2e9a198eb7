"""Layers that make one tensor of a list, and functions that call a new one."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from tinytf import dtypes
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.tensor import Tensor
from tinytf._keras.layers.standard import Standard, spread_mask
from tinytf._keras.utils.algebra import batch_dot
from tinytf._keras.utils.dialects import by_dialect
from tinytf._nn.normalization import l2_normalize
from tinytf._ops import array_ops, math_ops

Masks = Sequence["Tensor | None"]


class _Merge(Standard):
    # Whether a position is kept if any input keeps it. Otherwise all must.
    joins_masks: bool = by_dialect(False, False, True, is_own=True)
    supports_masking = True
    _positional = ""

    def _operands(self, inputs: Any, count: int | None = None) -> list[Tensor]:
        fits = isinstance(inputs, (list, tuple)) and inputs and count in (None, len(inputs))
        self._require(fits, f"a list of {count or 'several'} tensors")
        return [convert_to_tensor(x) for x in inputs]


class _Elementwise(_Merge):
    _combine: ClassVar[Callable[[Tensor, Tensor], Tensor]]
    _count: ClassVar[int | None] = None
    # Whether, with `joins_masks`, an input counts only where its mask keeps it.
    _skips_masked: ClassVar[bool] = False

    def _aligned(self, inputs: Any) -> list[Tensor]:
        """Inputs of lower rank get new axes after the batch."""
        operands = self._operands(inputs, self._count)
        rank = max(x.shape.rank or 0 for x in operands)
        for index, x in enumerate(operands):
            for _ in range(rank - (x.shape.rank or rank)):
                operands[index] = array_ops.expand_dims(operands[index], 1)
        return operands

    def _merge_function(self, inputs: list[Tensor]) -> Tensor:
        return functools.reduce(type(self)._combine, inputs)

    def _merge_kept(self, inputs: list[Tensor], masks: Masks) -> Tensor:
        total, seen = array_ops.zeros_like(inputs[0]), convert_to_tensor(False)
        for x, mask in zip(inputs, masks, strict=True):
            kept = convert_to_tensor(True) if mask is None else spread_mask(mask, x)
            both = array_ops.where_v2(seen, type(self)._combine(total, x), x)
            total, seen = array_ops.where_v2(kept, both, total), seen | kept
        return array_ops.where_v2(seen, total, self._unmasked(inputs))

    def _unmasked(self, inputs: list[Tensor]) -> Tensor:
        """The result where no input is kept."""
        return inputs[0]

    def call(self, inputs: Any, mask: Masks | None = None) -> Tensor:
        if mask is not None and self.joins_masks and self._skips_masked:
            return self._merge_kept(self._aligned(inputs), mask)
        return self._merge_function(self._aligned(inputs))

    def compute_mask(self, inputs: Any, mask: Masks | None = None) -> Tensor | None:
        given = [it for it in mask or () if it is not None]
        if not given or (self.joins_masks and len(given) < len(inputs)):
            return None
        return functools.reduce(operator.or_ if self.joins_masks else operator.and_, given)


class Add(_Elementwise):
    """The sum of the inputs."""

    _combine = operator.add


class Subtract(_Elementwise):
    """The first of two inputs less the second."""

    _combine, _count = operator.sub, 2


class Average(_Elementwise):
    """The mean of the inputs."""

    def _merge_function(self, inputs: list[Tensor]) -> Tensor:
        return functools.reduce(operator.add, inputs) / len(inputs)


class Multiply(_Elementwise):
    """The product of the inputs."""

    _combine, _skips_masked = operator.mul, True

    def _unmasked(self, inputs: list[Tensor]) -> Tensor:
        return array_ops.zeros_like(inputs[0])


class Maximum(_Elementwise):
    """The largest of the inputs, element by element."""

    _combine, _skips_masked = math_ops.maximum, True


class Minimum(_Elementwise):
    """The smallest of the inputs, element by element."""

    _combine, _skips_masked = math_ops.minimum, True


class Concatenate(_Merge):
    """Joins the inputs along `axis`."""

    axis: int = -1
    _positional = "axis"

    def call(self, inputs: Any) -> Tensor:
        operands = self._operands(inputs)
        if len({x.dtype for x in operands}) > 1 and any(x.dtype.is_floating for x in operands):
            operands = [math_ops.cast(x, self.compute_dtype) for x in operands]
        return array_ops.concat(operands, self.axis)

    def compute_mask(self, inputs: Any, mask: Masks | None = None) -> Tensor | None:
        if mask is None or all(it is None for it in mask):
            return None
        whole = [array_ops.ones_like(x, dtypes.bool) for x in inputs]
        kept = [
            x if it is None else x & spread_mask(it, x) for x, it in zip(whole, mask, strict=True)
        ]
        reduce = math_ops.reduce_any if self.joins_masks else math_ops.reduce_all
        return reduce(array_ops.concat(kept, self.axis), -1)


class Dot(_Merge):
    """The products of two inputs along `axes`. With `normalize`, their cosines."""

    axes: Any
    normalize: bool = False
    _positional = "axes normalize"

    def call(self, inputs: Any) -> Tensor:
        pair = self._operands(inputs, 2)
        axes = self.axes if hasattr(self.axes, "__iter__") else [self.axes] * 2
        if self.normalize:
            pair = [l2_normalize(x, axis) for x, axis in zip(pair, axes, strict=True)]
        return batch_dot(pair[0], pair[1], axes)

    def compute_mask(self, inputs: Any, mask: Masks | None = None) -> None:
        return None


def _as_function(kind: type[_Merge]) -> Callable[..., Tensor]:
    def function(inputs: Any, *args: Any, **kwargs: Any) -> Tensor:
        return kind(*args, **kwargs)(inputs)

    function.__name__ = function.__qualname__ = kind.__name__.lower()
    function.__doc__ = kind.__doc__
    return function


add, subtract, multiply = _as_function(Add), _as_function(Subtract), _as_function(Multiply)
average, maximum, minimum = _as_function(Average), _as_function(Maximum), _as_function(Minimum)
concatenate = _as_function(Concatenate)


def dot(inputs: Any, axes: Any = -1, normalize: bool = False, **kwargs: Any) -> Tensor:
    """The products of two inputs along `axes`. With `normalize`, their cosines."""
    return Dot(axes, normalize, **kwargs)(inputs)
