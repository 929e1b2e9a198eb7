import numpy as np
import pytest

import tinytf as tf
from op_tables import check_bad_inputs, check_op, first_of_each, ints, longs, named, scalar, words
from oracle import run, sample

PLACES = longs([0, 1], [0, 3], [2, 0], [2, 2], [3, 3])
SHUFFLED = PLACES[[3, 0, 4, 2, 1]]
VALUES = sample(5)
SHAPE = longs(5, 4)
NINE = scalar(9, "float32")
SPLITS = longs(0, 2, 2, 5)
OUTER_SPLITS = longs(0, 1, 3)


def entries(prefix, indices=PLACES, values=VALUES, shape=SHAPE):
    return {f"{prefix}indices": indices, f"{prefix}values": values, f"{prefix}shape": shape}


def to_dense(indices, shape, values, **attrs):
    given = dict(sparse_indices=indices, output_shape=shape, sparse_values=values)
    return "SparseToDense", dict(given, default_value=NINE, **attrs)


def padded(shape, values, default, tensors, kinds):
    given = dict(shape=shape, values=values, default_value=default)
    return "RaggedTensorToTensor", dict(
        given, row_partition_tensors=tensors, row_partition_types=kinds
    )


def gathered(splits, indices):
    given = dict(params_nested_splits=splits, params_dense_values=sample(5, 2), indices=indices)
    return "RaggedGather", dict(given, OUTPUT_RAGGED_RANK=len(splits) + indices.ndim - 1)


CASES = [
    to_dense(PLACES, SHAPE, VALUES),
    to_dense(ints(0, 2), ints(4), sample()),
    to_dense(scalar(1), ints(2), sample()),
    to_dense(SHUFFLED, SHAPE, VALUES),
    to_dense(SHUFFLED, SHAPE, VALUES, validate_indices=False),
    to_dense(ints(1, 1), ints(4), sample(2)),
    to_dense(PLACES, longs(3, 4), VALUES, validate_indices=False),
    *[
        ("SparseTensorDenseAdd", dict(entries("a_"), b=sample(*shape)))
        for shape in [(5, 4), (4, 5)]
    ],
    *[
        (
            "SparseTensorDenseMatMul",
            dict(
                entries("a_", SHUFFLED, sample(5, dtype=dtype)),
                b=sample(*shape, dtype=dtype),
                adjoint_a=a,
                adjoint_b=b,
            ),
        )
        for shape, dtype, a, b in [
            ((4, 3), "float32", False, False),
            ((4, 30000), "float32", False, False),
            ((5, 2), "float64", True, False),
            ((2, 5), "complex64", True, True),
            ((5, 3), "float32", False, False),
        ]
    ],
    ("SparseTensorDenseMatMul", dict(entries("a_", shape=longs(3, 4)), b=sample(4, 2))),
    *[
        (f"SparseDenseCwise{kind}", dict(entries("sp_"), dense=sample(*shape)))
        for kind, shape in [
            ("Mul", (5, 1)),
            ("Div", (4,)),
            ("Add", ()),
            ("Mul", (3,)),
            ("Mul", (2, 5, 4)),
        ]
    ],
    ("SparseReorder", entries("input_", SHUFFLED, words(5))),
    *[
        ("SparseReshape", dict(input_indices=PLACES, input_shape=SHAPE, new_shape=longs(*shape)))
        for shape in [(2, -1, 2), (20,), (5, 4), (3, -1), (-1, -1)]
    ],
    *[
        (
            "SparseFillEmptyRows",
            dict(
                indices=indices,
                values=VALUES[: len(indices)],
                dense_shape=shape,
                default_value=NINE,
            ),
        )
        for indices, shape in [
            (PLACES, SHAPE),
            (SHUFFLED, SHAPE),
            (PLACES[:0], longs(2, 2)),
            (PLACES[:0], longs(0, 2)),
            (PLACES, longs(3, 4)),
        ]
    ],
    ("SparseFillEmptyRowsGrad", dict(reverse_index_map=longs(3, 0), grad_values=VALUES)),
    *[
        (
            "SparseConcat",
            dict(
                indices=[PLACES, PLACES[:2]],
                values=[VALUES, sample(2)],
                shapes=[SHAPE, shape],
                concat_dim=axis,
            ),
        )
        for shape, axis in [(longs(1, 4), 0), (longs(5, 6), -1), (longs(1, 6), 0)]
    ],
    *[
        ("SparseSlice", dict(entries(""), start=longs(*start), size=longs(*size)))
        for start, size in [((0, 1), (3, 9)), ((7, 0), (1, 1))]
    ],
    *[
        ("SparseReduceSum", dict(entries("input_", SHUFFLED), reduction_axes=axes, keep_dims=keep))
        for axes, keep in [
            (scalar(-1), False),
            (ints(0), True),
            (ints(0, 1), False),
            (ints(), False),
            (ints(2), False),
        ]
    ],
    *[
        (
            "SparseAdd",
            dict(
                **entries("a_"),
                **entries("b_", longs([0, 3], [1, 1], [3, 3], [4, 0]), sample(4), shape),
                thresh=scalar(thresh, "float32"),
            ),
        )
        for shape, thresh in [(SHAPE, 0), (SHAPE, 9), (longs(5, 5), 0)]
    ],
    (
        "SparseAddGrad",
        dict(
            backprop_val_grad=sample(4),
            a_indices=PLACES[:3],
            b_indices=PLACES[2:],
            sum_indices=PLACES[1:],
        ),
    ),
    ("SparseSoftmax", entries("sp_", PLACES)),
    *[
        (
            op,
            dict(
                rows,
                values=longs(1, 1, 0, 7, 2),
                size=scalar(3, "int64"),
                weights=weights,
                binary_output=binary,
            ),
        )
        for op, rows in [
            ("SparseBincount", dict(indices=PLACES, dense_shape=SHAPE)),
            ("RaggedBincount", dict(splits=SPLITS)),
        ]
        for weights, binary in [(ints(), False), (VALUES, False), (sample(0), True)]
    ],
    (
        "SparseBincount",
        dict(
            indices=longs([0], [3]),
            values=ints(1, 1),
            dense_shape=longs(4),
            size=scalar(2),
            weights=ints(),
        ),
    ),
    ("RaggedBincount", dict(splits=longs(0, 1), values=ints(-1), size=scalar(2), weights=ints())),
    ("RaggedRange", dict(starts=ints(0, 5, 9), limits=ints(3, 2, 1), deltas=ints(2, 1, -3))),
    (
        "RaggedRange",
        dict(
            starts=sample(3),
            limits=scalar(2, "float32"),
            deltas=scalar(0.7, "float32"),
            Tsplits="int32",
        ),
    ),
    ("RaggedRange", dict(starts=scalar(0), limits=scalar(3), deltas=scalar(1))),
    ("RaggedRange", dict(starts=ints(0), limits=ints(3), deltas=ints(0))),
    ("RaggedRange", dict(starts=ints(0, 1), limits=ints(3), deltas=scalar(1))),
    ("RaggedTensorToSparse", dict(rt_nested_splits=[SPLITS], rt_dense_values=words(5))),
    (
        "RaggedTensorToSparse",
        dict(rt_nested_splits=[OUTER_SPLITS, SPLITS], rt_dense_values=sample(5, 2)),
    ),
    ("RaggedTensorToSparse", dict(rt_nested_splits=[longs(0, 4)], rt_dense_values=VALUES)),
    gathered([SPLITS], ints(2, 1, 0, 2)),
    gathered([OUTER_SPLITS, SPLITS], longs([1, 0], [0, 0])),
    gathered([SPLITS], ints(3)),
    padded(-1, VALUES, NINE, [SPLITS], ["ROW_SPLITS"]),
    padded([4, 2], words(5), scalar(b"-", object), [SPLITS], ["ROW_SPLITS"]),
    padded([-1, 1, -1, 2], sample(5, 2), sample(2), [OUTER_SPLITS, SPLITS], ["ROW_SPLITS"] * 2),
    padded(
        [-1, -1],
        VALUES,
        NINE,
        [scalar(4, "int64"), longs(0, 0, 2, 2, 2)],
        ["FIRST_DIM_SIZE", "VALUE_ROWIDS"],
    ),
    padded(-1, sample(0), NINE, [longs(0)], ["ROW_SPLITS"]),
    padded([3], VALUES, NINE, [SPLITS], ["ROW_SPLITS"]),
    padded(-1, VALUES, sample(2), [SPLITS], ["ROW_SPLITS"]),
]


@pytest.mark.parametrize(("op", "arguments"), CASES, ids=named(CASES))
def test_op(like_tensorflow, op, arguments):
    check_op(like_tensorflow, op, arguments)


@pytest.mark.parametrize(("op", "arguments"), first_of_each(CASES))
def test_bad_inputs_raise_ordinary_errors(op, arguments):
    check_bad_inputs(op, arguments)


@pytest.mark.parametrize(
    "function", [tf.sparse.softmax, lambda x: tf.sparse.add(x, tf.sparse.reorder(x))]
)
def test_the_order_of_entries_changes_no_result(function):
    shuffled = tf.SparseTensor(SHUFFLED, VALUES, SHAPE)
    results = [function(x) for x in (shuffled, tf.sparse.reorder(shuffled))]
    np.testing.assert_array_equal(
        *run(tf, [tf.sparse.to_dense(tf.sparse.reorder(x)) for x in results])
    )
