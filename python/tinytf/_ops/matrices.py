"""Diagonals, solvers and norms."""

from __future__ import annotations

import math
from typing import Any

from tinytf._core import raw_ops
from tinytf._core.conversion import convert_to_tensor
from tinytf._core.scopes import name_scope
from tinytf._core.tensor import Tensor
from tinytf._ops import array_ops, math_ops
from tinytf._ops.arguments import Name, either, positive_axis, thin
from tinytf._ops.decompositions import svd

band_part = thin(
    "MatrixBandPart",
    "input num_lower num_upper",
    "Matrices zeroed outside a band around the diagonal. A negative count keeps that whole side.",
)
cholesky = thin("Cholesky", "input", "The lower triangular L with `L @ adjoint(L) == input`.")
cross = thin("Cross", "a b", "The cross product along a last axis of size 3.")
det = thin("MatrixDeterminant", "input", "The determinant of each matrix.")
inv = thin("MatrixInverse", "input", "The inverse of each matrix.", adjoint=False)
slogdet = thin("LogMatrixDeterminant", "input", "Each determinant's sign and log magnitude.")
solve = thin("MatrixSolve", "matrix rhs", "The x with `matrix @ x == rhs`.", adjoint=False)
triangular_solve = thin(
    "MatrixTriangularSolve", "matrix rhs", "`solve` for a triangle.", lower=True, adjoint=False
)
tensor_diag = thin("Diag", "diagonal", "A tensor of twice the rank, with this diagonal.")
tensor_diag_part = thin("DiagPart", "input", "Undoes `tensor_diag`.")


def _is_main(k: Any) -> bool:
    return isinstance(k, int) and k == 0


def diag(
    diagonal: Any,
    name: Name = "diag",
    k: Any = 0,
    num_rows: Any = -1,
    num_cols: Any = -1,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Matrices whose diagonal `k`, or band of diagonals, is the last axis of `diagonal`."""
    if _is_main(k) and (num_rows, num_cols, padding_value) == (-1, -1, 0):
        return raw_ops.MatrixDiag(diagonal=diagonal, name=name)
    return raw_ops.MatrixDiagV3(
        diagonal=diagonal,
        k=k,
        num_rows=num_rows,
        num_cols=num_cols,
        padding_value=padding_value,
        align=align,
        name=name,
    )


def diag_part(
    input: Any,
    name: Name = "diag_part",
    k: Any = 0,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """The diagonal `k`, or a band of diagonals, of each matrix."""
    if _is_main(k):
        return raw_ops.MatrixDiagPart(input=input, name=name)
    return raw_ops.MatrixDiagPartV3(
        input=input, k=k, padding_value=padding_value, align=align, name=name
    )


def set_diag(
    input: Any, diagonal: Any, name: Name = "set_diag", k: Any = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """The matrices with the diagonal `k`, or a band of diagonals, replaced."""
    if _is_main(k):
        return raw_ops.MatrixSetDiag(input=input, diagonal=diagonal, name=name)
    return raw_ops.MatrixSetDiagV3(input=input, diagonal=diagonal, k=k, align=align, name=name)


def trace(x: Any, name: Name = None) -> Tensor:
    """The sum of each matrix's diagonal."""
    with name_scope(name, "Trace", [x]) as scope:
        return math_ops.reduce_sum(diag_part(x), [-1], name=scope)


def adjoint(matrix: Any, name: Name = None) -> Tensor:
    """The conjugate transpose of each matrix."""
    return array_ops.matrix_transpose(matrix, name or "adjoint", conjugate=True)


def cholesky_solve(chol: Any, rhs: Any, name: Name = None) -> Tensor:
    """`solve` for the matrices whose `cholesky` factor is `chol`."""
    with name_scope(name, "cholesky_solve", [chol, rhs]):
        return triangular_solve(chol, triangular_solve(chol, rhs), adjoint=True)


def logdet(matrix: Any, name: Name = None) -> Tensor:
    """The logarithm of the magnitude of each matrix's determinant."""
    with name_scope(name, "logdet", [matrix]):
        return math_ops.real(slogdet(matrix)[1])


def _matrix_norm(tensor: Tensor, ord: Any, axes: tuple[int, ...]) -> Tensor:
    if ord == 2:
        rank = len(tensor.shape)
        pair = [positive_axis(axis, rank) for axis in axes]
        last = array_ops.transpose(tensor, [at for at in range(rank) if at not in pair] + pair)
        largest = math_ops.reduce_max(svd(last, compute_uv=False), -1)
        for axis in sorted(pair):
            largest = array_ops.expand_dims(largest, axis)
        return math_ops.cast(largest, tensor.dtype)
    if ord not in (1, math.inf):
        raise ValueError(f"ord of a matrix must be 'euclidean', 'fro', 1, 2 or inf, not {ord!r}")
    summed, other = axes if ord == 1 else axes[::-1]
    return math_ops.reduce_max(math_ops.reduce_sum(math_ops.abs(tensor), summed, True), other, True)


def _vector_norm(tensor: Tensor, ord: Any, axes: Any) -> Tensor:
    if isinstance(ord, str) or ord <= 0:
        raise ValueError(f"ord of a vector must be 'euclidean' or positive, not {ord!r}")
    sizes = math_ops.abs(tensor)
    if ord == math.inf:
        return math_ops.reduce_max(sizes, axes, True)
    if ord == 1:
        return math_ops.reduce_sum(sizes, axes, True)
    return math_ops.reduce_sum(sizes**ord, axes, True) ** (1.0 / ord)


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: Any = None,
    name: Name = None,
    keep_dims: Any = None,
) -> Tensor:
    """The norm of all elements, of the vectors along an axis, or of matrices along two."""
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    is_matrix = isinstance(axis, (tuple, list)) and len(axis) == 2 and axis[0] != axis[1]
    if not (is_matrix or axis is None or isinstance(axis, int)):
        raise ValueError(f"axis must be None, an integer or two different integers, not {axis}")
    axes = tuple(axis) if is_matrix else None if axis is None else (axis,)
    with name_scope(name, "norm", [tensor]):
        tensor = convert_to_tensor(tensor)
        if ord in ("euclidean", "fro" if is_matrix else 2):
            result = math_ops.sqrt(math_ops.reduce_sum(tensor * math_ops.conj(tensor), axes, True))
        else:
            result = (_matrix_norm if is_matrix else _vector_norm)(tensor, ord, axes)  # type: ignore[arg-type]
        return result if keepdims else array_ops.squeeze(result, axes)


def normalize(
    tensor: Any, ord: Any = "euclidean", axis: Any = None, name: Name = None
) -> tuple[Tensor, Tensor]:
    """`tensor` over its `norm`, and the norm."""
    with name_scope(name, "normalize", [tensor]):
        tensor = convert_to_tensor(tensor)
        length = math_ops.cast(norm(tensor, ord, axis, True), tensor.dtype)
        return tensor / length, length
