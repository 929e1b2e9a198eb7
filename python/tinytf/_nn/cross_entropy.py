"""Losses of logits against labels, one for each example."""

from __future__ import annotations

import math
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, either, positive_axis, rank_of
from tinytf._ops.shapes import checked_axes, with_same_sizes


def _check_given(labels: Any, logits: Any) -> None:
    if labels is None or logits is None:
        raise ValueError("Both labels and logits must be given")


def _same_shape(labels: Any, logits: Any) -> tuple[Tensor, Tensor]:
    _check_given(labels, logits)
    logits = convert_to_tensor(logits, name="logits")
    labels = convert_to_tensor(labels, name="labels", dtype_hint=logits.dtype)
    if not labels.shape.is_compatible_with(logits.shape):
        raise ValueError(
            f"logits of the shape {logits.shape} do not match labels of {labels.shape}"
        )
    return labels, logits


def _as_rows(tensor: Tensor) -> Tensor:
    if rank_of(tensor) == 2:
        return tensor
    return array_ops.reshape(tensor, [-1, array_ops.shape(tensor)[-1]])


def _classes_last(tensor: Tensor, axis: int) -> Tensor:
    rank = rank_of(tensor)
    if axis == -1:
        return tensor
    if rank is None:
        count = array_ops.rank(tensor)
        at = checked_axes(axis, count)
        order = [array_ops.range(at), array_ops.range(at + 1, count), [at]]
        return array_ops.transpose(tensor, array_ops.concat(order, 0))
    axis = positive_axis(axis, rank)
    return array_ops.transpose(tensor, [*range(axis), *range(axis + 1, rank), axis])


def _precise(logits: Tensor) -> Tensor:
    is_half = logits.dtype.base_dtype in (dtypes.float16, dtypes.bfloat16)
    return math_ops.cast(logits, dtypes.float32) if is_half else logits


def softmax_cross_entropy_with_logits_v2(
    labels: Any, logits: Any, axis: Any = None, name: Name = None, dim: Any = None
) -> Tensor:
    """The cross-entropy of `softmax(logits)` against the distributions `labels`."""
    axis = either("axis", axis, "dim", dim)
    axis = -1 if axis is None else axis
    with name_scope(name, "softmax_cross_entropy_with_logits", [logits, labels]) as scope:
        logits = convert_to_tensor(logits, name="logits")
        scores = _classes_last(_precise(logits), axis)
        labels = math_ops.cast(convert_to_tensor(labels, name="labels"), scores.dtype)
        labels = _as_rows(_classes_last(labels, axis))
        losses = raw_ops.SoftmaxCrossEntropyWithLogits(
            features=_as_rows(scores), labels=labels, name=scope
        )[0]
        if rank_of(scores) != 2:
            losses = array_ops.reshape(losses, array_ops.shape(scores)[:-1])
        return math_ops.cast(losses, logits.dtype)


def softmax_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, dim: int = -1, name: Name = None, axis: Any = None
) -> Tensor:
    """`softmax_cross_entropy_with_logits_v2`, with no gradient for `labels`."""
    _check_given(labels, logits)
    with name_scope(name, "softmax_cross_entropy_with_logits_sg", [logits, labels]) as scope:
        labels = array_ops.stop_gradient(labels, "labels_stop_gradient")
    return softmax_cross_entropy_with_logits_v2(
        labels, logits, dim if axis is None else axis, scope
    )


def sparse_softmax_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, name: Name = None
) -> Tensor:
    """The cross-entropy of `softmax(logits)` against class numbers."""
    _check_given(labels, logits)
    with name_scope(name, "SparseSoftmaxCrossEntropyWithLogits", [labels, logits]):
        labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
        rank = rank_of(logits)
        if rank == 0 or (rank and not logits.shape[:-1].is_compatible_with(labels.shape)):
            raise ValueError(
                f"labels of the shape {labels.shape} must be like logits of {logits.shape} "
                "without the last axis"
            )
        if rank != 2 and not (
            logits.shape[:-1].is_fully_defined() and labels.shape.is_fully_defined()
        ):
            sizes = array_ops.shape(labels), array_ops.shape(logits)[:-1]
            labels = with_same_sizes(labels, *sizes, "The shapes of labels and logits")
        losses = raw_ops.SparseSoftmaxCrossEntropyWithLogits(
            features=_as_rows(_precise(logits)),
            labels=labels if rank == 2 else array_ops.reshape(labels, [-1]),
            name=name,
        )[0]
        if rank != 2:
            losses = array_ops.reshape(losses, array_ops.shape(labels))
            losses.set_shape(labels.shape)
        return math_ops.cast(losses, logits.dtype)


def sigmoid_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, name: Name = None
) -> Tensor:
    """The cross-entropy of each `sigmoid(logits)` against its label, a probability."""
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        labels, logits = _same_shape(labels, logits)
        # Selecting, unlike `abs` and `relu`, gives the right gradient at zero.
        zeros = array_ops.zeros_like(logits)
        is_positive = logits >= zeros
        positive_part = array_ops.where(is_positive, logits, zeros)
        minus_size = array_ops.where(is_positive, -logits, logits)
        tail = math_ops.log1p(math_ops.exp(minus_size))
        return math_ops.add(positive_part - logits * labels, tail, scope)


def weighted_cross_entropy_with_logits(
    labels: Any = None,
    logits: Any = None,
    pos_weight: Any = None,
    name: Name = None,
    targets: Any = None,
) -> Tensor:
    """`sigmoid_cross_entropy_with_logits`, where positive labels count `pos_weight` times."""
    labels = either("labels", labels, "targets", targets)
    with name_scope(name, "logistic_loss", [logits, labels]) as scope:
        labels, logits = _same_shape(labels, logits)
        weight = 1 + (pos_weight - 1) * labels
        return math_ops.add((1 - labels) * logits, weight * math_ops.softplus(-logits), scope)


def log_poisson_loss(
    targets: Any, log_input: Any, compute_full_loss: bool = False, name: Name = None
) -> Tensor:
    """The Poisson loss of log-rates. The full loss adds Stirling's `log(targets!)`."""
    with name_scope(name, "log_poisson_loss", [log_input, targets]):
        targets, log_input = _same_shape(targets, log_input)
        loss = math_ops.exp(log_input) - log_input * targets
        if not compute_full_loss:
            return loss
        stirling = targets * math_ops.log(targets) - targets
        stirling += 0.5 * math_ops.log(2 * math.pi * targets)
        is_small = (targets >= 0) & (targets <= 1)
        return loss + array_ops.where(is_small, array_ops.zeros_like(targets), stirling)
