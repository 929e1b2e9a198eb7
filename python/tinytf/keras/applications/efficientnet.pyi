# Written by scripts/write_stubs.py.
from tinytf._keras.preprocessing.pixels import decode_predictions, unchanged as preprocess_input
from typing import Any as _Any
ConvNeXtBase: _Any
ConvNeXtLarge: _Any
ConvNeXtSmall: _Any
ConvNeXtTiny: _Any
ConvNeXtXLarge: _Any
EfficientNetB0: _Any
EfficientNetB1: _Any
EfficientNetB2: _Any
EfficientNetB3: _Any
EfficientNetB4: _Any
EfficientNetB5: _Any
EfficientNetB6: _Any
EfficientNetB7: _Any
EfficientNetV2B0: _Any
EfficientNetV2B1: _Any
EfficientNetV2B2: _Any
EfficientNetV2B3: _Any
EfficientNetV2L: _Any
EfficientNetV2M: _Any
EfficientNetV2S: _Any
MobileNetV3Large: _Any
MobileNetV3Small: _Any
__all__ = ['ConvNeXtBase', 'ConvNeXtLarge', 'ConvNeXtSmall', 'ConvNeXtTiny', 'ConvNeXtXLarge', 'EfficientNetB0', 'EfficientNetB1', 'EfficientNetB2', 'EfficientNetB3', 'EfficientNetB4', 'EfficientNetB5', 'EfficientNetB6', 'EfficientNetB7', 'EfficientNetV2B0', 'EfficientNetV2B1', 'EfficientNetV2B2', 'EfficientNetV2B3', 'EfficientNetV2L', 'EfficientNetV2M', 'EfficientNetV2S', 'MobileNetV3Large', 'MobileNetV3Small', 'decode_predictions', 'preprocess_input']
