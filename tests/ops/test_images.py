import numpy as np
import pytest

from oracle import run_op, sample


def ints(values):
    return np.array(values, "int32")


def floats(values, dtype="float32"):
    return np.array(values, dtype)


IMAGES = sample(2, 5, 7, 3)
PIXELS = sample(1, 6, 4, 1, dtype="uint8", low=0, high=256)
ALIGNMENTS = [{}, dict(align_corners=True), dict(half_pixel_centers=True)]
RESIZES = ["ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic", "ResizeArea"]
CROPS = dict(
    image=IMAGES,
    boxes=floats([[0, 0, 1, 1], [0.9, 0.2, 0.1, 0.7], [-0.3, 0.4, 0.6, 1.4]]),
    box_ind=ints([1, 0, 1]),
    crop_size=ints([3, 4]),
)
CORNERS = sample(40, 2, low=0, high=1)
BOXES = dict(
    boxes=np.hstack([CORNERS, CORNERS + sample(40, 2, low=-0.1, high=0.8, seed=1)]),
    scores=sample(40, low=0, high=1).round(1),
    max_output_size=ints(30),
)
V3 = dict(BOXES, iou_threshold=floats(0.2), score_threshold=floats(0.3))
COMBINED = dict(
    boxes=BOXES["boxes"].reshape(2, 20, 1, 4),
    scores=sample(2, 20, 3, low=0, high=1),
    max_output_size_per_class=ints(4),
    max_total_size=ints(7),
    iou_threshold=floats(0.2),
    score_threshold=floats(0.7),
)
COLORS = np.concatenate(
    [sample(1, 9, 3, low=0, high=1), floats([[[0] * 3, [1, 1, 0], [0.5] * 3]])], 1
)

CASES = [
    *[(op, dict(images=images, size=ints(size), **alignment))
      for op in RESIZES for alignment in ALIGNMENTS[: 2 if op == "ResizeArea" else 3]
      for images, size in [(IMAGES, [12, 3]), (PIXELS, [1, 9])]],
    *[(op, dict(images=images, size=ints(size))) for op in RESIZES for images, size in [
        (sample(3, 9, 11, 21), [40, 30]), (IMAGES.astype("float16"), [5, 7]), (IMAGES[:0], [2, 2]),
        (IMAGES, [0, 2]), (IMAGES[:, :0], [2, 2]), (IMAGES[0], [2, 2]),
    ]],
    ("ResizeBilinear", dict(images=IMAGES, size=ints([2, 2]), **ALIGNMENTS[1], **ALIGNMENTS[2])),
    *[(op, dict(grads=sample(2, 9, 4, 3), original_image=IMAGES, **alignment))
      for op in ["ResizeBilinearGrad", "ResizeBicubicGrad"] for alignment in ALIGNMENTS],
    *[("ResizeNearestNeighborGrad", dict(grads=IMAGES, size=ints([2, 9]), **alignment))
      for alignment in ALIGNMENTS],
    *[("CropAndResize", CROPS | change) for change in [
        {}, dict(method="nearest", extrapolation_value=9.0), dict(crop_size=ints([1, 1])),
        dict(image=PIXELS, box_ind=ints([0, 0, 0])), dict(box_ind=ints([0, 2, 0])),
        dict(boxes=CROPS["boxes"][:0], box_ind=ints([])), dict(crop_size=ints([0, 1])),
        dict(boxes=CROPS["boxes"] + np.float32("inf")),
    ]],
    ("NonMaxSuppression", BOXES),
    ("NonMaxSuppressionV2", dict(BOXES, iou_threshold=floats(0.0))),
    ("NonMaxSuppressionV2", dict(BOXES, iou_threshold=floats(1.5))),
    ("NonMaxSuppressionV3", V3),
    ("NonMaxSuppressionV3", dict(V3, max_output_size=ints(2))),
    ("NonMaxSuppressionV3", dict(V3, max_output_size=ints(-1))),
    ("NonMaxSuppressionV3", dict(V3, scores=floats([1]))),
    *[("NonMaxSuppressionV4", dict(V3, pad_to_max_output_size=pad)) for pad in [False, True]],
    *[("NonMaxSuppressionV5", dict(V3, soft_nms_sigma=floats(sigma), pad_to_max_output_size=pad))
      for sigma, pad in [(0, True), (0.4, False), (-1, False)]],
    *[(op, dict(images=images)) for op in ["RGBToHSV", "HSVToRGB"]
      for images in [COLORS, COLORS[0, 0].astype("float64"), IMAGES, IMAGES[..., :2]]],
    *[(op, {"images": images, name: floats(amount)})
      for op, name in [("AdjustHue", "delta"), ("AdjustSaturation", "scale"),
                       ("AdjustContrastv2", "contrast_factor")]
      for images, amount in [(COLORS, 0.3), (IMAGES, 1.7), (COLORS * 255, -0.4), (COLORS[0], 1)]],
    *[("CombinedNonMaxSuppression", COMBINED | change) for change in [
        {}, dict(max_total_size=ints(30), pad_per_class=True, clip_boxes=False),
        dict(boxes=sample(2, 20, 3, 4, low=0, high=1), max_total_size=ints(20)),
        dict(boxes=sample(2, 20, 2, 4)), dict(max_total_size=ints(0)),
    ]],
]  # fmt: skip


@pytest.mark.parametrize(("op", "arguments"), CASES)
def test_op(like_tensorflow, op, arguments):
    like_tensorflow(lambda tf: run_op(tf, op, **arguments))
