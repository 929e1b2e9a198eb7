"""Decoding, resizing and adjusting images."""

from tinytf._ops.random_ops import random_crop

__all__ = ["random_crop"]
