"""For networks that scale their pixels themselves."""

from tinytf._names import export as _export

_NAMES = """
left_out: ConvNeXtBase ConvNeXtLarge ConvNeXtSmall ConvNeXtTiny ConvNeXtXLarge EfficientNetB0
    EfficientNetB1 EfficientNetB2 EfficientNetB3 EfficientNetB4 EfficientNetB5 EfficientNetB6
    EfficientNetB7 EfficientNetV2B0 EfficientNetV2B1 EfficientNetV2B2 EfficientNetV2B3
    EfficientNetV2L EfficientNetV2M EfficientNetV2S MobileNetV3Large MobileNetV3Small
_keras.preprocessing.pixels: decode_predictions preprocess_input=unchanged
"""
_export(globals(), _NAMES)
