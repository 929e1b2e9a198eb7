import numpy as np
import pytest

from oracle import run_op, sample

SINGULAR = np.float32([[1, 2], [2, 4]])
UNARY = ["Cholesky", "MatrixInverse", "MatrixDeterminant", "LogMatrixDeterminant"]


def definite(*shape, dtype):
    root = sample(*shape, dtype=dtype)
    return root @ root.conj().swapaxes(-1, -2) + np.eye(shape[-1], dtype=dtype)


CASES = [
    *[(op, dict(input=x)) for op in UNARY for x in (SINGULAR, sample(2, 0, 0), sample(2, 3))],
    *[
        case
        for dtype in ["float32", "float64", "complex128"]
        for matrix, rhs in [(sample(2, 4, 4, dtype=dtype), sample(2, 4, 3, dtype=dtype))]
        for case in [
            ("Cholesky", dict(input=definite(2, 4, 4, dtype=dtype))),
            *[(op, dict(input=matrix)) for op in UNARY[1:]],
            ("MatrixInverse", dict(input=matrix, adjoint=True)),
            ("MatrixSolve", dict(matrix=matrix, rhs=rhs)),
            ("MatrixSolve", dict(matrix=matrix, rhs=rhs, adjoint=True)),
            ("MatrixTriangularSolve", dict(matrix=matrix, rhs=rhs[0])),
            ("MatrixTriangularSolve", dict(matrix=matrix[0], rhs=rhs, lower=False)),
            ("MatrixTriangularSolve", dict(matrix=matrix, rhs=rhs, adjoint=True)),
        ]
    ],
    ("MatrixSolve", dict(matrix=SINGULAR, rhs=sample(2, 1))),
    ("MatrixSolve", dict(matrix=sample(2, 2), rhs=sample(3, 1))),
]


@pytest.mark.parametrize(("op", "arguments"), CASES)
def test_op(like_tensorflow, op, arguments):
    like_tensorflow(lambda tf: run_op(tf, op, **arguments))
