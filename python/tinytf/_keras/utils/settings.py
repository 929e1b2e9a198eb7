"""Keras's settings for the whole process."""

from __future__ import annotations

from tinytf._layers.core import is_first

_epsilon, _data_format = 1e-7, "channels_last"


def epsilon() -> float:
    """The small number that keeps divisors from zero."""
    return _epsilon


def set_epsilon(value: float) -> None:
    """Set the small number that keeps divisors from zero."""
    global _epsilon
    _epsilon = value


def image_data_format() -> str:
    """Where the channels are, if a layer or function is not told."""
    return _data_format


def set_image_data_format(data_format: str) -> None:
    """Set the default to channels_first or channels_last."""
    global _data_format
    _data_format = data_format_of(data_format)


def data_format_of(data_format: str | None) -> str:
    """`data_format` checked, or the default for None."""
    return "channels_first" if is_first(data_format or _data_format) else "channels_last"


def backend() -> str:
    """The library that Keras code finds under it."""
    return "tensorflow"
