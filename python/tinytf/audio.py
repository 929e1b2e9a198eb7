"""Decoding sound."""

from tinytf._ops.signal_ops import decode_wav

__all__ = ["decode_wav"]
