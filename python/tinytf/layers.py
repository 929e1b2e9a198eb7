"""Layers as classes, and as functions that call a new one."""

from tinytf._names import export as _export

_NAMES = """
_layers.base: Layer
_layers.batch_norm: BatchNormalization batch_normalization
_layers.core: Dense Dropout Flatten dense dropout flatten
_layers.windows: AveragePooling1D AveragePooling2D AveragePooling3D Conv1D Conv2D Conv2DTranspose
    Conv3D Conv3DTranspose MaxPooling1D MaxPooling2D MaxPooling3D SeparableConv1D SeparableConv2D
    average_pooling1d average_pooling2d average_pooling3d conv1d conv2d conv2d_transpose conv3d
    conv3d_transpose max_pooling1d max_pooling2d max_pooling3d separable_conv1d separable_conv2d
"""
_export(globals(), _NAMES)
