"""Slices, transposes, tiles, pads and moves of blocks."""

import numpy as np
import pytest

import tinytf as tf
from op_tables import check_bad_inputs, check_op, first_of_each, ints, longs, named, scalar, words
from oracle import run, run_op, sample

CUBE = sample(3, 4, 5)
IMAGES = sample(2, 4, 6, 4)


def bounds(begin, end, strides, /, **masks):
    masks = {f"{name}_mask": mask for name, mask in masks.items()}
    return dict(begin=ints(*begin), end=ints(*end), strides=ints(*strides), **masks)


SLICES = [
    bounds([1], [3], [1]),
    bounds([-1, 0, 9], [-9, 4, 0], [-1, 3, -2]),
    bounds([0, 0], [0, 0], [1, -1], begin=3, end=2),
    bounds([0, -2], [0, 0], [1, 1], ellipsis=1, shrink_axis=2),
    bounds([0, 0, 0, 1], [0, 0, 0, 4], [1, 1, 1, 2], ellipsis=2, new_axis=5),
    bounds([2, 1], [0, 0], [1, 1], shrink_axis=3, begin=1),
    bounds([0, 1], [0, 2], [1, 1], new_axis=1, shrink_axis=1),
    bounds([2], [1], [1]),
    bounds([], [], []),
    bounds([3], [4], [1], shrink_axis=1),
    bounds([1], [0], [-1], shrink_axis=1),
    bounds([0], [1], [0]),
    bounds([0, 0], [0, 0], [1, 1], ellipsis=3),
    bounds([0] * 4, [1] * 4, [1] * 4),
    bounds([0, 0], [1], [1]),
]


def patches(size, stride, rate, padding):
    spatial = dict(ksizes=size, strides=stride, rates=rate)
    spatial = {name: [1, *pair, 1] for name, pair in spatial.items()}
    return "ExtractImagePatches", dict(images=IMAGES, padding=padding, **spatial)


CASES = [
    *[
        ("Slice", dict(input=CUBE, begin=ints(*begin), size=ints(*size)))
        for begin, size in [
            ((1, 0, 0), (2, -1, -1)),
            ((0, 1, 2), (-1, 2, 3)),
            ((3, 0, 0), (0, 1, 1)),
            ((0, 3, 0), (1, 2, 1)),
            ((-1, 0, 0), (1, 1, 1)),
            ((0, 0), (1, 1)),
        ]
    ],
    ("Slice", dict(input=words(3, 2), begin=longs(1, 1), size=longs(2, 1))),
    *[("StridedSlice", dict(input=CUBE, **given)) for given in SLICES],
    ("StridedSlice", dict(input=sample(), **bounds([0], [0], [1], new_axis=1))),
    ("StridedSlice", dict(input=sample(0, 2), **bounds([0], [0], [-1], begin=1, end=1))),
    ("StridedSliceGrad", dict(shape=ints(3, 4, 5), dy=sample(3, 2, 2), **SLICES[1])),
    ("StridedSliceGrad", dict(shape=ints(3, 4, 5), dy=sample(3, 4), **SLICES[3])),
    ("StridedSliceGrad", dict(shape=ints(3, 4, 5), dy=sample(4, 3), **SLICES[3])),
    *[
        ("TensorStridedSliceUpdate", dict(input=CUBE, value=sample(*shape), **SLICES[1]))
        for shape in [(3, 2, 2), (2, 1), (), (1, 3, 2, 2), (3,)]
    ],
    *[
        ("Transpose", dict(x=CUBE, perm=ints(*order)))
        for order in [(2, 0, 1), (0, 1, 2), (1, 0, 2), (0, 0, 1), (0, 1), (0, -1, 1), (0, 1, 3)]
    ],
    ("Transpose", dict(x=words(2, 3), perm=longs(1, 0))),
    ("Transpose", dict(x=sample(0, 3), perm=ints(1, 0))),
    ("ConjugateTranspose", dict(x=sample(2, 3, dtype="complex64"), perm=ints(1, 0))),
    ("ConjugateTranspose", dict(x=sample(2, 3), perm=ints(1, 0))),
    *[
        ("Tile", dict(input=sample(2, 1, 3), multiples=ints(*counts)))
        for counts in [(2, 3, 1), (1, 1, 4), (1, 0, 2), (1, 1), (1, -1, 1)]
    ],
    *[
        ("BroadcastTo", dict(input=sample(3, 1), shape=ints(*shape)))
        for shape in [(2, 3, 4), (3, 0), (3,), (2, 2), (1, 1)]
    ],
    ("BroadcastTo", dict(input=words(), shape=longs(2, 2))),
    ("Reverse", dict(tensor=CUBE, dims=np.array([True, False, True]))),
    *[("ReverseV2", dict(tensor=CUBE, axis=ints(*axes))) for axes in [(1, -1), (), (0, -3), (3,)]],
    *[
        ("Pad", dict(input=sample(2, 3), paddings=np.array(paddings, "int32")))
        for paddings in [[[1, 0], [2, 3]], [[0, 2], [0, 0]], [[0, 0], [-1, 0]], [[1, 1]]]
    ],
    ("Pad", dict(input=sample(2, 0), paddings=longs([0, 1], [1, 1]))),
    ("Pad", dict(input=sample(1, 90, 90, 5), paddings=ints([0, 0], [1, 2], [2, 1], [0, 0]))),
    ("PadV2", dict(input=words(2), paddings=ints([1, 2]), constant_values=scalar(b"-", object))),
    ("PadV2", dict(input=sample(2), paddings=ints([1, 2]), constant_values=sample(2))),
    *[
        (op, dict(input=sample(*shape), paddings=ints([2, 1], [0, 0], [1, 3]), mode=mode))
        for op, shape in [
            ("MirrorPad", (3, 2, 3)),
            ("MirrorPad", (3, 2, 4)),
            ("MirrorPadGrad", (6, 2, 8)),
        ]
        for mode in ["REFLECT", "SYMMETRIC"]
    ],
    ("MirrorPad", dict(input=sample(2, 0), paddings=ints([1, 0], [0, 0]), mode="REFLECT")),
    ("Roll", dict(input=CUBE, shift=ints(1, -7, 1), axis=longs(0, -1, 0))),
    ("Roll", dict(input=words(4), shift=scalar(3), axis=scalar(0))),
    ("Roll", dict(input=CUBE, shift=scalar(1), axis=scalar(3))),
    *[
        ("SpaceToBatchND", dict(input=IMAGES, block_shape=block, paddings=ints(*paddings)))
        for block, paddings in [
            ((2, 3), ([1, 1], [0, 3])),
            ((2,), ([0, 0],)),
            ((3,), ([0, 0],)),
            ((0,), ([0, 0],)),
        ]
    ],
    *[
        (
            "BatchToSpaceND",
            dict(input=sample(6, 2, 2, 3), block_shape=block, crops=ints(*crops)),
        )
        for block, crops in [
            ((2, 3), ([1, 0], [1, 2])),
            ((3,), ([0, 0],)),
            ((4,), ([0, 0],)),
            ((2,), ([3, 2],)),
        ]
    ],
    ("SpaceToBatch", dict(input=IMAGES, paddings=ints([0, 2], [1, 1]), block_size=2)),
    ("BatchToSpace", dict(input=sample(4, 2, 2, 3), crops=ints([0, 1], [1, 1]), block_size=2)),
    *[
        (op, dict(input=IMAGES, block_size=size))
        for op in ["SpaceToDepth", "DepthToSpace"]
        for size in [2, 3]
    ],
    patches((2, 3), (1, 2), (1, 1), "VALID"),
    patches((3, 2), (2, 3), (2, 2), "SAME"),
    patches((2, 2), (2, 3), (1, 1), "VALID"),
    patches((5, 1), (1, 1), (1, 1), "VALID"),
    patches((7, 1), (1, 1), (1, 1), "VALID"),
]


@pytest.mark.parametrize(("op", "arguments"), CASES, ids=named(CASES))
def test_op(like_tensorflow, op, arguments):
    check_op(like_tensorflow, op, arguments)


@pytest.mark.parametrize("op", ["SpaceToDepth", "DepthToSpace"])
def test_channels_first_agrees_with_channels_last(op):
    [last] = run_op(tf, op, input=IMAGES, block_size=2)["results"]
    moved = IMAGES.transpose(0, 3, 1, 2).copy()
    [first] = run_op(tf, op, input=moved, block_size=2, data_format="NCHW")["results"]
    np.testing.assert_array_equal(first.transpose(0, 2, 3, 1), last)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64"])
def test_random_transposes_agree_with_numpy(dtype):
    generator = np.random.RandomState(0)
    x, order = tf.placeholder(dtype), tf.placeholder("int32")
    transposed = tf.raw_ops.Transpose(x=x, perm=order)
    shapes = [generator.choice([1, 2, 3, 8, 17], generator.randint(5)) for _ in range(60)]
    with tf.Session() as session:
        for shape in [*shapes, *[(3, 131, 173), (70, 9, 67)] * 4]:
            value = generator.randint(256, size=shape).astype(dtype)
            axes = generator.permutation(len(shape)).astype("int32")
            result = session.run(transposed, {x: value, order: axes})
            np.testing.assert_array_equal(result, value.transpose(axes))


def test_a_slice_of_a_legacy_variable_is_assigned(like_tensorflow):
    def compute(tf):
        variable = tf.raw_ops.VariableV2(shape=CUBE.shape, dtype="float32")
        assigned = tf.raw_ops.Assign(ref=variable, value=CUBE)
        return run(tf, tf.raw_ops.StridedSliceAssign(ref=assigned, value=sample(4), **SLICES[3]))

    like_tensorflow(compute)


def test_a_slice_of_a_resource_is_assigned_and_gathered(like_tensorflow):
    def compute(tf):
        ops = tf.raw_ops
        handle = ops.VarHandleOp(shape=CUBE.shape, dtype="float32", shared_name="cube")
        with tf.control_dependencies([ops.AssignVariableOp(resource=handle, value=CUBE)]):
            update = ops.ResourceStridedSliceAssign(ref=handle, value=sample(4), **SLICES[3])
        with tf.control_dependencies([update]):
            read = dict(resource=handle, dtype="float32", indices=ints([2, 0], [1, 1], [0, 3]))
            reads = [ops.ResourceGather(batch_dims=1, **read), ops.ResourceGatherNd(**read)]
        return [str(tensor.shape) for tensor in reads], run(tf, reads)

    like_tensorflow(compute)


@pytest.mark.parametrize(("op", "arguments"), first_of_each(CASES))
def test_bad_inputs_raise_ordinary_errors(op, arguments):
    check_bad_inputs(op, arguments)
