"""A list of tokens that graphs search without a table, so that they need no initializer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core.conversion import constant
from tinytf._core.eager_context import EAGER
from tinytf._core.scopes import executing_eagerly
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops, ordering, string_ops


def _keys(tokens: Tensor) -> Tensor:
    """An integer for each token, by which it is searched."""
    is_text = tokens.dtype is dtypes.string
    return string_ops.to_hash_bucket_fast(tokens, 2**63 - 1) if is_text else tokens


class Vocabulary:
    """Distinct byte strings, or integers."""

    def __init__(self, tokens: Sequence[Any], dtype: dtypes.DType) -> None:
        self.tokens, self._dtype = list(tokens), dtype
        with EAGER.as_default():
            values = constant(self.tokens, dtype)
            keys: np.ndarray = np.asarray(_keys(values))
            order = np.argsort(keys)
            self._arrays = [values, constant(keys[order]), constant(order, dtypes.int64)]
        if (twice := order[1:][np.diff(keys[order]) == 0]).size:
            raise ValueError(f"The vocabulary has {self.tokens[twice[0]]!r} more than once")

    def _tensors(self) -> list[Tensor]:
        return (
            self._arrays if executing_eagerly() else [constant(np.asarray(x)) for x in self._arrays]
        )

    def find(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Whether each token is listed, and if so where."""
        if not self.tokens:
            return array_ops.zeros_like(tokens, dtypes.bool), array_ops.zeros_like(
                tokens, dtypes.int64
            )
        values, keys, order = self._tensors()
        slots = ordering.searchsorted(keys[None], array_ops.reshape(_keys(tokens), [1, -1]))
        slots = array_ops.reshape(
            math_ops.minimum(slots, len(self.tokens) - 1), array_ops.shape(tokens)
        )
        positions = array_ops.gather(order, slots)
        return math_ops.equal(array_ops.gather(values, positions), tokens), positions

    def at(self, positions: Tensor, default: Any) -> Tensor:
        """The token at each position, or `default` outside the list."""
        fallback = constant(default, self._dtype)
        values = array_ops.concat([self._tensors()[0], fallback[None]], 0)
        is_inside = (positions >= 0) & (positions < len(self.tokens))
        return array_ops.gather(values, array_ops.where_v2(is_inside, positions, len(self.tokens)))
