"""A client of TensorFlow Serving. It needs grpcio, which the extra `serving` installs."""

from tinytf._names import export as _export

_NAMES = """
serving._client: Client ModelMetadata
"""
_export(globals(), _NAMES)
