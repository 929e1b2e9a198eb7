# Written by scripts/write_stubs.py.
from tinytf._keras.backend_state import accepted as disable_interactive_logging, accepted as disable_traceback_filtering, accepted as enable_interactive_logging, accepted as enable_traceback_filtering, accepted as enable_unsafe_deserialization
from tinytf._keras.policy import global_policy as dtype_policy, floatx, set_global_policy as set_dtype_policy, set_floatx
from tinytf._keras.utils.settings import backend, epsilon, image_data_format, set_epsilon, set_image_data_format
__all__ = ['disable_interactive_logging', 'disable_traceback_filtering', 'enable_interactive_logging', 'enable_traceback_filtering', 'enable_unsafe_deserialization', 'dtype_policy', 'floatx', 'set_dtype_policy', 'set_floatx', 'backend', 'epsilon', 'image_data_format', 'set_epsilon', 'set_image_data_format']
