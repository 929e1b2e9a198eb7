"""Models, and loading them."""

from tinytf._names import export as _export

_NAMES = """
_keras.inputs: Input
_keras.loading: clone_model load_model model_from_config model_from_json
_keras.model: Functional Model save_model
_keras.sequential: Sequential
"""
_export(globals(), _NAMES)
