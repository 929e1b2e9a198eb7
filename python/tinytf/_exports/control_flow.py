"""Branches, loops and calls into Python."""

from tinytf._ops.conditionals import case, cond, switch_case
from tinytf._ops.control_flow import Assert, group, no_op, tuple
from tinytf._ops.functional import foldl, foldr, map_fn, scan
from tinytf._ops.loops import while_loop
from tinytf._ops.py_func import py_func, py_func as numpy_function
from tinytf._ops.tensor_array import TensorArray

__all__ = [
    "Assert",
    "TensorArray",
    "case",
    "cond",
    "foldl",
    "foldr",
    "group",
    "map_fn",
    "no_op",
    "numpy_function",
    "py_func",
    "scan",
    "switch_case",
    "tuple",
    "while_loop",
]
