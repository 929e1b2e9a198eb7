"""Tensors whose rows differ in length."""

# This gives them their operators, and lets functions of dense tensors take them.
from tinytf._ragged import rules  # noqa: F401
