"""The built-in gradient functions, by family. Importing a module registers its functions."""

from tinytf._gradients.ops import (  # noqa: F401
    binary,
    containers,
    control_flow,
    convolution,
    gathering,
    images,
    layout,
    linalg,
    nn,
    products,
    reductions,
    segments,
    signals,
    sparse,
    unary,
)
