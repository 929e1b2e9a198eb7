"""Measures that accumulate over batches."""

from tinytf._names import export as _export

_NAMES = """
_layers.metrics: accuracy auc false_negatives false_negatives_at_thresholds false_positives
    false_positives_at_thresholds mean mean_absolute_error mean_iou mean_per_class_accuracy
    mean_squared_error mean_tensor percentage_below precision precision_at_thresholds recall
    recall_at_thresholds root_mean_squared_error true_negatives true_negatives_at_thresholds
    true_positives true_positives_at_thresholds
"""
_export(globals(), _NAMES)
