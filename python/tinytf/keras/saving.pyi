# Written by scripts/write_stubs.py.
from tinytf._keras.configs import deserialize_keras_object
from tinytf._keras.loading import load_model, load_weights
from tinytf._keras.model import save_model
from tinytf._keras.objects import custom_object_scope as CustomObjectScope, custom_object_scope, get_custom_objects, get_registered_name, get_registered_object, register_keras_serializable, serialize_keras_object
__all__ = ['deserialize_keras_object', 'load_model', 'load_weights', 'save_model', 'CustomObjectScope', 'custom_object_scope', 'get_custom_objects', 'get_registered_name', 'get_registered_object', 'register_keras_serializable', 'serialize_keras_object']
