"""The version of Keras that tinytf reports, which follows the program's dialect."""

from __future__ import annotations

from tinytf._keras.utils import dialects

_IMITATED = {1: "2.2.4-tf", 2: "2.22.0", 3: "3.16.0"}


def version() -> str:
    """The version of the Keras that tinytf acts as."""
    return _IMITATED[dialects.current()]


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(name)
    return version()
