"""Layers that mix values by how well their keys match a query."""

from __future__ import annotations

import functools
import math
import operator
import string
from typing import Any

from tinytf._core.tensor import Tensor
from tinytf._keras.layers.activation import masked_softmax
from tinytf._keras.layers.core import KERNEL_AND_BIAS, EinsumDense
from tinytf._keras.layers.regularization import Dropout
from tinytf._keras.layers.reshaping import repeat_along
from tinytf._keras.layers.standard import Shape, Standard, mask_weights
from tinytf._keras.utils.dialects import by_dialect
from tinytf._ops import array_ops, math_ops


def _allowed(query: Tensor, value: Tensor, is_causal: bool, *masks: Any) -> Tensor | None:
    """Where a query may look, as [batch, queries, values]. Each mask broadcasts with that."""
    given = [math_ops.cast(mask, "bool") for mask in masks if mask is not None]
    if is_causal:
        rows, columns = (array_ops.range(array_ops.sizes_or_tensors(x)[-2]) for x in (query, value))
        given.append(rows[None, :, None] >= columns[None, None, :])
    return functools.reduce(operator.and_, given) if given else None


def _with_axis(mask: Tensor | None, axis: int) -> Tensor | None:
    return None if mask is None else array_ops.expand_dims(mask, axis)


class _Attending(Standard):
    dropout: float = 0.0
    seed: int | None = None
    supports_masking = True

    def _dropped(self, scores: Tensor, training: Any) -> Tensor:
        if not self.dropout or training is None or training is False:
            return scores
        return Dropout(self.dropout, seed=self.seed, name="dropout").call(scores, training)


class Attention(_Attending):
    """Attention by dot products or `tanh` of sums. It takes [query, value], and perhaps a key."""

    use_scale: bool = False
    score_mode: str = "dot"
    # Keras 2's older way to say `use_causal_mask`.
    causal: bool = by_dialect(False, False, False, is_own=True)
    _positional = "use_scale score_mode dropout seed"

    def build(self, input_shape: Any) -> None:
        self._require_one_of("score_mode", "dot", "concat")
        self.scale = self.add_weight(name="scale", initializer="ones") if self.use_scale else None
        if self.score_mode == "concat":
            self.concat_score_weight = self.add_weight(
                name="concat_score_weight", initializer="ones"
            )

    def _calculate_scores(self, query: Tensor, key: Tensor) -> Tensor:
        scale = 1.0 if self.scale is None else self.scale
        if self.score_mode == "dot":
            return math_ops.matmul(query, key, transpose_b=True) * scale
        sums = array_ops.expand_dims(query, -2) + array_ops.expand_dims(key, -3)
        return self.concat_score_weight * math_ops.reduce_sum(math_ops.tanh(sums * scale), -1)

    def call(
        self,
        inputs: Any,
        mask: Any = None,
        training: Any = False,
        return_attention_scores: bool = False,
        use_causal_mask: bool = False,
    ) -> Any:
        is_list = isinstance(inputs, (list, tuple)) and len(inputs) in (2, 3)
        self._require(is_list, "the list [query, value] or [query, value, key]")
        query, value = inputs[:2]
        query_mask, value_mask = (mask or [None, None])[:2]
        allowed = _allowed(query, value, use_causal_mask or self.causal, _with_axis(value_mask, -2))
        scores = masked_softmax(self._calculate_scores(query, inputs[-1]), allowed, -1, False)
        scores = self._dropped(scores, training)
        outputs = math_ops.matmul(scores, value)
        outputs = outputs if query_mask is None else outputs * mask_weights(query_mask, outputs)
        return (outputs, scores) if return_attention_scores else outputs

    def compute_mask(self, inputs: Any, mask: Any = None) -> Tensor | None:
        return mask[0] if mask else None


class AdditiveAttention(Attention):
    """Attention by a weighted sum of `tanh(query + key)`."""

    use_scale: bool = True
    _positional = "use_scale dropout"

    def build(self, input_shape: Any) -> None:
        self.scale = (
            self.add_weight(name="scale", shape=input_shape[1][-1:]) if self.use_scale else None
        )

    def _calculate_scores(self, query: Tensor, key: Tensor) -> Tensor:
        terms = math_ops.tanh(array_ops.expand_dims(query, -2) + array_ops.expand_dims(key, -3))
        return math_ops.reduce_sum(terms if self.scale is None else terms * self.scale, -1)


class _Heads(_Attending):
    use_bias: bool = True
    # Whether a query that may look nowhere gives zeros. Keras 3 does so where it needs the scores.
    zeroes_blind: bool = by_dialect(False, False, True, is_own=True)
    _initializers, _refused = KERNEL_AND_BIAS, "sliding_window use_gate softmax_robust_masking"
    _unused = "flash_attention query_shape key_shape value_shape"

    def _projection(self, name: str, shape: Shape, summed: int, made: Shape) -> EinsumDense:
        """A built dense layer from the last `summed` axes of `shape` to the sizes `made`."""
        letters = string.ascii_lowercase
        given, new = letters[: len(shape)], letters[len(shape) :][: len(made)]
        layer = EinsumDense(
            f"{given},{given[-summed:]}{new}->{given[:-summed]}{new}",
            [*[None] * (len(shape) - summed - 1), *made],
            bias_axes=new if self.use_bias else None,
            kernel_initializer=vars(self)["kernel_initializer"],
            bias_initializer=vars(self)["bias_initializer"],
            name=name,
            dtype=self.dtype_policy,
        )
        layer.build(shape)
        return layer

    def _build_projections(self, shapes: list[Shape], heads: list[Shape], made: Shape) -> None:
        """`shapes` and `heads` are those of the query, key and value."""
        named = zip(("query", "key", "value"), shapes, heads, strict=True)
        self.query_dense, self.key_dense, self.value_dense = (
            self._projection(name, shape, 1, sizes) for name, shape, sizes in named
        )
        mixed = [*shapes[0][:-1], heads[0][0], heads[2][1]]
        self.output_dense = self._projection("attention_output", mixed, 2, made)

    def _attended_axes(self, rank: int) -> list[int]:
        return list(range(1, rank - 2))

    def _attend(
        self, heads: list[Tensor], allowed: Tensor | None, is_robust: bool, training: Any
    ) -> tuple[Tensor, Tensor]:
        """The mixed values and the scores, for a query, key and value of [..., heads, depth]."""
        query, key, value = heads
        rank = len(query.shape)
        axes, own = self._attended_axes(rank), string.ascii_lowercase[:rank]
        other = "".join(it.upper() if axis in axes else it for axis, it in enumerate(own))
        shared = "".join(it for it in other[:-1] if it.islower())
        scored = shared + "".join(labels[axis] for labels in (own, other) for axis in axes)
        query *= 1 / math.sqrt(query.shape.as_list()[-1])
        scores = math_ops.einsum(f"{own},{other}->{scored}", query, key)
        while allowed is not None and len(allowed.shape) < len(scored):
            allowed = array_ops.expand_dims(allowed, -2 * len(axes) - 1)
        scores = masked_softmax(scores, allowed, list(range(-len(axes), 0)), is_robust)
        return math_ops.einsum(
            f"{scored},{other}->{own}", self._dropped(scores, training), value
        ), scores

    def _shared_out(self, x: Tensor) -> Tensor:
        """Keys or values, with a head for each of the query's."""
        return x

    def call(
        self,
        query: Tensor,
        value: Tensor,
        key: Tensor | None = None,
        attention_mask: Any = None,
        return_attention_scores: bool = False,
        training: Any = None,
        use_causal_mask: bool = False,
        query_mask: Tensor | None = None,
        value_mask: Tensor | None = None,
        key_mask: Tensor | None = None,
    ) -> Any:
        masks = _with_axis(query_mask, -1), _with_axis(value_mask, -2), _with_axis(key_mask, -2)
        allowed = _allowed(query, value, use_causal_mask, *masks, attention_mask)
        keys, values = self.key_dense(value if key is None else key), self.value_dense(value)
        heads = [self.query_dense(query), self._shared_out(keys), self._shared_out(values)]
        needs_scores = self.dropout > 0 or return_attention_scores or len(query.shape) != 3
        mixed, scores = self._attend(heads, allowed, self.zeroes_blind and needs_scores, training)
        outputs = self.output_dense(mixed)
        return (outputs, scores) if return_attention_scores else outputs


class MultiHeadAttention(_Heads):
    """Scaled dot-product attention in several heads, between dense projections."""

    num_heads: int
    key_dim: int
    value_dim: int | None = None
    output_shape: Any = None
    attention_axes: Any = None
    _positional = "num_heads key_dim value_dim dropout use_bias output_shape attention_axes"

    def _prepare(self) -> None:
        self.value_dim = self.value_dim or self.key_dim

    def build(self, query_shape: Shape, value_shape: Shape, key_shape: Shape | None = None) -> None:  # type: ignore[override]
        heads: list[Shape] = [[self.num_heads, self.key_dim]] * 2 + [
            [self.num_heads, self.value_dim]
        ]
        made = self.output_shape or query_shape[-1]
        shapes = [query_shape, key_shape or value_shape, value_shape]
        self._build_projections(shapes, heads, made if hasattr(made, "__iter__") else [made])

    def _attended_axes(self, rank: int) -> list[int]:
        if self.attention_axes is None:
            return super()._attended_axes(rank)
        return self._axes(self.attention_axes, rank - 1)


class GroupedQueryAttention(_Heads):
    """Multi-head attention in which groups of query heads share a key and value head."""

    head_dim: int
    num_query_heads: int
    num_key_value_heads: int
    _positional = "head_dim num_query_heads num_key_value_heads dropout use_bias"

    def build(self, query_shape: Shape, value_shape: Shape, key_shape: Shape | None = None) -> None:  # type: ignore[override]
        divides = self.num_query_heads % self.num_key_value_heads == 0
        self._require(divides, "num_query_heads to be a multiple of num_key_value_heads")
        counts = self.num_query_heads, self.num_key_value_heads, self.num_key_value_heads
        shapes = [query_shape, key_shape or value_shape, value_shape]
        self._build_projections(shapes, [[n, self.head_dim] for n in counts], query_shape[-1:])

    def _shared_out(self, x: Tensor) -> Tensor:
        return repeat_along(x, self.num_query_heads // self.num_key_value_heads, -2)
