"""Linear algebra."""

from tinytf._names import export as _export

_NAMES = """
_nn.normalization: l2_normalize
_ops.clipping: global_norm
_ops.creation: eye
_ops.decompositions: LinearOperatorLowerTriangular eigh eigvalsh lstsq lu lu_reconstruct lu_solve
    matrix_rank pinv qr svd
_ops.matrices: adjoint band_part cholesky cholesky_solve cross det diag diag_part inv logdet norm
    normalize set_diag slogdet solve tensor_diag tensor_diag_part trace triangular_solve
_ops.products: einsum matmul matvec tensordot
_ops.shapes: matrix_transpose transpose=matrix_transpose
"""
_export(globals(), _NAMES)
