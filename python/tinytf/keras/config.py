"""Keras 3's settings."""

from tinytf._names import export as _export

_NAMES = """
_keras.backend_state: disable_interactive_logging=accepted disable_traceback_filtering=accepted
    enable_interactive_logging=accepted enable_traceback_filtering=accepted
    enable_unsafe_deserialization=accepted
_keras.policy: dtype_policy=global_policy floatx set_dtype_policy=set_global_policy set_floatx
_keras.utils.settings: backend epsilon image_data_format set_epsilon set_image_data_format
"""
_export(globals(), _NAMES)
