"""Checks that run with the graph."""

from tinytf._ops.elementwise import is_finite, is_inf, is_nan
from tinytf._ops.shapes import check_numerics

__all__ = ["check_numerics", "is_finite", "is_inf", "is_nan"]
