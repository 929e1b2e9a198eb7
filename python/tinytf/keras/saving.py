"""Loading models, and the objects that their files name."""

from tinytf._names import export as _export

_NAMES = """
_keras.configs: deserialize_keras_object
_keras.loading: load_model load_weights
_keras.model: save_model
_keras.objects: CustomObjectScope=custom_object_scope custom_object_scope get_custom_objects
    get_registered_name get_registered_object register_keras_serializable serialize_keras_object
"""
_export(globals(), _NAMES)
