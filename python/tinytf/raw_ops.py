"""Every op of the table as a function of keyword arguments, such as `raw_ops.MatMul(a=, b=)`."""

from tinytf import _ops  # noqa: F401
from tinytf._core import raw_ops as _raw_ops

__getattr__, __dir__ = _raw_ops.__getattr__, _raw_ops.__dir__
