"""Measures that accumulate over batches in local variables.

Each function returns the value so far, and a tensor that adds a batch and gives the new value.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.graph_keys import GraphKeys
from tinytf._core.scopes import add_to_collections, executing_eagerly
from tinytf._core.tensor import Tensor
from tinytf._layers.weights import broadcast_weights, without_last_one
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, rank_of
from tinytf._ops.control_flow import Assert, with_dependencies
from tinytf._state.state_ops import assign_add
from tinytf._state.variable_scope import variable_scope
from tinytf._state.variables import Variable

Metric = tuple[Tensor, Tensor]
_COUNTS = ("true_positives", "false_negatives", "true_negatives", "false_positives")


def _accumulate(sums: dict[str, Tensor], result: Any, collections: tuple[Any, Any]) -> Metric:
    """Adds each of `sums` to a variable of its name; `result` makes the metric from those."""
    if executing_eagerly():
        raise RuntimeError("tf.metrics needs a graph: eagerly, no call would add to the last")
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
    totals = [
        Variable(lambda x=x: array_ops.zeros(x.shape, x.dtype), False, keys, name=name)
        for name, x in sums.items()
    ]
    updated = list(map(assign_add, totals, sums.values()))
    value = array_ops.identity(result(*map(convert_to_tensor, totals)), "value")
    update = array_ops.identity(result(*map(convert_to_tensor, updated)), "update_op")
    return _collected((value, update), collections)


def _collected(metric: Metric, collections: tuple[Any, Any]) -> Metric:
    for names, tensor in zip(collections, metric, strict=True):
        if names:
            add_to_collections(names, tensor)
    return metric


def _aligned(labels: Any, predictions: Any) -> tuple[Tensor, Tensor]:
    labels, predictions = convert_to_tensor(labels), convert_to_tensor(predictions)
    labels = without_last_one(labels, rank_of(predictions))
    predictions = without_last_one(predictions, rank_of(labels))
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


def _weights_for(values: Tensor, weights: Any) -> Tensor:
    if weights is None:
        return array_ops.ones_like(values, dtypes.float32)
    weights = without_last_one(math_ops.to_float(weights), rank_of(values))
    if (rank := rank_of(weights)) and rank + 1 == rank_of(values):
        weights = array_ops.expand_dims(weights, -1)
    return broadcast_weights(weights, values)


def mean(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: Name = None,
) -> Metric:
    """The weighted mean of all the values."""
    with variable_scope(name, "mean", [values, weights]):
        values = math_ops.to_float(values)
        weights = _weights_for(values, weights)
        sums = {
            "total": math_ops.reduce_sum(values * weights),
            "count": math_ops.reduce_sum(weights),
        }
        return _accumulate(sums, math_ops.div_no_nan, (metrics_collections, updates_collections))


def mean_tensor(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: Name = None,
) -> Metric:
    """The weighted mean of each element over the batches."""
    with variable_scope(name, "mean", [values, weights]):
        values = math_ops.to_float(values)
        weights = _weights_for(values, weights)
        sums = {"total_tensor": values * weights, "count_tensor": weights}
        return _accumulate(sums, math_ops.div_no_nan, (metrics_collections, updates_collections))


def percentage_below(
    values: Any,
    threshold: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: Name = None,
) -> Metric:
    """The share of the values that are less than `threshold`."""
    below, name = math_ops.less(values, threshold), name or "percentage_below_threshold"
    return mean(below, weights, metrics_collections, updates_collections, name)


def _pairwise(doc: str, compute: Callable[..., Metric]) -> Callable[..., Metric]:
    def function(
        labels: Any,
        predictions: Any,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: Name = None,
    ) -> Metric:
        metric = compute(*_aligned(labels, predictions), weights, name)
        return _collected(metric, (metrics_collections, updates_collections))

    function.__doc__ = doc
    return function


def _mean_of(
    default_name: str, doc: str, measure: Any, finish: Any = None
) -> Callable[..., Metric]:
    def compute(labels: Tensor, predictions: Tensor, weights: Any, name: Name) -> Metric:
        value, update = mean(measure(labels, predictions), weights, name=name or default_name)
        return (finish(value), finish(update)) if finish else (value, update)

    return _pairwise(doc, compute)


accuracy = _mean_of(
    "accuracy",
    "The share of the predictions that equal their labels.",
    lambda labels, guesses: math_ops.equal(math_ops.cast(guesses, labels.dtype), labels),
)
mean_absolute_error = _mean_of(
    "mean_absolute_error", "The mean of `abs(predictions - labels)`.", lambda x, y: abs(x - y)
)
mean_squared_error = _mean_of(
    "mean_squared_error", "The mean of `(predictions - labels) ** 2`.", math_ops.squared_difference
)
root_mean_squared_error = _mean_of(
    "root_mean_squared_error",
    "The square root of `mean_squared_error`.",
    math_ops.squared_difference,
    math_ops.sqrt,
)


def _counts(labels: Tensor, guesses: Tensor, weights: Tensor, names: Any, axis: Any) -> Any:
    """The total weight of each of the named outcomes."""
    truth = math_ops.cast(labels, dtypes.bool)
    sums = {}
    for name in names:
        is_guessed, is_right = name.endswith("positives"), name.startswith("true")
        matches = (guesses if is_guessed else ~guesses) & (
            truth if is_guessed == is_right else ~truth
        )
        sums[name] = math_ops.reduce_sum(math_ops.to_float(matches) * weights, axis)
    return sums


def _share(right: Tensor, wrong: Tensor) -> Tensor:
    return math_ops.div_no_nan(right, right + wrong)


def _binary(default_name: str, doc: str, names: Any, result: Any) -> Callable[..., Metric]:
    def compute(labels: Tensor, predictions: Tensor, weights: Any, name: Name) -> Metric:
        with variable_scope(name, default_name, [labels, predictions]):
            guesses = math_ops.cast(predictions, dtypes.bool)
            sums = _counts(labels, guesses, _weights_for(labels, weights), names, None)
            named = {f"{key}/count" if len(sums) > 1 else "count": x for key, x in sums.items()}
            return _accumulate(named, result, (None, None))

    return _pairwise(doc, compute)


true_positives, false_negatives, true_negatives, false_positives = (
    _binary(name, f"The total weight of the {name.replace('_', ' ')}.", [name], lambda x: x)
    for name in _COUNTS
)
precision = _binary(
    "precision", "The share of the predicted positives that are true.", _COUNTS[::3], _share
)
recall = _binary("recall", "The share of the true positives that are found.", _COUNTS[:2], _share)


def _counts_at(labels: Any, predictions: Any, weights: Any, thresholds: Any, names: Any) -> Any:
    labels, predictions = _aligned(labels, math_ops.to_float(predictions))
    inside = math_ops.reduce_all((predictions >= 0) & (predictions <= 1))
    check = Assert(inside, ["Predictions must be in [0, 1]:", predictions])
    scores = array_ops.reshape(with_dependencies([check], predictions), [1, -1])
    guesses = scores > np.array(thresholds, np.float32)[:, None]
    labels, weights = (
        array_ops.reshape(x, [1, -1]) for x in (labels, _weights_for(labels, weights))
    )
    return _counts(labels, guesses, weights, names, 1)


def _at_thresholds(default_name: str, names: Any, result: Any) -> Callable[..., Metric]:
    def function(
        labels: Any,
        predictions: Any,
        thresholds: Any,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: Name = None,
    ) -> Metric:
        with variable_scope(name, default_name, [labels, predictions]):
            sums = _counts_at(labels, predictions, weights, thresholds, names)
            return _accumulate(sums, result, (metrics_collections, updates_collections))

    what = default_name.removesuffix("_at_thresholds")
    function.__doc__ = f"`{what}` for each threshold that a positive prediction must exceed."
    return function


precision_at_thresholds = _at_thresholds("precision_at_thresholds", _COUNTS[::3], _share)
recall_at_thresholds = _at_thresholds("recall_at_thresholds", _COUNTS[:2], _share)
(
    true_positives_at_thresholds,
    false_negatives_at_thresholds,
    true_negatives_at_thresholds,
    false_positives_at_thresholds,
) = (_at_thresholds(name, [name], lambda x: x) for name in _COUNTS)


def _interpolated_pr_area(tp: Tensor, fn: Tensor, fp: Tensor) -> Tensor:
    """The area if the counts, not the precision, are linear between thresholds."""
    guessed = tp + fp
    gained = tp[:-1] - tp[1:]
    slope = math_ops.div_no_nan(gained, guessed[:-1] - guessed[1:])
    intercept = tp[1:] - slope * guessed[1:]
    ratio = array_ops.where_v2(guessed[1:] > 0, math_ops.div_no_nan(guessed[:-1], guessed[1:]), 1.0)
    areas = slope * (gained + intercept * math_ops.log(ratio))
    return math_ops.reduce_sum(math_ops.div_no_nan(areas, tp[1:] + fn[1:]))


def auc(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    num_thresholds: int = 200,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    curve: str = "ROC",
    name: Name = None,
    summation_method: str = "trapezoidal",
    thresholds: Any = None,
) -> Metric:
    """The area under the ROC or PR curve, from counts at fixed thresholds."""
    heights: dict[str, Any] = {"minoring": math_ops.minimum, "majoring": math_ops.maximum}
    heights |= dict.fromkeys(("trapezoidal", "careful_interpolation"), lambda a, b: (a + b) / 2)
    if curve not in ("ROC", "PR") or summation_method not in heights:
        raise ValueError(f"curve must be ROC or PR, and summation_method one of {list(heights)}")
    inner = np.linspace(0, 1, num_thresholds)[1:-1] if thresholds is None else sorted(thresholds)
    tiny = 1e-6

    def area(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        if (curve, summation_method) == ("PR", "careful_interpolation"):
            return _interpolated_pr_area(tp, fn, fp)
        found = (tp + tiny) / (tp + fn + tiny)
        if curve == "ROC":
            x, y = fp / (fp + tn + tiny), found
        else:
            x, y = found, (tp + tiny) / (tp + fp + tiny)
        return math_ops.reduce_sum((x[:-1] - x[1:]) * heights[summation_method](y[:-1], y[1:]))

    with variable_scope(name, "auc", [labels, predictions]):
        sums = _counts_at(labels, predictions, weights, [-1e-7, *inner, 1 + 1e-7], _COUNTS)
        return _accumulate(sums, area, (metrics_collections, updates_collections))


def mean_iou(
    labels: Any,
    predictions: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: Name = None,
) -> Metric:
    """Intersection over union, averaged over the classes seen. Updates give the confusion."""
    with variable_scope(name, "mean_iou", [labels, predictions]):
        counts = math_ops.confusion_matrix(
            labels, predictions, num_classes, dtypes.float64, weights=weights
        )
        counts.set_shape([num_classes] * 2)
        total, update = _accumulate({"total_confusion_matrix": counts}, lambda x: x, (None, None))
        total = math_ops.to_float(total)
        shared = math_ops.reduce_sum(total * array_ops.eye(num_classes), 0)
        union = math_ops.reduce_sum(total, 0) + math_ops.reduce_sum(total, 1) - shared
        seen = math_ops.count_nonzero(union, dtype=dtypes.float32)
        value = math_ops.div_no_nan(math_ops.reduce_sum(math_ops.div_no_nan(shared, union)), seen)
        return _collected((value, update), (metrics_collections, updates_collections))


def mean_per_class_accuracy(
    labels: Any,
    predictions: Any,
    num_classes: int,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: Name = None,
) -> Metric:
    """The mean of the classes' accuracies. Updates give each class's."""
    with variable_scope(name, "mean_accuracy", [labels, predictions]):
        labels, predictions = (
            array_ops.reshape(math_ops.to_int64(side), [-1]) for side in (labels, predictions)
        )
        if weights is not None and rank_of(weights := math_ops.to_float(weights)):
            weights = array_ops.reshape(weights, [-1])
        weights = _weights_for(labels, weights)
        right = weights * math_ops.to_float(math_ops.equal(labels, predictions))
        sums = {
            key: math_ops.unsorted_segment_sum(values, labels, num_classes)
            for key, values in (("count", right), ("total", weights))
        }
        each, update = _accumulate(sums, math_ops.div_no_nan, (None, None))
        metric = math_ops.reduce_mean(each), update
        return _collected(metric, (metrics_collections, updates_collections))
