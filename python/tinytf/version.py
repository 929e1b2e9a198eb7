"""The version: tinytf's own, or under the alias the one that it imitates."""

import tinytf as _tinytf

VERSION: str


def __getattr__(name: str) -> str:
    if name == "VERSION":
        return _tinytf.VERSION
    raise AttributeError(f"module 'tinytf.version' has no attribute {name!r}")
