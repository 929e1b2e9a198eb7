"""Keras 2's inner paths to the base classes."""

from tinytf._names import export as _export

_NAMES = """
modules: base_layer=keras.engine functional=keras.engine input_layer=keras.engine
    input_spec=keras.engine network=keras.engine saving=keras.engine sequential=keras.engine
    topology=keras.engine training=keras.engine
like: keras.models
_keras.input_spec: InputSpec
_keras.inputs: InputLayer
_keras.layer: Layer
_keras.model: Network=Model
"""
_export(globals(), _NAMES)
