"""Choosing and cutting out the boxes that a detector finds."""

from __future__ import annotations

import math
from typing import Any

from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._ops.arguments import Name, either


def crop_and_resize(
    image: Any,
    boxes: Any,
    box_ind: Any = None,
    crop_size: Any = None,
    method: str = "bilinear",
    extrapolation_value: float = 0,
    name: Name = None,
    box_indices: Any = None,
) -> Tensor:
    """Each [y1, x1, y2, x2] box, in fractions of its image, sampled at `crop_size`."""
    return raw_ops.CropAndResize(
        image=image,
        boxes=boxes,
        box_ind=either("box_indices", box_indices, "box_ind", box_ind),
        crop_size=crop_size,
        method=method,
        extrapolation_value=extrapolation_value,
        name=name,
    )


def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    name: Name = None,
) -> Tensor:
    """The indices of the best boxes, without those that overlap a better one too much."""
    return raw_ops.NonMaxSuppressionV3(
        boxes=boxes,
        scores=scores,
        max_output_size=max_output_size,
        iou_threshold=iou_threshold,
        score_threshold=score_threshold,
        name=name or "non_max_suppression",
    )


def non_max_suppression_padded(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_to_max_output_size: bool = False,
    name: Name = None,
    sorted_input: bool = False,
    canonicalized_coordinates: bool = False,
    tile_size: int = 512,
) -> Any:
    """`non_max_suppression` of one image, perhaps padded with zeros, and the number of boxes.

    The last three arguments only spare TensorFlow some work.
    """
    return raw_ops.NonMaxSuppressionV4(
        boxes=boxes,
        scores=scores,
        max_output_size=max_output_size,
        iou_threshold=iou_threshold,
        score_threshold=score_threshold,
        pad_to_max_output_size=pad_to_max_output_size,
        name=name or "non_max_suppression_padded",
    )[:]


def non_max_suppression_with_scores(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    soft_nms_sigma: Any = 0.0,
    name: Name = None,
) -> Any:
    """`non_max_suppression` and the scores, which overlaps lower if `soft_nms_sigma` is set."""
    return raw_ops.NonMaxSuppressionV5(
        boxes=boxes,
        scores=scores,
        max_output_size=max_output_size,
        iou_threshold=iou_threshold,
        score_threshold=score_threshold,
        soft_nms_sigma=soft_nms_sigma,
        name=name or "non_max_suppression_with_scores",
    )[:2]


def combined_non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size_per_class: Any,
    max_total_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
    name: Name = None,
) -> Any:
    """For each image, the best boxes of all classes, their scores and classes, and their number."""
    return raw_ops.CombinedNonMaxSuppression(
        boxes=boxes,
        scores=scores,
        max_output_size_per_class=max_output_size_per_class,
        max_total_size=max_total_size,
        iou_threshold=iou_threshold,
        score_threshold=score_threshold,
        pad_per_class=pad_per_class,
        clip_boxes=clip_boxes,
        name=name or "combined_non_max_suppression",
    )
