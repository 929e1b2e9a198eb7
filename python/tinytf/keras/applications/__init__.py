"""The pixels that published image networks expect. Modules that agree are one."""

from tinytf._names import export as _export

_NAMES = """
modules: imagenet_utils densenet efficientnet inception_v3 resnet
    convnext=keras.applications.efficientnet efficientnet_v2=keras.applications.efficientnet
    mobilenet_v3=keras.applications.efficientnet inception_resnet_v2=keras.applications.inception_v3
    mobilenet=keras.applications.inception_v3 mobilenet_v2=keras.applications.inception_v3
    nasnet=keras.applications.inception_v3 resnet_v2=keras.applications.inception_v3
    xception=keras.applications.inception_v3 resnet50=keras.applications.resnet
    vgg16=keras.applications.resnet vgg19=keras.applications.resnet
like: keras.applications.densenet keras.applications.efficientnet keras.applications.inception_v3
    keras.applications.resnet
without: decode_predictions preprocess_input
"""
_export(globals(), _NAMES)
