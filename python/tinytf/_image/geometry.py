"""Cropping, padding and flipping images."""

from __future__ import annotations

from typing import Any

from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.static_value import get_static_value
from tinytf._core.tensor import Tensor
from tinytf._flow.conditionals import switch_case
from tinytf._ops import array_ops, math_ops, random_ops
from tinytf._ops.arguments import Name, either, rank_of
from tinytf._ops.shapes import required
from tinytf._values.operand import Operand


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


def central_crop(image: Any, central_fraction: Any) -> Tensor:
    """The middle of the image: that fraction of its height and width."""
    if isinstance(central_fraction, Operand):
        central_fraction = math_ops.to_double(central_fraction)
        is_valid = (central_fraction > 0) & (central_fraction <= 1)
        central_fraction = required(central_fraction, is_valid, "central_fraction is not in (0, 1]")
    elif not 0 < central_fraction <= 1:
        raise ValueError(f"central_fraction must be in (0, 1], not {central_fraction}")

    def margin(size: Any) -> Any:
        if isinstance(size, int) and not isinstance(central_fraction, Operand):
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


def extract_patches(
    images: Any, sizes: Any, strides: Any, rates: Any, padding: str, name: Name = None
) -> Tensor:
    """Each window of the images, flattened into the channels."""
    return extract_image_patches(images, sizes, strides, rates, padding, name)


def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int | None = None,
    seed2: int | None = None,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: Name = None,
) -> Any:
    """The start, size and box of a random crop that covers part of one of the boxes."""
    return raw_ops.SampleDistortedBoundingBoxV2(
        image_size=image_size,
        bounding_boxes=bounding_boxes,
        min_object_covered=min_object_covered,
        seed=seed,
        seed2=seed2,
        aspect_ratio_range=aspect_ratio_range,
        area_range=area_range,
        max_attempts=max_attempts,
        use_image_if_no_bounding_boxes=use_image_if_no_bounding_boxes,
        name=name,
    )


def sample_distorted_bounding_box_v2(
    image_size: Any,
    bounding_boxes: Any,
    seed: int = 0,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: Name = None,
) -> Any:
    """The start, size and box of a random crop that covers part of one of the boxes."""
    seeds = random_ops.get_seed(seed) if seed else (0, 0)
    limits = min_object_covered, aspect_ratio_range, area_range, max_attempts
    return sample_distorted_bounding_box(
        image_size, bounding_boxes, *seeds, *limits, use_image_if_no_bounding_boxes, name
    )
