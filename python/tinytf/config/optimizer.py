"""The settings of TensorFlow's compilers, which change nothing here."""

from tinytf._names import export as _export

_NAMES = """
_v2.settings: get_experimental_options get_jit set_experimental_options set_jit
"""
_export(globals(), _NAMES)
