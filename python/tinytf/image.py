"""Decoding, resizing and adjusting images."""

from tinytf._names import export as _export

_NAMES = """
_image.boxes: combined_non_max_suppression crop_and_resize non_max_suppression
    non_max_suppression_padded non_max_suppression_with_scores
_image.codecs: adjust_jpeg_quality decode_and_crop_jpeg decode_bmp decode_gif decode_image
    decode_jpeg decode_png encode_jpeg encode_png extract_jpeg_shape is_jpeg
_image.color: adjust_brightness adjust_contrast adjust_gamma adjust_hue adjust_saturation
    convert_image_dtype grayscale_to_rgb hsv_to_rgb per_image_standardization random_brightness
    random_contrast random_hue random_saturation rgb_to_grayscale rgb_to_hsv rgb_to_yiq rgb_to_yuv
    yiq_to_rgb yuv_to_rgb
_image.geometry: central_crop crop_to_bounding_box extract_image_patches extract_patches
    flip_left_right flip_up_down pad_to_bounding_box random_flip_left_right random_flip_up_down
    resize_image_with_crop_or_pad=resize_with_crop_or_pad resize_with_crop_or_pad rot90
    sample_distorted_bounding_box transpose transpose_image=transpose
_image.measures: image_gradients psnr sobel_edges ssim total_variation
_image.resizing: ResizeMethod resize resize_area resize_bicubic resize_bilinear
    resize_image_with_pad resize_images=resize resize_nearest_neighbor
_ops.random_ops: random_crop
"""
_export(globals(), _NAMES)
