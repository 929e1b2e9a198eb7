# Written by scripts/write_stubs.py.
from tinytf.serving._client import Client, ModelMetadata
__all__ = ['Client', 'ModelMetadata']
