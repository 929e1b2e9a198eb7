"""Operations that run at once, without a graph."""

from tinytf._native import EagerOperation, TensorHandle

__all__ = ["EagerOperation", "TensorHandle"]
