# Written by scripts/write_stubs.py.
from tinytf.keras.applications import efficientnet as convnext, densenet, efficientnet, efficientnet as efficientnet_v2, imagenet_utils, inception_v3 as inception_resnet_v2, inception_v3, inception_v3 as mobilenet, inception_v3 as mobilenet_v2, efficientnet as mobilenet_v3, inception_v3 as nasnet, resnet, resnet as resnet50, inception_v3 as resnet_v2, resnet as vgg16, resnet as vgg19, inception_v3 as xception
from typing import Any as _Any
DenseNet121: _Any
DenseNet169: _Any
DenseNet201: _Any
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
ResNet101: _Any
ResNet152: _Any
ResNet50: _Any
VGG16: _Any
VGG19: _Any
__all__ = ['convnext', 'densenet', 'efficientnet', 'efficientnet_v2', 'imagenet_utils', 'inception_resnet_v2', 'inception_v3', 'mobilenet', 'mobilenet_v2', 'mobilenet_v3', 'nasnet', 'resnet', 'resnet50', 'resnet_v2', 'vgg16', 'vgg19', 'xception', 'DenseNet121', 'DenseNet169', 'DenseNet201', 'ConvNeXtBase', 'ConvNeXtLarge', 'ConvNeXtSmall', 'ConvNeXtTiny', 'ConvNeXtXLarge', 'EfficientNetB0', 'EfficientNetB1', 'EfficientNetB2', 'EfficientNetB3', 'EfficientNetB4', 'EfficientNetB5', 'EfficientNetB6', 'EfficientNetB7', 'EfficientNetV2B0', 'EfficientNetV2B1', 'EfficientNetV2B2', 'EfficientNetV2B3', 'EfficientNetV2L', 'EfficientNetV2M', 'EfficientNetV2S', 'MobileNetV3Large', 'MobileNetV3Small', 'InceptionResNetV2', 'InceptionV3', 'MobileNet', 'MobileNetV2', 'NASNetLarge', 'NASNetMobile', 'ResNet101V2', 'ResNet152V2', 'ResNet50V2', 'Xception', 'ResNet101', 'ResNet152', 'ResNet50', 'VGG16', 'VGG19']
