"""The Python op API, written over `raw_ops`."""
