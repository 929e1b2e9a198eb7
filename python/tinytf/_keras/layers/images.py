"""Preprocessing of images."""

from __future__ import annotations

from typing import Any, ClassVar

from tinytf._core.tensor import Tensor
from tinytf._flow.conditionals import cond
from tinytf._image import resizing
from tinytf._keras.layers.standard import Standard
from tinytf._keras.utils.dialects import Since, by_dialect
from tinytf._layers.core import is_first
from tinytf._ops import array_ops, math_ops


def _sides(images: Tensor) -> list[Any]:
    return array_ops.sizes_or_tensors(images)[-3:-1]


def _least(x: Any, y: Any) -> Any:
    return min(x, y) if isinstance(x, int) and isinstance(y, int) else math_ops.minimum(x, y)


def _middle(images: Tensor, height: Any, width: Any) -> Tensor:
    top, left = (
        (side - kept) // 2 for side, kept in zip(_sides(images), (height, width), strict=True)
    )
    return images[..., top : top + height, left : left + width, :]


def crop_to_ratio(images: Tensor, height: int, width: int) -> Tensor:
    """The largest middle part whose sides are as `height` to `width`."""
    rows, columns = _sides(images)
    return _middle(
        images, _least(columns * height // width, rows), _least(rows * width // height, columns)
    )


def _pad_to_ratio(images: Tensor, height: int, width: int, value: float) -> Tensor:
    rows, columns = _sides(images)
    lacking = columns * height // width - rows, rows * width // height - columns
    borders = [[-_least(-size, 0) // 2] * 2 for size in lacking]
    return array_ops.pad(
        images, [[0, 0]] * (len(images.shape) - 3) + [*borders, [0, 0]], constant_values=value
    )


class _ToSize(Standard):
    height: int
    width: int
    data_format: Any = None

    def _fitted(self, images: Tensor) -> Tensor:
        """Images with their channels last, at the layer's size."""
        raise NotImplementedError

    def _cropped_and_resized(self, images: Tensor) -> Tensor:
        return resizing.resize_v2(
            crop_to_ratio(images, self.height, self.width), [self.height, self.width]
        )

    def call(self, inputs: Tensor) -> Tensor:
        self._require(
            len(inputs.shape) in (3, 4), f"an image or a batch, not the shape {inputs.shape}"
        )
        images, n = math_ops.cast(inputs, self.compute_dtype), len(inputs.shape) - 3
        if is_first(self.data_format):
            images = array_ops.transpose(images, [*range(n), n + 1, n + 2, n])
        images = math_ops.cast(self._fitted(images), self.compute_dtype)
        images.set_shape([*inputs.shape.as_list()[:n], self.height, self.width, None])
        return (
            array_ops.transpose(images, [*range(n), n + 2, n, n + 1])
            if is_first(self.data_format)
            else images
        )


class Resizing(_ToSize):
    """Resizes images, perhaps after cropping or padding them to the new shape's ratio."""

    interpolation: str = "bilinear"
    crop_to_aspect_ratio: bool = False
    pad_to_aspect_ratio: bool = False
    fill_mode: str = "constant"
    fill_value: float = 0.0
    antialias: bool = False
    _positional = """height width interpolation crop_to_aspect_ratio pad_to_aspect_ratio fill_mode
        fill_value antialias data_format"""

    def _fitted(self, images: Tensor) -> Tensor:
        self._require_one_of("fill_mode", "constant")
        if self.crop_to_aspect_ratio:
            images = crop_to_ratio(images, self.height, self.width)
        elif self.pad_to_aspect_ratio:
            images = _pad_to_ratio(images, self.height, self.width, self.fill_value)
        size = [self.height, self.width]
        return resizing.resize_v2(images, size, self.interpolation, antialias=self.antialias)


class CenterCrop(_ToSize):
    """The middle of images. Those that are too small are cropped to the ratio, and enlarged."""

    def _fitted(self, images: Tensor) -> Tensor:
        rows, columns = _sides(images)
        is_large = _least(rows - self.height, columns - self.width) >= 0
        ways = (
            lambda: _middle(images, self.height, self.width),
            lambda: self._cropped_and_resized(images),
        )
        return ways[not is_large]() if isinstance(is_large, bool) else cond(is_large, *ways)


def _refuse_training(layer: Standard, training: Any) -> None:
    if array_ops.is_tensor(training) or training:
        raise NotImplementedError(
            f"{type(layer).__name__} augments images for training, which is left out: "
            f"call '{layer.name}' with training=False"
        )


class RandomCrop(_ToSize):
    """Outside training, the largest middle part of images, resized; or the images as they are."""

    seed: int | None = None
    resizes: bool = by_dialect(True, True, Since((3, 8), False, True), is_own=True)
    _positional, _unused = "height width seed data_format", "rng_type"

    def _fitted(self, images: Tensor) -> Tensor:
        return self._cropped_and_resized(images)

    def call(self, inputs: Tensor, training: Any = False) -> Tensor:
        _refuse_training(self, training)
        return super().call(inputs) if self.resizes else inputs


class _Augmentation(Standard):
    """Outside training, gives its images as floats. It keeps its arguments only for its config."""

    _layer_arguments: ClassVar[list[str]] = [
        "name",
        "dtype",
        "trainable",
        "input_shape",
        "batch_input_shape",
    ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._given = dict(zip(self._order, args, strict=False))
        self._given |= {key: kwargs.pop(key) for key in set(kwargs) - set(self._layer_arguments)}
        super().__init__(**kwargs)

    def _options(self) -> dict[str, Any]:
        return self._given

    def call(self, inputs: Tensor, training: Any = False) -> Tensor:
        _refuse_training(self, training)
        return math_ops.cast(inputs, self.compute_dtype)


def _augmentation(name: str, positional: str) -> type[_Augmentation]:
    doc = "An augmentation for training. Otherwise it gives its images as floats."
    return type(
        name, (_Augmentation,), {"__doc__": doc, "__module__": __name__, "_positional": positional}
    )


_FILLED = "fill_mode interpolation seed fill_value"
_RANGED = "factor value_range"
AugMix = _augmentation("AugMix", "value_range")
CutMix = _augmentation("CutMix", "factor")
MixUp = _augmentation("MixUp", "alpha")
RandAugment = _augmentation("RandAugment", "value_range num_ops factor")
RandomBrightness = _augmentation("RandomBrightness", _RANGED)
RandomColorDegeneration = _augmentation("RandomColorDegeneration", _RANGED)
RandomColorJitter = _augmentation("RandomColorJitter", "value_range")
RandomContrast = _augmentation("RandomContrast", "factor")
RandomElasticTransform = _augmentation("RandomElasticTransform", "factor scale")
RandomErasing = _augmentation("RandomErasing", "factor scale")
RandomFlip = _augmentation("RandomFlip", "mode seed")
RandomGaussianBlur = _augmentation("RandomGaussianBlur", "factor kernel_size sigma")
RandomGrayscale = _augmentation("RandomGrayscale", "factor")
RandomHeight = _augmentation("RandomHeight", "factor interpolation seed")
RandomHue = _augmentation("RandomHue", _RANGED)
RandomInvert = _augmentation("RandomInvert", _RANGED)
RandomPerspective = _augmentation("RandomPerspective", "factor scale")
RandomPosterization = _augmentation("RandomPosterization", _RANGED)
RandomRotation = _augmentation("RandomRotation", f"factor {_FILLED}")
RandomSaturation = _augmentation("RandomSaturation", _RANGED)
RandomSharpness = _augmentation("RandomSharpness", _RANGED)
RandomShear = _augmentation("RandomShear", "x_factor y_factor")
RandomTranslation = _augmentation("RandomTranslation", f"height_factor width_factor {_FILLED}")
RandomWidth = _augmentation("RandomWidth", "factor interpolation seed")
RandomZoom = _augmentation("RandomZoom", f"height_factor width_factor {_FILLED}")
Solarization = _augmentation("Solarization", "addition_factor threshold_factor")
