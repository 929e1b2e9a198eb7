"""Reshapes, fills, joins and splits."""

import numpy as np
import pytest

from op_tables import check_bad_inputs, check_op, first_of_each, ints, longs, named, scalar, words
from oracle import run, sample

CUBE = sample(2, 3, 4)


def range_of(start, limit, delta, dtype):
    bounds = zip(["start", "limit", "delta"], [start, limit, delta], strict=True)
    return "Range", {name: scalar(value, dtype) for name, value in bounds}


CASES = [
    ("Shape", dict(input=CUBE)),
    ("Shape", dict(input=sample(), out_type="int64")),
    ("ShapeN", dict(input=[CUBE, sample(0, 2)])),
    ("Size", dict(input=words(3, 2), out_type="int64")),
    ("Rank", dict(input=CUBE)),
    *[
        ("Reshape", dict(tensor=CUBE, shape=ints(*shape)))
        for shape in [(4, -1), (24,), (5, -1), (-1, -1), (-2, 12), (2, 2), (0, -1)]
    ],
    ("Reshape", dict(tensor=sample(0, 6), shape=longs(0, -1, 2))),
    ("Reshape", dict(tensor=sample(0, 6), shape=longs(-1, 3))),
    ("Reshape", dict(tensor=words(1, 1), shape=ints())),
    *[("ExpandDims", dict(input=CUBE, axis=scalar(axis))) for axis in [0, -1, 3, -4, 4]],
    ("ExpandDims", dict(input=sample(), axis=ints(0))),
    *[("Squeeze", dict(input=sample(1, 3, 1), axis=axis)) for axis in [[], [-1], [0, 0], [1], [3]]],
    ("Fill", dict(dims=ints(2, 9), value=sample(dtype="float16"))),
    ("Fill", dict(dims=longs(), value=words())),
    ("Fill", dict(dims=ints(2, -1), value=sample())),
    ("Fill", dict(dims=ints(2), value=sample(2))),
    ("Empty", dict(shape=ints(2, 9), dtype="float32", init=True)),
    *[("ZerosLike", dict(x=x)) for x in [CUBE, words(2), sample(3, dtype="bool")]],
    *[("OnesLike", dict(x=sample(5, dtype=dtype))) for dtype in ["complex64", "bool", "uint8"]],
    range_of(9, -3, -4, "int32"),
    range_of(-(2**62), 2**62 + 5, 2**61, "int64"),
    range_of(3, 3, 1, "int32"),
    range_of(3, 1, 1, "int32"),
    range_of(1, 3, 0, "int64"),
    range_of(0.1, 0.4, 0.1, "float32"),
    range_of(0.1, 0.4, 0.1, "float64"),
    range_of(1.0, 1.3, 0.1, "float64"),
    range_of(0.7, 2.2, 0.3, "float32"),
    range_of(0.5, 3000, 0.01, "float32"),
    range_of(0, np.inf, 1, "float32"),
    *[
        ("LinSpace", dict(start=scalar(1, "float32"), stop=scalar(-2, "float32"), num=scalar(num)))
        for num in [7, 1, 0]
    ],
    *[("Pack", dict(values=[CUBE, -CUBE, CUBE], axis=axis)) for axis in [0, 2, -1, 4]],
    ("Pack", dict(values=[words(), words()])),
    ("Pack", dict(values=[sample(2), sample(3)])),
    *[("Unpack", dict(value=CUBE, num=n, axis=axis)) for n, axis in [(2, 0), (4, -1), (2, 1)]],
    ("Unpack", dict(value=words(2, 2), num=2, axis=1)),
    ("Concat", dict(concat_dim=scalar(1), values=[CUBE, sample(2, 1, 4)])),
    *[("ConcatV2", dict(values=[CUBE, -CUBE], axis=scalar(axis))) for axis in [0, -1, 3]],
    ("ConcatV2", dict(values=[words(2, 0), words(2, 3), words(2, 1)], axis=scalar(1, "int64"))),
    ("ConcatV2", dict(values=[sample(300, 130), sample(300, 1)], axis=scalar(1))),
    ("ConcatV2", dict(values=[sample(40000), sample(7), sample(30000)], axis=scalar(0))),
    ("ConcatV2", dict(values=[CUBE, sample(2, 2, 3)], axis=scalar(1))),
    ("ConcatV2", dict(values=[sample(), sample()], axis=scalar(0))),
    ("ConcatOffset", dict(concat_dim=scalar(-1), shape=[ints(2, 3), ints(2, 5), ints(2, 1)])),
    ("ConcatOffset", dict(concat_dim=scalar(0), shape=[ints(2, 3), ints(2, 5)])),
    *[
        ("Split", dict(axis=scalar(axis), value=CUBE, num_split=count))
        for axis, count in [(0, 2), (-1, 2), (1, 1), (1, 2), (3, 1)]
    ],
    *[
        ("SplitV", dict(value=CUBE, size_splits=longs(*sizes), axis=scalar(2), num_split=3))
        for sizes in [(1, 0, 3), (1, -1, 1), (-1, -1, 1), (1, 1, 1), (3, -1, 2)]
    ],
    *[
        ("Bitcast", dict(input=sample(3, 2, dtype=source), type=target))
        for source, target in [("float32", "int32"), ("int32", "uint8"), ("int16", "int32")]
    ],
    ("Bitcast", dict(input=sample(3, dtype="complex64"), type="int64")),
    ("Bitcast", dict(input=sample(3, dtype="uint8", low=0), type="int32")),
]


@pytest.mark.parametrize(("op", "arguments"), CASES, ids=named(CASES))
def test_op(like_tensorflow, op, arguments):
    check_op(like_tensorflow, op, arguments)


def test_known_sizes_flow_through_shape_arithmetic(like_tensorflow):
    def compute(tf):
        ops = tf.raw_ops
        x = tf.placeholder("float32", [None, 3, 4])
        shape = ops.Shape(input=x)
        last = ops.StridedSlice(input=shape, begin=[-1], end=[0], strides=[1], shrink_axis_mask=1)
        front = ops.StridedSlice(input=shape, begin=[0], end=[2], strides=[1])
        built = [
            ops.Pack(values=[ops.Size(input=x), last]),
            ops.ConcatV2(values=[front, [5]], axis=0),
        ]
        filled = [ops.Fill(dims=dims, value=1.0) for dims in built]
        return [str(t.shape) for t in filled], run(tf, built, {x: CUBE})

    like_tensorflow(compute)


def test_a_fed_size_overrides_what_was_inferred(like_tensorflow):
    def compute(tf):
        shape = tf.raw_ops.Shape(input=tf.placeholder("float32", [None, 3]))
        sizes = tf.raw_ops.Unpack(value=shape, num=2)
        picked = tf.raw_ops.GatherV2(params=shape, indices=[1, 1], axis=0)
        return run(tf, [sizes, picked], {shape: [7, 8]})

    like_tensorflow(compute)


@pytest.mark.parametrize(("op", "arguments"), first_of_each(CASES))
def test_bad_inputs_raise_ordinary_errors(op, arguments):
    check_bad_inputs(op, arguments)
