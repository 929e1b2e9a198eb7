"""`tensorflow.contrib` under the alias: the few names that TensorFlow 1 code needs most."""

from typing import Any

from tinytf._contrib import layers, training

__all__ = ["layers", "training"]


def __getattr__(name: str) -> Any:
    if name == "rnn":
        from tinytf.nn import rnn_cell

        return rnn_cell
    raise AttributeError(f"tinytf has no contrib.{name}, only contrib.layers, .rnn and .training")
