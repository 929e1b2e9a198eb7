# Written by scripts/write_stubs.py.
from tinytf._nn.normalization import l2_normalize
from tinytf._ops.clipping import global_norm
from tinytf._ops.creation import eye
from tinytf._ops.decompositions import LinearOperatorLowerTriangular, eigh, eigvalsh, lstsq, lu, lu_reconstruct, lu_solve, matrix_rank, pinv, qr, svd
from tinytf._ops.matrices import adjoint, band_part, cholesky, cholesky_solve, cross, det, diag, diag_part, inv, logdet, norm, normalize, set_diag, slogdet, solve, tensor_diag, tensor_diag_part, trace, triangular_solve
from tinytf._ops.products import einsum, matmul, matvec, tensordot
from tinytf._ops.shapes import matrix_transpose, matrix_transpose as transpose
__all__ = ['l2_normalize', 'global_norm', 'eye', 'LinearOperatorLowerTriangular', 'eigh', 'eigvalsh', 'lstsq', 'lu', 'lu_reconstruct', 'lu_solve', 'matrix_rank', 'pinv', 'qr', 'svd', 'adjoint', 'band_part', 'cholesky', 'cholesky_solve', 'cross', 'det', 'diag', 'diag_part', 'inv', 'logdet', 'norm', 'normalize', 'set_diag', 'slogdet', 'solve', 'tensor_diag', 'tensor_diag_part', 'trace', 'triangular_solve', 'einsum', 'matmul', 'matvec', 'tensordot', 'matrix_transpose', 'transpose']
