"""The ranges of pixels that Keras's published image networks were trained on."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from tinytf._keras import policy
from tinytf._keras.preprocessing.downloads import get_file
from tinytf._keras.utils.settings import data_format_of
from tinytf._ops import array_ops, math_ops

# For each mode, the divisor of a pixel, then what is subtracted, then the second divisor.
_STEPS = {
    "caffe": (1.0, [103.939, 116.779, 123.68], [1.0] * 3),
    "tf": (127.5, [1.0], [1.0]),
    "torch": (255.0, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
}
_CLASSES = "https://storage.googleapis.com/download.tensorflow.org/data/imagenet_class_index.json"


def preprocess_input(x: Any, data_format: str | None = None, mode: str = "caffe") -> Any:
    """RGB pixels from 0 to 255, in the range of `mode`. The mode caffe also turns them to BGR.

    As in Keras, an array of floats is changed in place.
    """
    if mode not in _STEPS:
        raise ValueError(f"mode must be one of {[*_STEPS]}, not {mode!r}")
    is_first = data_format_of(data_format) == "channels_first"
    if array_ops.is_tensor(x):
        x = x if x.dtype.is_floating else math_ops.cast(x, policy.floatx())
    elif (x := np.asarray(x)).dtype.kind != "f" or not x.flags.writeable:
        x = x.astype(x.dtype if x.dtype.kind == "f" else policy.floatx())
    if mode == "caffe":
        x = x[..., ::-1, :, :] if is_first else x[..., ::-1]
    scale, *by_channel = _STEPS[mode]
    mean, spread = (np.reshape(it, (-1, 1, 1) if is_first else -1).tolist() for it in by_channel)
    x /= scale
    x -= mean
    x /= spread
    return x


def to_centred_bgr(x: Any, data_format: str | None = None) -> Any:
    """RGB pixels as BGR, less ImageNet's mean."""
    return preprocess_input(x, data_format, "caffe")


def to_unit_range(x: Any, data_format: str | None = None) -> Any:
    """Pixels from -1 to 1."""
    return preprocess_input(x, data_format, "tf")


def to_standard_scores(x: Any, data_format: str | None = None) -> Any:
    """Pixels less ImageNet's mean, over its deviation."""
    return preprocess_input(x, data_format, "torch")


def unchanged(x: Any, data_format: str | None = None) -> Any:
    """`x` itself, since the network scales its pixels."""
    return x


def decode_predictions(preds: Any, top: int = 5) -> list[list[tuple[str, str, Any]]]:
    """For each row, the id, name and score of its best ImageNet classes."""
    scores = np.asarray(preds)
    if scores.shape[1:] != (1000,):
        raise ValueError(f"ImageNet's scores have the shape (rows, 1000), not {scores.shape}")
    path = get_file(
        None, _CLASSES, md5_hash="c2c37ea517e94d9795004a39431a14cb", cache_subdir="models"
    )
    names = json.loads(Path(path).read_bytes())
    return [[(*names[str(it)], row[it]) for it in row.argsort()[::-1][:top]] for row in scores]
