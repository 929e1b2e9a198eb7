"""Factors of matrices, and what follows from them."""

from __future__ import annotations

from typing import Any

import numpy as np

from tinytf import dtypes
from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, thin

qr = thin("Qr", "input", "An orthonormal and an upper triangular factor.", full_matrices=False)
lu = thin(
    "Lu",
    "input",
    "Both triangular factors in one matrix, and the order of the rows.",
    output_idx_type=dtypes.int32,
)


def svd(
    tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: Name = None
) -> Any:
    """The singular values, largest first; with `compute_uv`, also the left and right vectors."""
    s, u, v = raw_ops.Svd(
        input=tensor, compute_uv=compute_uv, full_matrices=full_matrices, name=name
    )
    return (math_ops.real(s), u, v) if compute_uv else math_ops.real(s)


def eigh(tensor: Any, name: Name = None) -> tuple[Tensor, Tensor]:
    """The rising eigenvalues and the eigenvectors of self-adjoint matrices' lower triangles."""
    return raw_ops.SelfAdjointEigV2(input=tensor, compute_v=True, name=name)[:]


def eigvalsh(tensor: Any, name: Name = None) -> Tensor:
    """The eigenvalues that `eigh` gives."""
    return raw_ops.SelfAdjointEigV2(input=tensor, compute_v=False, name=name)[0]


def _eig(tensor: Any, compute_v: bool, name: Name) -> Any:
    tensor = convert_to_tensor(tensor)
    is_double = tensor.dtype.real_dtype.base_dtype is dtypes.float64
    kind = dtypes.complex128 if is_double else dtypes.complex64
    return raw_ops.Eig(input=tensor, Tout=kind, compute_v=compute_v, name=name)


def eig(tensor: Any, name: Name = None) -> tuple[Tensor, Tensor]:
    """The complex eigenvalues, in no set order, and eigenvectors of square matrices."""
    return _eig(tensor, True, name)[:]


def eigvals(tensor: Any, name: Name = None) -> Tensor:
    """The eigenvalues that `eig` gives."""
    return _eig(tensor, False, name)[0]


def lstsq(
    matrix: Any, rhs: Any, l2_regularizer: Any = 0.0, fast: bool = True, name: Name = None
) -> Tensor:
    """The shortest x that makes `matrix @ x - rhs` least. Only `fast` takes a regularizer."""
    damping = math_ops.to_double(convert_to_tensor(l2_regularizer, dtype_hint=dtypes.float64))
    return raw_ops.MatrixSolveLs(
        matrix=matrix, rhs=rhs, l2_regularizer=damping, fast=fast, name=name
    )


def _rounding(matrix: Tensor) -> Tensor:
    """The relative error that a factorisation of this size may have."""
    size = math_ops.cast(math_ops.reduce_max(array_ops.shape(matrix)[-2:]), matrix.dtype)
    return size * np.finfo(matrix.dtype.as_numpy_dtype).eps


def pinv(a: Any, rcond: Any = None, validate_args: bool = False, name: Name = None) -> Tensor:
    """The pseudo-inverse. Singular values under `rcond` times the largest count as zero."""
    with name_scope(name, "pinv", [a]):
        a = convert_to_tensor(a)
        rcond = 10 * _rounding(a) if rcond is None else convert_to_tensor(rcond, a.dtype)
        s, u, v = svd(a)
        is_kept = s > (rcond * math_ops.reduce_max(s, -1))[..., None]
        scaled = v / array_ops.where_v2(is_kept, s, np.inf)[..., None, :]
        return math_ops.matmul(scaled, u, adjoint_b=True)


def matrix_rank(a: Any, tol: Any = None, validate_args: bool = False, name: Name = None) -> Tensor:
    """The number of singular values above `tol`."""
    with name_scope(name, "matrix_rank", [a]):
        a = convert_to_tensor(a, dtype_hint=dtypes.float32)
        s = svd(a, compute_uv=False)
        tol = _rounding(a) * math_ops.reduce_max(s, -1, True) if tol is None else tol
        return math_ops.reduce_sum(math_ops.to_int32(s > tol), -1)


def lu_solve(
    lower_upper: Any, perm: Any, rhs: Any, validate_args: bool = False, name: Name = None
) -> Tensor:
    """`solve` for the matrices whose `lu` is given."""
    with name_scope(name, "lu_solve", [lower_upper, perm, rhs]):
        lower, upper = _triangles(convert_to_tensor(lower_upper))
        rhs = math_ops.matmul(_row_order(perm, lower), convert_to_tensor(rhs, lower.dtype))
        halfway = raw_ops.MatrixTriangularSolve(matrix=lower, rhs=rhs)
        return raw_ops.MatrixTriangularSolve(matrix=upper, rhs=halfway, lower=False)


def lu_reconstruct(
    lower_upper: Any, perm: Any, validate_args: bool = False, name: Name = None
) -> Tensor:
    """Undoes `lu`."""
    with name_scope(name, "lu_reconstruct", [lower_upper, perm]):
        lower, upper = _triangles(convert_to_tensor(lower_upper))
        return math_ops.matmul(_row_order(perm, lower), lower @ upper, transpose_a=True)


def _triangles(both: Tensor) -> tuple[Tensor, Tensor]:
    upper = raw_ops.MatrixBandPart(input=both, num_lower=0, num_upper=-1)
    return both - upper + array_ops.eye(array_ops.shape(both)[-1], dtype=both.dtype), upper


def _row_order(perm: Any, like: Tensor) -> Tensor:
    return array_ops.one_hot(perm, array_ops.shape(like)[-1], dtype=like.dtype)


class LinearOperatorLowerTriangular:
    """The lower triangles of a batch of square matrices. The hints change no result."""

    def __init__(
        self,
        tril: Any,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorLowerTriangular",
    ) -> None:
        # A variable is read at each use.
        self.tril = tril if hasattr(tril, "assign") else convert_to_tensor(tril, name="tril")
        self.shape, self.dtype = self.tril.shape.with_rank_at_least(2), self.tril.dtype.base_dtype
        self.name = name

    def to_dense(self, name: Name = "to_dense") -> Tensor:
        """The matrices, with zeros above the diagonal."""
        return raw_ops.MatrixBandPart(input=self.tril, num_lower=-1, num_upper=0, name=name)

    def diag_part(self, name: Name = "diag_part") -> Tensor:
        """The diagonals."""
        return raw_ops.MatrixDiagPart(input=self.tril, name=name)

    def determinant(self, name: Name = "det") -> Tensor:
        """The product of each diagonal."""
        return math_ops.reduce_prod(self.diag_part(), -1, name=name)

    def log_abs_determinant(self, name: Name = "log_abs_det") -> Tensor:
        """The logarithm of each determinant's magnitude."""
        return math_ops.reduce_sum(math_ops.log(math_ops.abs(self.diag_part())), -1, name=name)

    def matmul(
        self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: Name = "matmul"
    ) -> Tensor:
        """The matrices times `x`."""
        return math_ops.matmul(
            self.to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg, name=name
        )

    def matvec(self, x: Any, adjoint: bool = False, name: Name = "matvec") -> Tensor:
        """The matrices times vectors."""
        return self.matmul(convert_to_tensor(x)[..., None], adjoint, name=name)[..., 0]

    def solve(
        self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: Name = "solve"
    ) -> Tensor:
        """Undoes `matmul`."""
        rhs = array_ops.matrix_transpose(rhs, conjugate=True) if adjoint_arg else rhs
        return raw_ops.MatrixTriangularSolve(matrix=self.tril, rhs=rhs, adjoint=adjoint, name=name)
