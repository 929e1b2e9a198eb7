"""The older names of some array ops."""

from tinytf._ops.joining import batch_to_space_nd, reverse, roll, space_to_batch_nd, tile
from tinytf._ops.shapes import reshape
from tinytf._ops.slicing import gather_nd, scatter_nd

__all__ = [
    "batch_to_space_nd",
    "gather_nd",
    "reshape",
    "reverse",
    "roll",
    "scatter_nd",
    "space_to_batch_nd",
    "tile",
]
