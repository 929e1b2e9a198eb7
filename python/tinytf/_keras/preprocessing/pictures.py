"""Between image files, Pillow's images and arrays."""

from __future__ import annotations

import importlib
import os
from typing import Any

import numpy as np

from tinytf._keras import policy
from tinytf._keras.ops.networks import resize
from tinytf._keras.utils.settings import data_format_of

# The first is what other modes are converted to.
_MODES = {"grayscale": ("L", "I;16", "I"), "rgb": ("RGB",), "rgba": ("RGBA",)}
_INTERPOLATIONS = ("nearest", "bilinear", "bicubic", "hamming", "box", "lanczos")


def _pillow() -> Any:
    try:
        return importlib.import_module("PIL.Image")
    except ImportError:
        raise ImportError("Keras's image utilities need Pillow: pip install pillow") from None


def _middle_box(size: tuple[int, int], width: int, height: int) -> tuple[int, int, int, int]:
    across, down = min(size[0], size[1] * width // height), min(size[1], size[0] * height // width)
    left, top = (size[0] - across) // 2, (size[1] - down) // 2
    return left, top, left + across, top + down


def load_img(
    path: Any,
    color_mode: str = "rgb",
    target_size: Any = None,
    interpolation: str = "nearest",
    keep_aspect_ratio: bool = False,
    *,
    grayscale: bool = False,
) -> Any:
    """A file as Pillow's image, perhaps resized to (height, width)."""
    if color_mode not in _MODES:
        raise ValueError(f"color_mode must be one of {[*_MODES]}, not {color_mode!r}")
    if interpolation not in _INTERPOLATIONS:
        raise ValueError(f"interpolation must be one of {_INTERPOLATIONS}, not {interpolation!r}")
    image, modes = _pillow().open(path), _MODES["grayscale" if grayscale else color_mode]
    image.load()
    if image.mode not in modes:
        image = image.convert(modes[0])
    if target_size is None or image.size == (size := (target_size[1], target_size[0])):
        return image
    box = _middle_box(image.size, *size) if keep_aspect_ratio else None
    return image.resize(size, _pillow().Resampling[interpolation.upper()], box)


def img_to_array(img: Any, data_format: str | None = None, dtype: Any = None) -> Any:
    """An image as an array with an axis of channels, by default of `floatx`."""
    array = np.array(img, dtype or policy.floatx())
    if array.ndim not in (2, 3):
        raise ValueError(f"An image has 2 or 3 axes, but this has the shape {array.shape}")
    array = np.atleast_3d(array)
    return array.transpose(2, 0, 1) if data_format_of(data_format) == "channels_first" else array


def array_to_img(
    x: Any, data_format: str | None = None, scale: bool = True, dtype: Any = None
) -> Any:
    """An array as Pillow's image. With `scale`, its values are spread from 0 to 255."""
    array = np.asarray(x, dtype or policy.floatx())
    if array.ndim == 3 and data_format_of(data_format) == "channels_first":
        array = array.transpose(1, 2, 0)
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4):
        raise ValueError(f"An image has 3 axes and 1, 3 or 4 channels, not the shape {np.shape(x)}")
    if scale:
        array = array - array.min()
        array = array / (array.max() or 1) * 255
    if array.shape[2] == 1:
        return _pillow().fromarray(array[..., 0].astype("int32" if array.max() > 255 else "uint8"))
    return _pillow().fromarray(array.astype("uint8"))


def save_img(
    path: Any,
    x: Any,
    data_format: str | None = None,
    file_format: str | None = None,
    scale: bool = True,
    **kwargs: Any,
) -> None:
    """Write an array as an image file. Other arguments go to Pillow."""
    image = array_to_img(x, data_format, scale)
    suffix = os.path.splitext(path)[1][1:] if isinstance(path, (str, os.PathLike)) else ""
    if (file_format or suffix).lower() in ("jpg", "jpeg"):
        image, file_format = image.convert("RGB") if image.mode == "RGBA" else image, "jpeg"
    image.save(path, file_format, **kwargs)


def smart_resize(
    x: Any, size: Any, interpolation: str = "bilinear", data_format: str = "channels_last"
) -> Any:
    """The largest middle part with the ratio of `size`, resized to it."""
    images = resize(x, size, interpolation, crop_to_aspect_ratio=True, data_format=data_format)
    return np.asarray(images) if isinstance(x, np.ndarray) else images
