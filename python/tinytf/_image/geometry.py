"""Resizing, cropping, padding and flipping images."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.static_value import get_static_value
from tinytf._core.tensor import Tensor
from tinytf._flow.conditionals import switch_case
from tinytf._ops import array_ops, math_ops, random_ops
from tinytf._ops.arguments import Name, either, rank_of, thin
from tinytf._ops.shapes import required
from tinytf._values.operand import Operand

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


def image_tensor(image: Any) -> Tensor:
    """An image or a batch of them. One of unknown rank is taken for an image."""
    image = convert_to_tensor(image, name="image")
    if rank_of(image) is None:
        return array_ops.ensure_shape(image, [None] * 3)
    if rank_of(image) not in (3, 4):
        raise ValueError(f"An image must have 3 axes, or a batch 4, not the shape {image.shape}")
    return image


def _height_and_width(image: Tensor) -> list[Any]:
    return array_ops.sizes_or_tensors(image)[-3:-1]


def _known(value: Any) -> int | None:
    value = get_static_value(value) if isinstance(value, Operand) else value
    return None if value is None else int(value)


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
        images = convert_to_tensor(images, name="images")
        if rank_of(images) not in (3, 4):
            raise ValueError(f"images must be known to have 3 or 4 axes, not {images.shape}")
        try:
            size = convert_to_tensor(size, dtypes.int32, "size")
        except TypeError as error:
            raise ValueError(f"size must be two int32 values, not {size!r}") from error
        size.shape.assert_is_compatible_with([2])
        if preserve_aspect_ratio:
            current = math_ops.to_float(_height_and_width(images))
            factor = math_ops.reduce_min(math_ops.to_float(size) / current)
            size = math_ops.to_int32(math_ops.round(factor * current))
        wanted = size._partial_ints() or [None, None]
        if None not in wanted and wanted == images.shape.as_list()[-3:-1]:
            return images
        if rank_of(images) == 4:
            return _RESIZERS[method](images, size, align_corners)
        batch = _RESIZERS[method](array_ops.expand_dims(images, 0), size, align_corners)
        return array_ops.squeeze(batch, [0])


def _with_box_checked(image: Tensor, *sizes: Any) -> Tensor:
    complaint = "The box must not be empty, and must lie within the larger image"
    known = list(map(_known, sizes))
    if any(size is not None and size < 0 for size in known):
        raise ValueError(complaint)
    checks = [size >= 0 for size, value in zip(sizes, known, strict=True) if value is None]
    return required(image, array_ops.stack(checks), complaint) if checks else image


def crop_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """The box of the target size whose top left corner is at the offsets."""
    with name_scope(None, "crop_to_bounding_box", [image]):
        image = image_tensor(image)
        height, width = _height_and_width(image)
        below, right = height - offset_height - target_height, width - offset_width - target_width
        image = _with_box_checked(
            image, offset_height, offset_width, below, right, target_height - 1, target_width - 1
        )
        batch = rank_of(image) == 4
        begin = [0] * batch + [offset_height, offset_width, 0]
        result = array_ops.slice(image, begin, [-1] * batch + [target_height, target_width, -1])
        sizes = image.shape.as_list()
        result.set_shape([*sizes[:-3], _known(target_height), _known(target_width), sizes[-1]])
        return result


def pad_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """Zeros of the target size, with the image at the offsets."""
    with name_scope(None, "pad_to_bounding_box", [image]):
        image = image_tensor(image)
        height, width = _height_and_width(image)
        below, right = target_height - offset_height - height, target_width - offset_width - width
        image = _with_box_checked(image, offset_height, offset_width, below, right)
        borders = [[offset_height, below], [offset_width, right], [0, 0]]
        result = array_ops.pad(image, [[0, 0]] * (rank_of(image) == 4) + borders)
        sizes = image.shape.as_list()
        result.set_shape([*sizes[:-3], _known(target_height), _known(target_width), sizes[-1]])
        return result


def _smaller(x: Any, y: Any) -> Any:
    return math_ops.minimum(x, y) if isinstance(x, Operand) or isinstance(y, Operand) else min(x, y)


def resize_with_crop_or_pad(image: Any, target_height: Any, target_width: Any) -> Tensor:
    """The image cut, or padded with zeros, evenly on both sides to the target size."""
    with name_scope(None, "resize_image_with_crop_or_pad", [image]):
        image = image_tensor(image)
        height, width = _height_and_width(image)
        rows, columns = _smaller(height, target_height), _smaller(width, target_width)
        image = crop_to_bounding_box(
            image, (height - rows) // 2, (width - columns) // 2, rows, columns
        )
        top, left = (target_height - rows) // 2, (target_width - columns) // 2
        return pad_to_bounding_box(image, top, left, target_height, target_width)


def resize_image_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
) -> Tensor:
    """The image resized without distortion to fit the target, and padded to fill it."""
    with name_scope(None, "resize_image_with_pad", [image]):
        image = image_tensor(image)
        current = math_ops.to_float(_height_and_width(image))
        target = math_ops.to_float([target_height, target_width])
        fitted = current / math_ops.reduce_max(current / target)
        offsets = math_ops.maximum(math_ops.to_int32(math_ops.floor((target - fitted) / 2)), 0)
        image = resize(image, math_ops.to_int32(fitted), method, align_corners)
        return pad_to_bounding_box(image, offsets[0], offsets[1], target_height, target_width)


def central_crop(image: Any, central_fraction: float) -> Tensor:
    """The middle of the image: that fraction of its height and width."""
    if not 0 < central_fraction <= 1:
        raise ValueError(f"central_fraction must be in (0, 1], not {central_fraction}")

    def margin(size: Any) -> Any:
        if isinstance(size, int):
            return int((size - size * central_fraction) / 2)
        size = math_ops.to_double(size)
        return math_ops.to_int32((size - size * central_fraction) / 2)

    with name_scope(None, "central_crop", [image]):
        image = image_tensor(image)
        height, width = _height_and_width(image)
        top, left = margin(height), margin(width)
        return crop_to_bounding_box(image, top, left, height - 2 * top, width - 2 * left)


def _flips(axis: int, default_name: str, way: str) -> tuple[Any, Any]:
    def flip(image: Any) -> Tensor:
        with name_scope(None, default_name, [image]):
            return array_ops.reverse(image_tensor(image), [axis])

    def flip_at_random(image: Any, seed: int | None = None) -> Tensor:
        with name_scope(None, f"random_{default_name}", [image]) as scope:
            image = image_tensor(image)
            shape = array_ops.sizes_or_tensors(image)[:-3]
            draws = random_ops.uniform(shape, 0, 1.0, seed=seed)
            # For a seed, these are the images that TensorFlow flips.
            chosen = draws > 0.5 if shape else draws < 0.5
            return array_ops.where(chosen, array_ops.reverse(image, [axis]), image, scope)

    flip.__doc__ = f"An image, or each of a batch, mirrored {way}."
    flip_at_random.__doc__ = f"Mirrors each image {way} with a chance of one half."
    return flip, flip_at_random


flip_left_right, random_flip_left_right = _flips(-2, "flip_left_right", "left to right")
flip_up_down, random_flip_up_down = _flips(-3, "flip_up_down", "top to bottom")


def transpose(image: Any, name: Name = None) -> Tensor:
    """The image with its rows and columns exchanged."""
    image = image_tensor(image)
    return array_ops.transpose(image, [0, 2, 1, 3] if rank_of(image) == 4 else [1, 0, 2], name)


def rot90(image: Any, k: Any = 1, name: Name = None) -> Tensor:
    """The image turned `k` quarters anticlockwise."""
    with name_scope(name, "rot90", [image, k]):
        image = image_tensor(image)
        turns = [
            lambda: image,
            lambda: transpose(flip_left_right(image)),
            lambda: array_ops.reverse(image, [-3, -2]),
            lambda: flip_left_right(transpose(image)),
        ]
        return switch_case(k % 4, turns) if isinstance(k, Operand) else turns[k % 4]()


def extract_image_patches(
    images: Any,
    ksizes: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: Name = None,
    sizes: Any = None,
) -> Tensor:
    """Each window of the images, flattened into the channels."""
    ksizes = either("sizes", sizes, "ksizes", ksizes)
    return raw_ops.ExtractImagePatches(
        images=images, ksizes=ksizes, strides=strides, rates=rates, padding=padding, name=name
    )
