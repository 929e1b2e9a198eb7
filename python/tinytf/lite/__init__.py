"""`.tflite` files, which LiteRT runs. It needs the extra `lite`."""

from tinytf._names import export as _export

_NAMES = """
modules: experimental
left_out: TFLiteConverter
_lite: Interpreter
"""
_export(globals(), _NAMES)
