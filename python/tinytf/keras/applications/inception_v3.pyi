# Written by scripts/write_stubs.py.
from tinytf._keras.preprocessing.pixels import decode_predictions, to_unit_range as preprocess_input
from typing import Any as _Any
InceptionResNetV2: _Any
InceptionV3: _Any
MobileNet: _Any
MobileNetV2: _Any
NASNetLarge: _Any
NASNetMobile: _Any
ResNet101V2: _Any
ResNet152V2: _Any
ResNet50V2: _Any
Xception: _Any
__all__ = ['InceptionResNetV2', 'InceptionV3', 'MobileNet', 'MobileNetV2', 'NASNetLarge', 'NASNetMobile', 'ResNet101V2', 'ResNet152V2', 'ResNet50V2', 'Xception', 'decode_predictions', 'preprocess_input']
