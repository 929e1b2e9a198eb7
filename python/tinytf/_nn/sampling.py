"""Losses over a sample of the classes, for vocabularies too large for a full softmax."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from tinytf import dtypes
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._flow.loops import while_loop
from tinytf._nn import cross_entropy
from tinytf._nn.embedding import embedding_lookup
from tinytf._ops import array_ops, math_ops, random_ops
from tinytf._ops.arguments import Name
from tinytf._ops.ordering import unique as distinct
from tinytf.tensor_shape import TensorShape


class _Candidates(NamedTuple):
    sampled_candidates: Tensor
    true_expected_count: Tensor
    sampled_expected_count: Tensor


def _draw_distinct(draw: Callable[[Any], Tensor], count: int) -> tuple[Tensor, Tensor]:
    """The first `count` distinct classes, and how many draws they took."""
    # Doubling the draws keeps the total work in proportion to those needed.
    [drawn] = while_loop(
        lambda drawn: array_ops.size(distinct(drawn)[0]) < count,
        lambda drawn: [array_ops.concat([drawn, draw(array_ops.size(drawn) + 2 * count)], 0)],
        [array_ops.zeros([0], dtypes.int64)],
        [TensorShape([None])],
        return_same_structure=True,
    )
    classes, places = distinct(drawn)
    tries = math_ops.argmax(math_ops.to_int32(math_ops.equal(places, count - 1))) + 1
    return array_ops.reshape(classes[:count], [count]), tries


def _sampler(default_name: str, doc: str, from_unit: Any, chance: Any) -> Callable[..., Any]:
    def function(
        true_classes: Any,
        num_true: int,
        num_sampled: int,
        unique: bool,
        range_max: int,
        seed: int | None = None,
        name: Name = None,
    ) -> _Candidates:
        if num_sampled < 1 or range_max < (num_sampled if unique else 1):
            raise ValueError(f"Cannot sample {num_sampled} classes from {range_max}")

        def draw(count: Any) -> Tensor:
            unit = random_ops.uniform([count], dtype=dtypes.float64, seed=seed)
            return math_ops.to_int64(from_unit(unit, range_max)) % range_max

        def expected(classes: Tensor) -> Tensor:
            each = chance(math_ops.to_double(classes), range_max)
            at_least_once = -math_ops.expm1(tries * math_ops.log1p(-each))
            return math_ops.to_float(
                array_ops.where(tries > num_sampled, at_least_once, each * tries)
            )

        with name_scope(name, default_name, [true_classes]):
            true_classes = convert_to_tensor(true_classes, dtypes.int64)
            true_classes.shape.assert_is_compatible_with([None, num_true])
            sampled, count = (
                _draw_distinct(draw, num_sampled) if unique else (draw(num_sampled), num_sampled)
            )
            tries = math_ops.to_double(count)
            return _Candidates(sampled, expected(true_classes), expected(sampled))

    function.__doc__ = f"{doc}, and how often the true and the sampled ones are expected."
    return function


uniform_candidate_sampler = _sampler(
    "UniformCandidateSampler",
    "Classes drawn evenly",
    lambda unit, size: unit * size,
    lambda classes, size: array_ops.ones_like(classes) / size,
)
log_uniform_candidate_sampler = _sampler(
    "LogUniformCandidateSampler",
    "Classes drawn by Zipf's law",
    lambda unit, size: math_ops.expm1(unit * math.log1p(size)),
    lambda classes, size: math_ops.log1p(1 / (classes + 1)) / math.log1p(size),
)


def _sampled_logits(
    weights: Any,
    biases: Any,
    labels: Tensor,
    inputs: Any,
    candidates: Any,
    remove_accidental_hits: bool,
    strategy: str,
) -> tuple[Tensor, Tensor]:
    """The targets and logits of each example's true classes, followed by the sampled ones."""
    sampled, true_count, sampled_count = map(array_ops.stop_gradient, candidates)
    sampled, inputs = math_ops.to_int64(sampled), convert_to_tensor(inputs)

    def offset(classes: Tensor, count: Tensor) -> Tensor:
        bias = math_ops.cast(embedding_lookup(biases, classes, strategy), inputs.dtype)
        return bias - math_ops.cast(math_ops.log(count), inputs.dtype)

    true_rows, rows = (
        math_ops.cast(embedding_lookup(weights, classes, strategy), inputs.dtype)
        for classes in (labels, sampled)
    )
    right = math_ops.reduce_sum(true_rows * array_ops.expand_dims(inputs, 1), 2)
    right += offset(labels, true_count)
    wrong = math_ops.matmul(inputs, rows, transpose_b=True) + offset(sampled, sampled_count)
    if remove_accidental_hits:
        hits = math_ops.reduce_any(math_ops.equal(array_ops.expand_dims(labels, 2), sampled), 1)
        wrong = array_ops.where_v2(hits, convert_to_tensor(wrong.dtype.min, wrong.dtype), wrong)
    share = array_ops.ones_like(right) / math_ops.cast(array_ops.shape(labels)[1], right.dtype)
    targets = array_ops.concat([share, array_ops.zeros_like(wrong)], 1)
    return array_ops.stop_gradient(targets), array_ops.concat([right, wrong], 1)


def _sampled_loss(
    default_name: str, doc: str, loss: Any, removes_hits: bool
) -> Callable[..., Tensor]:
    def function(
        weights: Any,
        biases: Any,
        labels: Any,
        inputs: Any,
        num_sampled: int,
        num_classes: int,
        num_true: int = 1,
        sampled_values: Any = None,
        remove_accidental_hits: bool = removes_hits,
        partition_strategy: str = "mod",
        name: Name = default_name,
        seed: int | None = None,
    ) -> Tensor:
        with name_scope(name, default_name, [weights, biases, inputs, labels]):
            labels = array_ops.reshape(math_ops.to_int64(labels), [-1, num_true])
            if sampled_values is None:
                sampled_values = log_uniform_candidate_sampler(
                    labels, num_true, num_sampled, True, num_classes, seed
                )
            options = sampled_values, remove_accidental_hits, partition_strategy
            return loss(*_sampled_logits(weights, biases, labels, inputs, *options))

    function.__doc__ = f"{doc} of each example. `weights` has a row for each class."
    return function


nce_loss = _sampled_loss(
    "nce_loss",
    "The noise-contrastive loss",
    lambda *pair: math_ops.reduce_sum(cross_entropy.sigmoid_cross_entropy_with_logits(*pair), 1),
    False,
)
sampled_softmax_loss = _sampled_loss(
    "sampled_softmax_loss",
    "The softmax loss, over the true and the sampled classes,",
    cross_entropy.softmax_cross_entropy_with_logits_v2,
    True,
)
