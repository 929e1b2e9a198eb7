"""The ops of neural networks."""

from tinytf._ops.elementwise import sigmoid, softplus, softsign, tanh
from tinytf._ops.joining import depth_to_space, space_to_batch, space_to_depth

__all__ = [
    "depth_to_space",
    "sigmoid",
    "softplus",
    "softsign",
    "space_to_batch",
    "space_to_depth",
    "tanh",
]
