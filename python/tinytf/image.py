"""Decoding, resizing and adjusting images."""

from tinytf._names import export as _export

_NAMES = """
_image.boxes: combined_non_max_suppression crop_and_resize non_max_suppression
    non_max_suppression_padded non_max_suppression_with_scores
_image.codecs: decode_bmp decode_image decode_jpeg decode_png encode_png
_image.color: adjust_brightness adjust_contrast adjust_gamma adjust_hue adjust_saturation
    convert_image_dtype grayscale_to_rgb hsv_to_rgb per_image_standardization random_brightness
    random_contrast random_hue random_saturation rgb_to_grayscale rgb_to_hsv rgb_to_yuv yuv_to_rgb
_image.geometry: ResizeMethod central_crop crop_to_bounding_box extract_image_patches
    extract_patches=extract_image_patches flip_left_right flip_up_down pad_to_bounding_box
    random_flip_left_right random_flip_up_down resize resize_area resize_bicubic resize_bilinear
    resize_image_with_crop_or_pad=resize_with_crop_or_pad resize_image_with_pad resize_images=resize
    resize_nearest_neighbor resize_with_crop_or_pad rot90 transpose transpose_image=transpose
_image.measures: image_gradients psnr sobel_edges ssim total_variation
_ops.random_ops: random_crop
"""
_export(globals(), _NAMES)
