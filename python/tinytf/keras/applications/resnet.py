"""For networks that take centred BGR pixels."""

from tinytf._names import export as _export

_NAMES = """
left_out: ResNet101 ResNet152 ResNet50 VGG16 VGG19
_keras.preprocessing.pixels: decode_predictions preprocess_input=to_centred_bgr
"""
_export(globals(), _NAMES)
