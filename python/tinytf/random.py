"""Random tensors and their seeds."""

from tinytf._ops.random_ops import (
    categorical,
    get_seed,
    multinomial,
    normal,
    set_random_seed,
    shuffle,
    truncated_normal,
    uniform,
)

__all__ = [
    "categorical",
    "get_seed",
    "multinomial",
    "normal",
    "set_random_seed",
    "shuffle",
    "truncated_normal",
    "uniform",
]
