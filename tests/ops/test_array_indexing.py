"""Gathers, scatters, diagonals, sets and searches."""

import numpy as np
import pytest

from op_tables import check_bad_inputs, check_op, first_of_each, ints, longs, named, scalar, words
from oracle import sample

CUBE = sample(3, 4, 5)
PAIRS = ints([2, 1], [0, 3], [2, 1])
ZERO = scalar(0, "float32")
NINE = scalar(9, "float32")
ODD_FLOATS = np.array([0.0, np.nan, -0.0, 2.0, np.nan, 2.0], "float32")
ALIGNMENTS = ["LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT"]


def matrix_diag(shape, k, rows=-1, columns=-1):
    sizes = dict(num_rows=scalar(rows), num_cols=scalar(columns))
    return dict(diagonal=sample(*shape), k=scalar(k), padding_value=NINE, **sizes)


CASES = [
    ("Gather", dict(params=words(3, 2), indices=longs([2], [0]))),
    ("Gather", dict(params=sample(), indices=ints(0))),
    *[
        ("GatherV2", dict(params=CUBE, indices=indices, axis=scalar(axis), batch_dims=batch))
        for indices, axis, batch in [
            (scalar(2), 0, 0),
            (PAIRS, -1, 0),
            (PAIRS, 1, 1),
            (PAIRS, 2, 1),
            (ints(1, 0, 3), 1, 1),
            (PAIRS[:2], 1, 1),
            (PAIRS, 1, 2),
            (ints(), 1, 0),
            (ints(3), 0, 0),
            (ints(-1), 0, 0),
            (ints(0), 3, 0),
        ]
    ],
    ("GatherV2", dict(params=CUBE, indices=PAIRS, axis=2, batch_dims=-1)),
    ("GatherV2", dict(params=sample(9, 50, 70), indices=ints(*range(49, -1, -1)), axis=scalar(1))),
    *[
        ("GatherNd", dict(params=CUBE, indices=indices))
        for indices in [PAIRS, longs(1, 2, 3), ints([], []), PAIRS[:0], ints([0, 4]), ints([0] * 4)]
    ],
    ("GatherNd", dict(params=CUBE, indices=ints([0, 4], [1, 1]), bad_indices_policy="IGNORE")),
    *[
        (
            "ReverseSequence",
            dict(input=CUBE, seq_lengths=longs(*lengths), seq_dim=seq, batch_dim=batch),
        )
        for lengths, seq, batch in [
            ((4, 0, 3), 1, 0),
            ((1, 2, 3, 3, 2), 0, 2),
            ((5, 0, 3), 1, 0),
            ((1, 1), 1, 0),
        ]
    ],
    *[
        ("ScatterNd", dict(indices=indices, updates=updates, shape=ints(3, 4, 2)))
        for indices, updates in [
            (PAIRS, sample(3, 2)),
            (PAIRS, sample(3, 2, dtype="bool")),
            (PAIRS[:0], sample(0, 2)),
            (PAIRS + 1, sample(3, 2)),
            (PAIRS, sample(3, 3)),
            (ints(1, 2), sample(2)),
            (ints(1, 2), sample(2, 4, 2)),
        ]
    ],
    *[
        (f"TensorScatter{kind}", dict(tensor=CUBE, indices=PAIRS, updates=sample(3, 5)))
        for kind in ["Update", "Add", "Sub", "Min", "Max"]
    ],
    ("TensorScatterUpdate", dict(tensor=words(3), indices=longs([1]), updates=words(1))),
    (
        "TensorScatterAdd",
        dict(tensor=CUBE, indices=PAIRS + 1, updates=sample(3, 5), bad_indices_policy="IGNORE"),
    ),
    *[
        (
            "OneHot",
            dict(indices=PAIRS - 1, depth=scalar(depth), on_value=NINE, off_value=ZERO, axis=axis),
        )
        for depth, axis in [(3, -1), (2, 0), (3, 1), (0, -1), (-1, -1), (2, 3)]
    ],
    ("DynamicPartition", dict(data=sample(3, 2, 2), partitions=PAIRS, num_partitions=5)),
    ("DynamicPartition", dict(data=words(2), partitions=scalar(1), num_partitions=2)),
    ("DynamicPartition", dict(data=sample(3, 2), partitions=PAIRS, num_partitions=2)),
    *[
        (op, dict(indices=[scalar(2), ints(3, 0, 1)], data=[sample(2), sample(3, 2)]))
        for op in ["DynamicStitch", "ParallelDynamicStitch"]
    ],
    ("DynamicStitch", dict(indices=[ints(0, 1), ints(1)], data=[words(2), words(1)])),
    ("DynamicStitch", dict(indices=[ints(0), ints(1)], data=[sample(1, 2), sample(1, 3)])),
    *[("Where", dict(condition=x)) for x in [CUBE > 1.5, ODD_FLOATS, np.array(True), sample(0, 2)]],
    *[("Unique", dict(x=x)) for x in [ODD_FLOATS, words(8), ints(), PAIRS]],
    ("UniqueWithCounts", dict(x=longs(4, 4, 1, 4, 2, 1), out_idx="int64")),
    *[("UniqueV2", dict(x=PAIRS, axis=longs(*axes))) for axes in [(0,), (-1,), (), (0, 1)]],
    ("UniqueWithCountsV2", dict(x=PAIRS.T.copy(), axis=ints(1))),
    ("ListDiff", dict(x=ints(5, 1, 5, 2, 3), y=ints(3, 1, 9))),
    ("ListDiff", dict(x=words(6), y=words(2), out_idx="int64")),
    *[("InvertPermutation", dict(x=x)) for x in [longs(3, 0, 1, 2), ints(0, 0), ints(1, 2)]],
    *[
        ("UnravelIndex", dict(indices=x, dims=ints(3, 4)))
        for x in [ints(0, 7, 11), scalar(5), ints(12)]
    ],
    *[
        (
            op,
            dict(sorted_inputs=ints([1, 3, 3, 8], [0, 0, 2, 4]), values=ints([3, 0, 9], [0, 4, 1])),
        )
        for op in ["LowerBound", "UpperBound"]
    ],
    *[
        (op, dict(s0=ints(*left), s1=ints(*right)))
        for op in ["BroadcastArgs", "BroadcastGradientArgs"]
        for left, right in [((2, 1, 1), (1, 3)), ((1, 2), (1, 2)), ((), (1, 0)), ((2,), (3,))]
    ],
    *[("Diag", dict(diagonal=sample(*shape))) for shape in [(3,), (2, 2), (0,), ()]],
    *[("DiagPart", dict(input=sample(*shape))) for shape in [(3, 3), (2, 3, 2, 3), (2, 3)]],
    ("MatrixDiag", dict(diagonal=sample(2, 3))),
    ("MatrixDiagV2", matrix_diag((2, 3, 3), [-1, 1])),
    *[
        ("MatrixDiagV3", dict(matrix_diag((2, 4, 3), [-1, 2], 3, 4), align=align))
        for align in ALIGNMENTS
    ],
    *[
        ("MatrixDiagV3", matrix_diag((1, 2), *rest))
        for rest in [(1,), (-1, -1, 4), (0, 3, 3), (0, 1), ([0, 1],)]
    ],
    *[("MatrixDiagPart", dict(input=sample(*shape))) for shape in [(3, 4, 5), (0, 2), (3,)]],
    ("MatrixDiagPartV2", dict(input=CUBE, k=ints(-2, 1), padding_value=NINE)),
    *[
        ("MatrixDiagPartV3", dict(input=CUBE[0], k=scalar(k), padding_value=NINE))
        for k in [[-1, 3], -3, 5, [1, 0]]
    ],
    *[("MatrixSetDiag", dict(input=CUBE, diagonal=sample(3, width))) for width in [4, 5]],
    ("MatrixSetDiagV2", dict(input=CUBE.tolist(), diagonal=sample(3, 2, 3).tolist(), k=[2, 3])),
    (
        "MatrixSetDiagV3",
        dict(input=CUBE.tolist(), diagonal=sample(3, 4, 4).tolist(), k=[-1, 2], align="LEFT_RIGHT"),
    ),
    *[
        (
            "MatrixBandPart",
            dict(input=sample(2, 4, 3), num_lower=scalar(lower), num_upper=scalar(upper)),
        )
        for lower, upper in [(-1, 0), (0, 1), (1, -1), (5, 0)]
    ],
]


@pytest.mark.parametrize(("op", "arguments"), CASES, ids=named(CASES))
def test_op(like_tensorflow, op, arguments):
    check_op(like_tensorflow, op, arguments)


@pytest.mark.parametrize(("op", "arguments"), first_of_each(CASES))
def test_bad_inputs_raise_ordinary_errors(op, arguments):
    check_bad_inputs(op, arguments)
