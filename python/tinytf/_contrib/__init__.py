"""`tensorflow.contrib` under the alias: the few names that TensorFlow 1 code needs most."""

from typing import Any

from tinytf._contrib import layers, rnn, training

__all__ = ["layers", "rnn", "training"]


def __getattr__(name: str) -> Any:
    raise AttributeError(f"tinytf has no contrib.{name}, only contrib.layers, .rnn and .training")
