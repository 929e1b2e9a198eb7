# Written by scripts/write_stubs.py.
from tinytf._ops.joining import batch_to_space_nd, reverse, roll, space_to_batch_nd, tile
from tinytf._ops.shapes import reshape
from tinytf._ops.slicing import gather_nd, scatter_nd
__all__ = ['batch_to_space_nd', 'reverse', 'roll', 'space_to_batch_nd', 'tile', 'reshape', 'gather_nd', 'scatter_nd']
