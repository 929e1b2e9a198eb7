"""Branches, loops and calls into Python."""

from tinytf._ops.control_flow import Assert, group, no_op, tuple

__all__ = ["Assert", "group", "no_op", "tuple"]
