"""Decoding, resizing and adjusting images."""

from tinytf._names import export as _export

_NAMES = """
like: image
without: extract_image_patches resize_area resize_bicubic resize_bilinear
    resize_image_with_crop_or_pad resize_image_with_pad resize_images resize_nearest_neighbor
    transpose_image
_image.geometry: sample_distorted_bounding_box=sample_distorted_bounding_box_v2
_image.resizing: ResizeMethod=ResizeMethodV2 resize=resize_v2 resize_with_pad
_v2.networks: crop_and_resize
"""
_export(globals(), _NAMES)
