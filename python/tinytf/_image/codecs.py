"""Image files' bytes to pixels, and back."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._image.color import convert_image_dtype
from tinytf._ops.arguments import Name, thin

_JPEG_OPTIONS: dict[str, Any] = {"channels": 0, "ratio": 1, "fancy_upscaling": True}
_JPEG_OPTIONS |= {"try_recover_truncated": False, "acceptable_fraction": 1, "dct_method": ""}

decode_jpeg = thin(
    "DecodeJpeg",
    "contents",
    "A JPEG file's pixels. With 0 `channels`, as many as it has.",
    **_JPEG_OPTIONS,
)
decode_and_crop_jpeg = thin(
    "DecodeAndCropJpeg",
    "contents crop_window",
    "The pixels of a JPEG file in the window [top, left, height, width].",
    **_JPEG_OPTIONS,
)
extract_jpeg_shape = thin(
    "ExtractJpegShape", "contents", "A JPEG's height, width and channels.", output_type=dtypes.int32
)
encode_jpeg = thin(
    "EncodeJpeg",
    "image",
    "The bytes of a JPEG file.",
    format="",
    quality=95,
    progressive=False,
    optimize_size=False,
    chroma_downsampling=True,
    density_unit="in",
    x_density=300,
    y_density=300,
    xmp_metadata="",
)
decode_gif = thin("DecodeGif", "contents", "A GIF file's frames, as RGB.")
decode_png = thin("DecodePng", "contents", "A PNG file's pixels.", channels=0, dtype=dtypes.uint8)
decode_bmp = thin("DecodeBmp", "contents", "A BMP file's pixels.", channels=0)
encode_png = thin("EncodePng", "image", "The bytes of a PNG file.", compression=-1)


def decode_image(
    contents: Any,
    channels: int | None = None,
    dtype: Any = dtypes.uint8,
    name: Name = None,
    expand_animations: bool = True,
) -> Tensor:
    """The pixels of a JPEG, PNG, GIF or BMP file."""
    with name_scope(name, "decode_image", [contents]):
        is_direct = dtype in (dtypes.uint8, dtypes.uint16, dtypes.float32)
        image = raw_ops.DecodeImage(
            contents=contents,
            channels=channels,
            dtype=dtype if is_direct else dtypes.uint16,
            expand_animations=expand_animations,
        )
        return image if is_direct else convert_image_dtype(image, dtype)


def is_jpeg(contents: Any, name: Name = None) -> Tensor:
    """Whether the bytes start as a JPEG file's do."""
    start = raw_ops.Substr(input=contents, pos=0, len=3)
    return raw_ops.Equal(x=start, y=b"\xff\xd8\xff", name=name)


def adjust_jpeg_quality(
    image: Any, jpeg_quality: Any, dct_method: str = "", name: Name = None
) -> Tensor:
    """The image after it was stored as a JPEG of this quality."""
    with name_scope(name, "adjust_jpeg_quality", [image]):
        image = convert_to_tensor(image)
        pixels = convert_image_dtype(image, dtypes.uint8, saturate=True)
        stored = raw_ops.EncodeJpegVariableQuality(images=pixels, quality=jpeg_quality)
        channels = image.shape.with_rank(3).as_list()[-1] or 0
        pixels = decode_jpeg(stored, channels, dct_method=dct_method)
        return convert_image_dtype(pixels, image.dtype.base_dtype, saturate=True)
