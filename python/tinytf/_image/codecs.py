"""Image files' bytes to pixels, and back."""

from __future__ import annotations

from typing import Any

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._image.color import convert_image_dtype
from tinytf._ops.arguments import Name, thin

decode_jpeg = thin(
    "DecodeJpeg",
    "contents",
    "A JPEG file's pixels. With 0 `channels`, as many as it has.",
    channels=0,
    ratio=1,
    fancy_upscaling=True,
    try_recover_truncated=False,
    acceptable_fraction=1,
    dct_method="",
)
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
    """The pixels of a JPEG, PNG or BMP file."""
    with name_scope(name, "decode_image", [contents]):
        is_direct = dtype in (dtypes.uint8, dtypes.uint16, dtypes.float32)
        image = raw_ops.DecodeImage(
            contents=contents,
            channels=channels,
            dtype=dtype if is_direct else dtypes.uint16,
            expand_animations=expand_animations,
        )
        return image if is_direct else convert_image_dtype(image, dtype)
