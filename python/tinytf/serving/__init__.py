"""A client of TensorFlow Serving. It needs grpcio, which the extra `serving` installs."""

from tinytf.serving._client import Client, ModelMetadata

__all__ = ["Client", "ModelMetadata"]
