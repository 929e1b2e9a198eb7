import numpy as np
import pytest

import tinytf as tf
from oracle import run_op, sample

inf, nan = np.inf, np.nan
REDUCTIONS = ["Sum", "Mean", "Max", "Min", "Prod", "EuclideanNorm"]
SEGMENT_KINDS = ["Sum", "Prod", "Max", "Min"]
SPARSE_KINDS = ["Sum", "Mean", "SqrtN"]
LAYOUTS = [
    ((3, 70), [-1]),
    ((2, 40000), [1]),
    ((300, 85), [0]),
    ((3, 20000), [0]),
    ((2, 14, 14, 100), [1, 2]),
    ((5, 1, 6, 7, 3), [0, 1, 3]),
    ((130, 130, 3), [0, 1, 2]),
    ((4, 5), []),
]
TIES = np.float32([[1, 3, 3, -2, 1], [0, 0, -1, 5, -1]])
PICKS = dict(indices=np.int32([3, 0, 3, 1]), segment_ids=np.int32([0, 0, 2, 2]))


def scalar(value):
    return np.array(value, "int32")


CASES = [
    *[
        (op, dict(input=x, axis=np.int32(axis), keep_dims=keep))
        for op in REDUCTIONS
        for x, axis, keep in [
            (sample(2, 3, 4), [0, -1], True),
            (sample(3, 4, dtype="float64"), [0], False),
            (sample(3, 4, dtype="int32", low=-20, high=20), [1], False),
            (sample(2, 0), [1], False),
            (sample(2, 0, dtype="int64"), [1], False),
            (np.float32([[1, nan, 2], [inf, 1, -1]]), [1], False),
        ]
    ],
    *[(op, dict(input=sample(3, dtype="complex64"), axis=[0])) for op in ["Mean", "EuclideanNorm"]],
    *[(op, dict(input=np.int8([100, 90, 80]), axis=[0])) for op in ["Sum", "Mean"]],
    ("Max", dict(input=np.zeros(0, "int8"), axis=[0])),
    ("Sum", dict(input=sample(2, 3), axis=np.int32([1, -1]))),
    ("Sum", dict(input=sample(), axis=scalar(0))),
    *[(op, dict(input=TIES > 0, axis=np.int64([0]))) for op in ["All", "Any"]],
    *[
        (op, dict(input=x, dimension=scalar(axis), output_type="int32"))
        for op in ["ArgMax", "ArgMin"]
        for x, axis in [(TIES, -1), (TIES > 0, 1), (sample(3, 4, 2), 1), (sample(0, 2), 0)]
    ],
    ("L2Loss", dict(t=sample(30, 40))),
    ("BiasAddGrad", dict(out_backprop=sample(2, 3, 4))),
    ("BiasAddGrad", dict(out_backprop=sample(2, 3, 4, 5), data_format="NCHW")),
    *[
        (op, dict(x=sample(2, 3, 2), axis=scalar(-2), exclusive=exclusive, reverse=reverse))
        for op in ["Cumsum", "Cumprod", "CumulativeLogsumexp"]
        for exclusive, reverse in [(False, False), (True, True)]
    ],
    ("Cumsum", dict(x=np.uint8([200, 100, 7]), axis=scalar(0), reverse=True)),
    ("Cumsum", dict(x=sample(3), axis=scalar(1))),
    *[("TopKV2", dict(input=TIES, k=scalar(k))) for k in (0, 1, 4, 6)],
    ("TopKV2", dict(input=sample(50, 300, dtype="int64", high=90), k=7, index_type="int64")),
    ("InTopK", dict(predictions=TIES, targets=np.int32([2, 0]), k=1)),
    ("InTopKV2", dict(predictions=TIES, targets=np.int32([7, 1]), k=scalar(2))),
    *[("NthElement", dict(input=TIES, n=scalar(n), reverse=n == 1)) for n in (1, 3, 5)],
    *[
        (f"Segment{kind}", dict(data=sample(4, 2, dtype=dtype), segment_ids=np.int32([1, 1, 3, 3])))
        for kind in [*SEGMENT_KINDS, "Mean"]
        for dtype in ["float32", "int32"]
    ],
    ("SegmentSum", dict(data=sample(2), segment_ids=np.int32([1, 0]))),
    *[
        (
            f"UnsortedSegment{kind}",
            dict(data=data, segment_ids=np.int64([[2, -1], [0, 2]]), num_segments=scalar(3)),
        )
        for kind in SEGMENT_KINDS
        for data in [sample(2, 2, 3), sample(2, 2, dtype="int16", high=9)]
    ],
    ("UnsortedSegmentSum", dict(data=sample(1), segment_ids=np.int32([2]), num_segments=2)),
    *[
        (f"SparseSegment{kind}{suffix}", arguments | PICKS)
        for kind in SPARSE_KINDS
        for suffix, arguments in [
            ("", dict(data=sample(4, 2))),
            ("WithNumSegments", dict(data=sample(4), num_segments=scalar(5))),
            ("Grad", dict(grad=sample(3, 2), output_dim0=scalar(5))),
            ("GradV2", dict(grad=sample(3, 2), dense_output_dim0=scalar(5))),
        ]
    ],
    ("SparseSegmentSum", dict(data=sample(3), **PICKS)),
    ("Bincount", dict(arr=np.int32([[1, 9], [1, 0]]), size=scalar(3), weights=sample(2, 2))),
    ("Bincount", dict(arr=np.int32([2, 2]), size=scalar(3), weights=np.int64([]))),
    ("Bincount", dict(arr=np.int32([-1]), size=scalar(3), weights=sample(0))),
    *[
        (
            "DenseBincount",
            dict(input=np.int32(x), size=scalar(3), weights=sample(0), binary_output=binary),
        )
        for x, binary in [([[1, 1, 5], [0, 2, 2]], False), ([1, 1], True)]
    ],
    ("Bucketize", dict(input=np.float32([-3, 0, 0.5, 1, 9, nan]), boundaries=[0.0, 1.0, 1.0, 4.0])),
    ("Bucketize", dict(input=np.int32([1]), boundaries=[2.0, 1.0])),
    ("HistogramFixedWidth", dict(values=sample(90), value_range=np.float32([-1, 1.5]), nbins=4)),
    ("HistogramFixedWidth", dict(values=sample(2), value_range=np.float32([1, 1]), nbins=4)),
]


@pytest.mark.parametrize(("op", "arguments"), CASES)
def test_op(like_tensorflow, op, arguments):
    like_tensorflow(lambda tf: run_op(tf, op, **arguments))


@pytest.mark.parametrize("k", [1, 2, 7, 12, 39, 40])
def test_an_unsorted_top_k_has_the_same_order(like_tensorflow, k):
    x = sample(20, 40, dtype="int32", high=30)
    like_tensorflow(lambda tf: run_op(tf, "TopKV2", input=x, k=k, sorted=False))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("shape", "axes"), LAYOUTS, ids=str)
def test_any_layout_agrees_with_numpy(shape, axes, dtype):
    x = sample(*shape, dtype=dtype, low=0)
    for op, function in [("Mean", np.mean), ("Min", np.min)]:
        [got] = run_op(tf, op, input=x, axis=np.int32(axes))["results"]
        np.testing.assert_allclose(got, function(x.astype(float), tuple(axes)), 2e-6)


@pytest.mark.parametrize("shape", [(1 << 21,), (1 << 20, 2)], ids=str)
def test_a_long_sum_is_accurate_and_the_same_on_any_number_of_threads(shape):
    values = sample(*shape, low=0)
    x = tf.placeholder(tf.float32)
    total = tf.raw_ops.Sum(input=x, axis=0)
    results = []
    for threads in (1, 3):
        with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session:
            results.append(session.run(total, {x: values}))
    np.testing.assert_array_equal(*results)
    np.testing.assert_allclose(results[0], values.sum(0, float), 1e-6)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
@pytest.mark.parametrize(
    ("shape", "axis"), [((600_001,), 0), ((700, 500), 0), ((900, 401), 1), ((3, 300, 1001), 1)]
)
def test_narrow_integers_are_reduced_in_slabs(dtype, shape, axis):
    values = np.random.default_rng(0).integers(0, 250, shape).astype(dtype)
    x = tf.placeholder(dtype)
    got = tf.Session().run(
        [f(x, axis) for f in (tf.reduce_max, tf.reduce_sum, tf.reduce_mean)], {x: values}
    )
    total = values.sum(axis, np.int64)
    for one, expected in zip(got, [values.max(axis), total, total // shape[axis]], strict=True):
        np.testing.assert_array_equal(one, expected.astype(dtype), strict=True)
