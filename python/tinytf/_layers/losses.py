"""Weighted losses, which add themselves to a collection."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core.conversion import constant, convert_to_tensor
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import (
    add_to_collection,
    executing_eagerly,
    get_collection,
    name_scope,
)
from tinytf._core.tensor import Tensor
from tinytf._layers.weights import broadcast_weights, without_last_one
from tinytf._nn import activations, cross_entropy
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, either, rank_of


class Reduction:
    """How the weighted losses of the elements become one."""

    NONE = "none"
    SUM = "weighted_sum"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    MEAN = "weighted_mean"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"

    @classmethod
    def all(cls) -> tuple[str, ...]:
        """Every reduction."""
        return cls.NONE, cls.SUM, cls.MEAN, cls.SUM_OVER_BATCH_SIZE, _DEFAULT, _DEFAULT

    @classmethod
    def validate(cls, key: str) -> None:
        """Raises ValueError unless `key` is a reduction."""
        if key not in cls.all():
            raise ValueError(f"{key!r} is no reduction: use one of tf.losses.Reduction")


_DEFAULT = Reduction.SUM_BY_NONZERO_WEIGHTS
_LOSSES = GraphKeys.LOSSES


def add_loss(loss: Any, loss_collection: Name = _LOSSES) -> None:
    """Make `loss` a part of `get_total_loss`."""
    if loss_collection and not executing_eagerly():
        add_to_collection(loss_collection, loss)


def get_losses(scope: Name = None, loss_collection: str = _LOSSES) -> list[Tensor]:
    """The collected losses."""
    return get_collection(loss_collection, scope)


def get_regularization_losses(scope: Name = None) -> list[Tensor]:
    """The losses that regularizers made."""
    return get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(scope: Name = None, name: str = "total_regularization_loss") -> Tensor:
    """The sum of the regularization losses."""
    losses = get_regularization_losses(scope)
    return math_ops.add_n(losses, name) if losses else constant(0.0)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: Name = None
) -> Tensor:
    """The sum of the collected losses."""
    extra = get_regularization_losses(scope) if add_regularization_losses else []
    return math_ops.add_n(get_losses(scope) + extra, name)


def _reduce(losses: Tensor, weights: Any, reduction: str) -> Tensor:
    is_unweighted = isinstance(weights, (int, float)) and weights == 1
    if not is_unweighted:
        weights = broadcast_weights(math_ops.cast(weights, losses.dtype), losses)
        losses = math_ops.multiply(losses, weights)
    if reduction == Reduction.NONE:
        return losses
    total = math_ops.reduce_sum(losses)
    if reduction == Reduction.SUM:
        return total
    if is_unweighted or reduction == Reduction.SUM_OVER_BATCH_SIZE:
        count = array_ops.size(losses)
    elif reduction == Reduction.MEAN:
        count = math_ops.reduce_sum(weights)
    else:
        count = math_ops.count_nonzero(weights)
    return math_ops.div_no_nan(total, math_ops.cast(count, total.dtype), "value")


def compute_weighted_loss(
    losses: Any,
    weights: Any = 1.0,
    scope: Name = None,
    loss_collection: Name = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """`losses` times `weights`, a scalar or of the same rank; reduced, and then collected."""
    Reduction.validate(reduction)
    with name_scope(scope, "weighted_loss", [losses, weights]):
        losses = convert_to_tensor(losses)
        loss = math_ops.cast(_reduce(math_ops.to_float(losses), weights, reduction), losses.dtype)
        add_loss(loss, loss_collection)
        return loss


def _pair(labels: Any, predictions: Any, dtype: Any = dtypes.float32) -> tuple[Tensor, Tensor]:
    """Both as `dtype`, or if that is None as the dtype of `predictions`."""
    if labels is None or predictions is None:
        raise ValueError("A loss needs both labels and predictions")
    predictions = convert_to_tensor(predictions)
    dtype = dtype or predictions.dtype
    labels, predictions = math_ops.cast(labels, dtype), math_ops.cast(predictions, dtype)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


def _distance(
    default_scope: str, measure: Callable[..., Tensor], doc: str
) -> Callable[..., Tensor]:
    def function(
        labels: Any,
        predictions: Any,
        weights: Any = 1.0,
        scope: Name = None,
        loss_collection: Name = _LOSSES,
        reduction: str = _DEFAULT,
    ) -> Tensor:
        with name_scope(scope, default_scope, [predictions, labels, weights]) as scope:
            losses = measure(*_pair(labels, predictions)[::-1])
            return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)

    function.__name__ = function.__qualname__ = default_scope
    function.__doc__ = doc
    return function


absolute_difference = _distance(
    "absolute_difference", lambda x, y: abs(x - y), "The loss `abs(predictions - labels)`."
)
mean_squared_error = _distance(
    "mean_squared_error", math_ops.squared_difference, "The loss `(predictions - labels) ** 2`."
)


def cosine_distance(
    labels: Any,
    predictions: Any,
    axis: Any = None,
    weights: Any = 1.0,
    scope: Name = None,
    loss_collection: Name = _LOSSES,
    reduction: str = _DEFAULT,
    dim: Any = None,
) -> Tensor:
    """One minus the dot product of unit vectors along `axis`."""
    axis = either("axis", axis, "dim", dim)
    if axis is None:
        raise ValueError("cosine_distance needs an axis")
    with name_scope(scope, "cosine_distance_loss", [predictions, labels, weights]) as scope:
        losses = 1 - math_ops.reduce_sum(math_ops.multiply(*_pair(labels, predictions)), axis, True)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def hinge_loss(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: Name = None,
    loss_collection: Name = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """How far each logit falls short of a margin of 1, for labels of 0 and 1."""
    with name_scope(scope, "hinge_loss", [logits, labels, weights]) as scope:
        labels, logits = _pair(labels, logits)
        losses = activations.relu(1 - (2 * labels - 1) * logits)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def huber_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    delta: Any = 1.0,
    scope: Name = None,
    loss_collection: Name = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """Half the squared error up to an error of `delta`, and linear beyond."""
    with name_scope(scope, "huber_loss", [predictions, labels, weights]) as scope:
        labels, predictions = _pair(labels, predictions)
        error = abs(predictions - labels)
        near = math_ops.minimum(error, delta)
        losses = 0.5 * (near * near) + (error - near) * delta
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def log_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    epsilon: float = 1e-7,
    scope: Name = None,
    loss_collection: Name = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """The cross-entropy of probabilities."""
    with name_scope(scope, "log_loss", [predictions, labels, weights]) as scope:
        labels, predictions = _pair(labels, predictions)
        losses = -(labels * math_ops.log(predictions + epsilon))
        losses -= (1 - labels) * math_ops.log(1 - predictions + epsilon)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def sigmoid_cross_entropy(
    multi_class_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: Name = None,
    loss_collection: Name = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """The cross-entropy of each logit. Smoothing moves the labels toward one half."""
    with name_scope(scope, "sigmoid_cross_entropy_loss", [logits, weights]) as scope:
        labels, logits = _pair(multi_class_labels, logits, None)
        if label_smoothing > 0:
            labels = labels * (1 - label_smoothing) + 0.5 * label_smoothing
        losses = cross_entropy.sigmoid_cross_entropy_with_logits(labels, logits, "xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def softmax_cross_entropy(
    onehot_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: Name = None,
    loss_collection: Name = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """The cross-entropy along the last axis. Smoothing moves the labels toward uniform."""
    with name_scope(scope, "softmax_cross_entropy_loss", [logits, weights]) as scope:
        labels, logits = _pair(onehot_labels, logits, None)
        if label_smoothing > 0:
            classes = math_ops.cast(array_ops.shape(labels)[-1], logits.dtype)
            labels = labels * (1.0 - label_smoothing) + label_smoothing / classes
        losses = cross_entropy.softmax_cross_entropy_with_logits(labels, logits, name="xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def sparse_softmax_cross_entropy(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: Name = None,
    loss_collection: Name = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """The cross-entropy along the last axis, against class numbers."""
    if labels is None or logits is None:
        raise ValueError("A loss needs both labels and logits")
    with name_scope(scope, "sparse_softmax_cross_entropy_loss", [logits, labels, weights]) as scope:
        labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
        rank = rank_of(logits)
        labels = without_last_one(labels, None if rank is None else rank - 1)
        if not isinstance(weights, (int, float)):
            weights = without_last_one(convert_to_tensor(weights), rank_of(labels))
        losses = cross_entropy.sparse_softmax_cross_entropy_with_logits(labels, logits, "xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def mean_pairwise_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: Name = None,
    loss_collection: Name = _LOSSES,
) -> Tensor:
    """The squared error of the differences between each example's elements, summed over them."""
    with name_scope(scope, "mean_pairwise_squared_error", [predictions, labels, weights]):
        labels, predictions = _pair(labels, predictions)
        errors = array_ops.reshape(predictions - labels, [array_ops.shape(labels)[0], -1])
        weights = math_ops.to_float(weights)
        if rank_of(weights) not in (0, 1):
            raise ValueError(f"weights must be a scalar or one for each example: {weights.shape}")
        count = math_ops.to_float(array_ops.shape(errors)[1])
        squares = math_ops.reduce_variance(errors, 1) * count
        loss = math_ops.reduce_sum(2 * math_ops.div_no_nan(squares, count - 1) * weights)
        add_loss(loss, loss_collection)
        return loss
