"""Resizing images. Version 2 takes pixels for squares, and version 1 for points."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._image.geometry import image_tensor, pad_to_bounding_box
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, rank_of, thin

resize_area = thin("ResizeArea", "images size", "Resizes by averaging areas.", align_corners=False)


class ResizeMethod:
    """The ways in which `resize` interpolates."""

    BILINEAR = 0
    NEAREST_NEIGHBOR = 1
    BICUBIC = 2
    AREA = 3


def _resizer(op_type: str, doc: str) -> Callable[..., Tensor]:
    def function(
        images: Any,
        size: Any,
        align_corners: bool = False,
        name: Name = None,
        half_pixel_centers: bool = False,
    ) -> Tensor:
        return getattr(raw_ops, op_type)(
            images=images,
            size=size,
            align_corners=align_corners,
            half_pixel_centers=half_pixel_centers,
            name=name,
        )

    function.__doc__ = doc
    return function


resize_bilinear = _resizer("ResizeBilinear", "Resizes by linear interpolation.")
resize_bicubic = _resizer("ResizeBicubic", "Resizes by cubic interpolation.")
resize_nearest_neighbor = _resizer("ResizeNearestNeighbor", "Resizes by copying pixels.")
_RESIZERS: dict[Any, Any] = {"bilinear": resize_bilinear, "nearest": resize_nearest_neighbor}
_RESIZERS |= {"bicubic": resize_bicubic, "area": resize_area}
_RESIZERS |= dict(enumerate(_RESIZERS.values()))


_KERNELS = {"bilinear": "triangle", "bicubic": "keyscubic"}
_KERNELS |= {name: name for name in ("lanczos3", "lanczos5", "gaussian", "mitchellcubic")}


class ResizeMethodV2:
    """The ways in which `resize` interpolates."""

    BILINEAR = "bilinear"
    NEAREST_NEIGHBOR = "nearest"
    BICUBIC = "bicubic"
    AREA = "area"
    LANCZOS3 = "lanczos3"
    LANCZOS5 = "lanczos5"
    GAUSSIAN = "gaussian"
    MITCHELLCUBIC = "mitchellcubic"


def _sides(images: Tensor) -> Tensor:
    return math_ops.to_float(array_ops.sizes_or_tensors(images)[-3:-1])


def _images_and_size(images: Any, size: Any, keeps_ratio: bool) -> tuple[Tensor, Tensor]:
    images = convert_to_tensor(images, name="images")
    if rank_of(images) not in (3, 4):
        raise ValueError(f"images must be known to have 3 or 4 axes, not {images.shape}")
    try:
        size = convert_to_tensor(size, dtypes.int32, "size")
    except TypeError as error:
        raise ValueError(f"size must be two int32 values, not {size!r}") from error
    size.shape.assert_is_compatible_with([2])
    if keeps_ratio:
        factor = math_ops.reduce_min(math_ops.to_float(size) / _sides(images))
        size = math_ops.to_int32(math_ops.round(factor * _sides(images)))
    return images, size


def _as_batch(resize_batch: Callable[[Tensor], Tensor], images: Tensor) -> Tensor:
    if rank_of(images) == 4:
        return resize_batch(images)
    return array_ops.squeeze(resize_batch(array_ops.expand_dims(images, 0)), [0])


def resize(
    images: Any,
    size: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: Name = None,
) -> Tensor:
    """An image or batch at the size [height, width], or as large as fits in it.

    An image that is known to have that size is returned as it is, in its own dtype.
    """
    if method not in _RESIZERS:
        raise ValueError(f"{method!r} is no resize method: use one of tf.image.ResizeMethod")
    with name_scope(name, "resize", [images, size]):
        images, size = _images_and_size(images, size, preserve_aspect_ratio)
        wanted = size._partial_ints() or [None, None]
        if None not in wanted and wanted == images.shape.as_list()[-3:-1]:
            return images
        return _as_batch(lambda batch: _RESIZERS[method](batch, size, align_corners), images)


def resize_v2(
    images: Any,
    size: Any,
    method: str = "bilinear",
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: Name = None,
) -> Tensor:
    """An image or batch at the size [height, width]. It is float32, unless `method` is nearest."""
    if method not in (*_KERNELS, "nearest", "area"):
        raise ValueError(f"{method!r} is no resize method: use one of tf.image.ResizeMethod")

    def resize_batch(batch: Tensor) -> Tensor:
        if method == "area":
            return resize_area(batch, size)
        if method == "nearest" or (method in _RESIZERS and not antialias):
            return _RESIZERS[method](batch, size, half_pixel_centers=True)
        return raw_ops.ScaleAndTranslate(
            images=batch,
            size=size,
            scale=math_ops.to_float(size) / _sides(batch),
            translation=[0.0, 0.0],
            kernel_type=_KERNELS[method],
            antialias=antialias,
        )

    with name_scope(name, "resize", [images, size]):
        images, size = _images_and_size(images, size, preserve_aspect_ratio)
        return _as_batch(resize_batch, images)


def _fitted_and_padded(
    resizer: Callable[..., Tensor], image: Any, height: Any, width: Any
) -> Tensor:
    with name_scope(None, "resize_image_with_pad", [image]):
        image, target = image_tensor(image), math_ops.to_float([height, width])
        fitted = _sides(image) / math_ops.reduce_max(_sides(image) / target)
        offsets = math_ops.maximum(math_ops.to_int32(math_ops.floor((target - fitted) / 2)), 0)
        image = resizer(image, math_ops.to_int32(fitted))
        return pad_to_bounding_box(image, offsets[0], offsets[1], height, width)


def resize_image_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
) -> Tensor:
    """The image resized without distortion to fit the target, and padded to fill it."""
    resizer = functools.partial(resize, method=method, align_corners=align_corners)
    return _fitted_and_padded(resizer, image, target_height, target_width)


def resize_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: str = "bilinear",
    antialias: bool = False,
) -> Tensor:
    """The image resized without distortion to fit the target, and padded to fill it."""
    resizer = functools.partial(resize_v2, method=method, antialias=antialias)
    return _fitted_and_padded(resizer, image, target_height, target_width)
