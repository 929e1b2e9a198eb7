"""The built-in gradient functions, by family. Importing a module registers its functions."""

from tinytf._gradients.ops import (  # noqa: F401
    binary,
    containers,
    control_flow,
    convolution,
    functions,
    gathering,
    images,
    layout,
    linalg,
    nn,
    products,
    recurrent,
    reductions,
    segments,
    signals,
    sparse,
    unary,
)
