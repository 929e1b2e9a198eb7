"""Linear algebra."""

from tinytf._ops.creation import eye
from tinytf._ops.products import einsum, matmul, matvec, tensordot
from tinytf._ops.shapes import matrix_transpose, matrix_transpose as transpose

__all__ = ["einsum", "eye", "matmul", "matrix_transpose", "matvec", "tensordot", "transpose"]
