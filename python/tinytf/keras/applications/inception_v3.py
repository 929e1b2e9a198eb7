"""For networks that take pixels from -1 to 1."""

from tinytf._names import export as _export

_NAMES = """
left_out: InceptionResNetV2 InceptionV3 MobileNet MobileNetV2 NASNetLarge NASNetMobile ResNet101V2
    ResNet152V2 ResNet50V2 Xception
_keras.preprocessing.pixels: decode_predictions preprocess_input=to_unit_range
"""
_export(globals(), _NAMES)
