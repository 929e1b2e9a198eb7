"""Diagonals, inverses, determinants, factors and solvers."""

from __future__ import annotations

from typing import Any

from tinytf._core import raw_ops
from tinytf._core.tensor import Tensor
from tinytf._gradients.ops.common import Op, attrs, conj
from tinytf._gradients.ops.products import sum_batches_to
from tinytf._gradients.registry import gradient
from tinytf._ops import array_ops


def _product(x: Tensor, y: Tensor, adj_x: bool = False, adj_y: bool = False) -> Tensor:
    return raw_ops.BatchMatMulV2(x=x, y=y, adj_x=adj_x, adj_y=adj_y)


def _adjoint(x: Tensor) -> Tensor:
    return array_ops.matrix_transpose(x, conjugate=True)


def _triangle(x: Tensor, lower: bool) -> Tensor:
    return raw_ops.MatrixBandPart(input=x, num_lower=-int(lower), num_upper=-int(not lower))


@gradient("Diag")
def _diag(op: Op, grad: Tensor) -> Tensor:
    return raw_ops.DiagPart(input=grad)


@gradient("DiagPart")
def _diag_part(op: Op, grad: Tensor) -> Tensor:
    return raw_ops.Diag(diagonal=grad)


def _band(op: Op, k_index: int) -> dict[str, Any]:
    """Which diagonals an op of any version means, as arguments of version 3."""
    if not op.type.endswith(("V2", "V3")):
        return {"k": 0}
    align = op.get_attr("align") if op.type.endswith("V3") else "LEFT_LEFT"
    return {"k": op.inputs[k_index], "align": align}


def _diagonals(x: Tensor, band: dict[str, Any]) -> Tensor:
    return raw_ops.MatrixDiagPartV3(input=x, padding_value=array_ops.zeros([], x.dtype), **band)


@gradient("MatrixDiag", "MatrixDiagV2", "MatrixDiagV3")
def _matrix_diag(op: Op, grad: Tensor) -> Any:
    return [_diagonals(grad, _band(op, 1))] + [None] * (len(op.inputs) - 1)


@gradient("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3")
def _matrix_diag_part(op: Op, grad: Tensor) -> Any:
    zeros = array_ops.zeros_like(op.inputs[0])
    result = raw_ops.MatrixSetDiagV3(input=zeros, diagonal=grad, **_band(op, 1))
    return [result] + [None] * (len(op.inputs) - 1)


@gradient("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3")
def _matrix_set_diag(op: Op, grad: Tensor) -> Any:
    band, zeros = _band(op, 2), array_ops.zeros_like(op.inputs[1])
    rest = raw_ops.MatrixSetDiagV3(input=grad, diagonal=zeros, **band)
    return [rest, _diagonals(grad, band)] + [None] * (len(op.inputs) - 2)


@gradient("MatrixBandPart")
def _band_part(op: Op, grad: Tensor) -> Any:
    _, lower, upper = op.inputs
    return raw_ops.MatrixBandPart(input=grad, num_lower=lower, num_upper=upper), None, None


@gradient("MatrixInverse")
def _inverse(op: Op, grad: Tensor) -> Tensor:
    inverse = op.outputs[0]
    result = -_product(inverse, _product(grad, inverse, adj_y=True), adj_x=True)
    return _adjoint(result) if op.get_attr("adjoint") else result


def _scaled_inverse_adjoint(op: Op, scale: Tensor) -> Tensor:
    return scale[..., None, None] * raw_ops.MatrixInverse(input=op.inputs[0], adjoint=True)


@gradient("MatrixDeterminant")
def _determinant(op: Op, grad: Tensor) -> Tensor:
    return _scaled_inverse_adjoint(op, grad * conj(op.outputs[0]))


@gradient("LogMatrixDeterminant")
def _log_determinant(op: Op, _: Any, grad: Any) -> Any:
    return array_ops.zeros_like(op.inputs[0]) if grad is None else _scaled_inverse_adjoint(op, grad)


@gradient("Cholesky")
def _cholesky(op: Op, grad: Tensor) -> Tensor:
    factor = op.outputs[0]

    def divided(x: Tensor) -> Tensor:
        return raw_ops.MatrixTriangularSolve(matrix=factor, rhs=x, adjoint=True)

    lower = _triangle(_product(factor, grad, adj_x=True), lower=True)
    diagonal = raw_ops.MatrixBandPart(input=lower, num_lower=0, num_upper=0)
    symmetric = (lower + _adjoint(lower) - (diagonal + conj(diagonal)) / 2) / 2
    return divided(_adjoint(divided(symmetric)))


def _for_matrix(op: Op, for_rhs: Tensor) -> Tensor:
    x, y = (op.outputs[0], for_rhs) if op.get_attr("adjoint") else (for_rhs, op.outputs[0])
    return -_product(x, y, adj_y=True)


@gradient("MatrixSolve")
def _solve(op: Op, grad: Tensor) -> Any:
    for_rhs = raw_ops.MatrixSolve(matrix=op.inputs[0], rhs=grad, adjoint=not op.get_attr("adjoint"))
    return lambda: _for_matrix(op, for_rhs), for_rhs


@gradient("MatrixTriangularSolve")
def _triangular_solve(op: Op, grad: Tensor) -> Any:
    matrix, rhs = op.inputs
    for_rhs = raw_ops.MatrixTriangularSolve(
        matrix=matrix, rhs=grad, adjoint=not op.get_attr("adjoint"), **attrs(op, "lower")
    )
    return (
        lambda: sum_batches_to(
            _triangle(_for_matrix(op, for_rhs), op.get_attr("lower")), matrix, rhs
        ),
        lambda: sum_batches_to(for_rhs, rhs, matrix),
    )


def _over_gaps(values: Tensor) -> Tensor:
    """`1 / (values[j] - values[i])` at [i, j], and zero where they are equal."""
    gaps = values[..., None, :] - values[..., None]
    return raw_ops.DivNoNan(x=array_ops.ones_like(gaps), y=gaps)


@gradient("SelfAdjointEigV2")
def _self_adjoint_eig(op: Op, for_values: Any, for_vectors: Any) -> Tensor:
    values, vectors = raw_ops.SelfAdjointEigV2(input=op.inputs[0], compute_v=True)
    inner = raw_ops.MatrixDiag(diagonal=values * 0 if for_values is None else for_values)
    if for_vectors is not None:
        inner += _over_gaps(values) * _product(vectors, for_vectors, adj_x=True)
    whole = _product(vectors, _product(inner, vectors, adj_y=True))
    # Only the lower triangle is read.
    lower = _triangle(whole + _adjoint(whole), lower=True)
    return lower - raw_ops.MatrixBandPart(input=lower, num_lower=0, num_upper=0) / 2


@gradient("Svd")
def _svd(op: Op, for_s: Any, for_u: Any, for_v: Any) -> Tensor:
    has_vectors = for_u is not None or for_v is not None
    if has_vectors and (op.get_attr("full_matrices") or op.inputs[0].dtype.is_complex):
        raise LookupError(f"The vectors of '{op.name}' have a gradient only if real and not full")
    s, u, v = raw_ops.Svd(input=op.inputs[0], compute_uv=True, full_matrices=False)
    total = _product(u * (s * 0 if for_s is None else for_s)[..., None, :], v, adj_y=True)

    def through(grad: Tensor, own: Tensor, other: Tensor) -> Tensor:
        mixed = _product(own, grad, adj_x=True)
        within = _over_gaps(s * s) * (mixed - _adjoint(mixed)) * s[..., None, :]
        beyond = raw_ops.DivNoNan(x=grad - _product(own, mixed), y=s[..., None, :])
        return _product(_product(own, within) + beyond, other, adj_y=True)

    total = total if for_u is None else total + through(for_u, u, v)
    return total if for_v is None else total + _adjoint(through(for_v, v, u))


@gradient("Qr")
def _qr(op: Op, for_q: Any, for_r: Any) -> Tensor:
    q, r = op.outputs
    rows, columns = (r._sizes() or [None, None])[-2:]
    may_be_tall = rows is None or columns is None or rows > columns
    if q.dtype.is_complex or (op.get_attr("full_matrices") and may_be_tall):
        raise LookupError(f"'{op.name}' has a gradient only if it is real, without full_matrices")
    for_q, for_r = (x * 0 if grad is None else grad for x, grad in ((q, for_q), (r, for_r)))
    # The columns past the first square have no part in Q.
    side = raw_ops.Shape(input=r)[-2]
    for_rest, for_r, r = for_r[..., side:], for_r[..., :side], r[..., :side]
    for_q = for_q + _product(op.inputs[0][..., side:], for_rest, adj_y=True)
    mixed = _triangle(_product(r, for_r, adj_y=True) - _product(for_q, q, adj_x=True), lower=True)
    diagonal = raw_ops.MatrixBandPart(input=mixed, num_lower=0, num_upper=0)
    whole = for_q + _product(q, mixed + _adjoint(mixed) - diagonal)
    square = _adjoint(raw_ops.MatrixTriangularSolve(matrix=r, rhs=_adjoint(whole), lower=False))
    return raw_ops.ConcatV2(values=[square, _product(q, for_rest)], axis=-1)
