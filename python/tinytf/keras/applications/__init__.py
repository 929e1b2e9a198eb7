"""The pixels that published image networks expect. Modules that agree are one."""

from tinytf._names import export as _export

_NAMES = """
modules: convnext=keras.applications.efficientnet densenet efficientnet
    efficientnet_v2=keras.applications.efficientnet imagenet_utils
    inception_resnet_v2=keras.applications.inception_v3 inception_v3
    mobilenet=keras.applications.inception_v3 mobilenet_v2=keras.applications.inception_v3
    mobilenet_v3=keras.applications.efficientnet nasnet=keras.applications.inception_v3 resnet
    resnet50=keras.applications.resnet resnet_v2=keras.applications.inception_v3
    vgg16=keras.applications.resnet vgg19=keras.applications.resnet
    xception=keras.applications.inception_v3
like: keras.applications.densenet keras.applications.efficientnet keras.applications.inception_v3
    keras.applications.resnet
without: decode_predictions preprocess_input
"""
_export(globals(), _NAMES)
