"""Inputs at which gradients are checked. Float arrays are differentiated; lists are constants.

`used` picks the outputs that count.
"""

import numpy as np

from gradient_programs import PROGRAMS
from oracle import sample

__all__ = ["OP_CASES", "PROGRAMS"]


def x(*shape, **options):
    return sample(*shape, **{"dtype": "float64", **options})


def y(*shape, **options):
    return x(*shape, seed=1, **options)


def z(*shape, **options):
    return x(*shape, dtype="complex128", **options)


def ints(values, dtype="int32"):
    return np.array(values, dtype)


def single(*shape, **options):
    return sample(*shape, **options)


def each(ops, *variants, **arguments):
    return [(op, {**arguments, **variant}) for op in ops.split() for variant in variants or [{}]]


def flags(first, second):
    return [{first: a, second: b} for a in (False, True) for b in (False, True)]


BROADCASTS = [
    dict(x=x(2, 3), y=y(2, 3, low=0.5)),
    dict(x=x(2, 1, 3), y=y(4, 1, low=0.5)),
    dict(x=x(), y=y(3, low=0.5)),
]
ELEMENT_WISE = [
    *each("Add AddV2 Sub Mul RealDiv Maximum", *BROADCASTS),
    *each(
        "Div DivNoNan MulNoNan Minimum SquaredDifference Atan2 Xdivy Xlogy Xlog1py", BROADCASTS[1]
    ),
    *each("FloorMod Mod TruncateMod", BROADCASTS[1]),
    *each("Mul RealDiv Pow", x=z(2, 3), y=z(3, seed=1)),
    *each("Pow", x=x(2, 3, low=0.1), y=y(3)),
    *each("Complex", real=x(2, 3), imag=y(2, 3), Tout="complex128"),
    *each("Erfinv Ndtri", x=x(7, low=0.1, high=0.9)),
    *each("Polygamma", a=[[1.0], [2.0]], x=x(3, low=0.5), T="float64"),
    *each("Zeta", x=[[2.0], [3.5]], q=x(3, low=0.5), T="float64"),
    *each("InvGrad", y=x(3), dy=y(3)),
    *each("SoftplusGrad SoftsignGrad", gradients=x(5), features=y(5)),
    *each("AddN", inputs=[x(2), y(2)]),
    *each("AccumulateNV2", inputs=[x(2), y(2)], shape=[2]),
    *each("Select", dict(condition=ints([1, 0], bool)), x=x(2, 3), y=y(2, 3)),
    *each("SelectV2", condition=ints([[1], [0]], bool), t=x(3), e=y(4, 1, 1)),
    *each("ClipByValue", t=x(20), clip_value_min=np.array(-1.0), clip_value_max=np.array(0.5)),
    *each("Neg Square Exp Expm1 Sin Cos Tan Atan Sinh Cosh Asinh Erf Erfc Abs Sign", x=x(7)),
    *each("Tanh Sigmoid Reciprocal Inv Lgamma Digamma", x=x(7)),
    *each("Log Log1p Sqrt Rsqrt Acosh", x=x(7, low=1.2)),
    *each("Asin Acos Atanh", x=x(7, low=-0.9, high=0.9)),
    *each("Square Exp Log Sin Tanh Sigmoid Sqrt Rsqrt Reciprocal", x=z(4)),
    *each("Relu Relu6 Elu Selu Softplus Softsign LeakyRelu", features=x(15, high=8)),
    *each("TanhGrad SigmoidGrad SqrtGrad RsqrtGrad ReciprocalGrad", y=z(5), dy=z(5, seed=1)),
    *each("ReluGrad Relu6Grad LeakyReluGrad", gradients=x(9), features=y(9)),
    *each("EluGrad SeluGrad", gradients=x(9), outputs=y(9)),
    *each("Real Imag Angle", input=z(4), Tout="float64"),
    *each("Conj", input=z(4)),
    *each("ComplexAbs", x=z(4), Tout="float64"),
    *each("Cast", x=single(4), DstT="float64"),
]

AXES = [dict(axis=ints(1)), dict(axis=ints([0, -1])), dict(axis=ints([1]), keep_dims=True)]
WITH_ZEROS = np.array([[0.5, 0, 2, 3], [0, 2, 0, 1], [1, 2, 3, 0.5]])
REDUCTIONS = [
    *each("Sum Mean Max Min Prod EuclideanNorm", *AXES, input=x(2, 3, 4)),
    *each("Sum Mean Prod", input=x(), axis=ints([])),
    *each("Prod", input=WITH_ZEROS, axis=ints(1)),
    *each("CumulativeLogsumexp", {}, dict(reverse=True), x=x(2, 4), axis=ints(1)),
    *each("Cumsum Cumprod", *flags("exclusive", "reverse"), x=WITH_ZEROS, axis=ints(1)),
    *each(
        "SegmentSum SegmentMean SegmentMax SegmentMin", data=x(4, 2), segment_ids=ints([0, 0, 1, 3])
    ),
    *each("SegmentProd", data=WITH_ZEROS.T, segment_ids=ints([0, 0, 0, 2])),
    *each(
        "UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd",
        data=x(2, 2, 3),
        segment_ids=ints([[1, -1], [0, 1]]),
        num_segments=2,
    ),
]
PICKED = dict(data=x(4, 2), indices=ints([3, 0, 3]), segment_ids=ints([0, 2, 2]))
for kind in ("Sum", "Mean", "SqrtN"):
    REDUCTIONS += each(f"SparseSegment{kind}", PICKED)
    REDUCTIONS += each(f"SparseSegment{kind}WithNumSegments", PICKED, num_segments=4)

EQUATIONS = {
    "ij,jk->ik": [(2, 3), (3, 4)],
    "abc,cde->abe": [(2, 3, 4), (4, 2, 5)],
    "...ij,...jk->...ik": [(2, 1, 2, 3), (4, 3, 2)],
    "i...j,jk->...ik": [(2, 4, 3), (3, 2)],
    "i...,i...->...": [(2, 3, 4), (2, 4)],
    "iij->ji": [(3, 3, 2)],
    "ii,j->j": [(3, 3), (2,)],
    "ij->": [(2, 3)],
}
SQUARE = x(2, 3, 3) + 4 * np.eye(3)
PRODUCTS = [
    *each("MatMul", *flags("transpose_a", "transpose_b"), a=z(3, 3), b=z(3, 3, seed=1)),
    *each("MatMul", a=x(2, 3), b=y(3, 4)),
    *each("BatchMatMul", x=x(2, 2, 3), y=y(2, 3, 4)),
    *each("BatchMatMulV2", *flags("adj_x", "adj_y"), x=z(2, 1, 3, 3), y=z(4, 3, 3)),
    *each("BatchMatMulV3", x=x(2, 2, 3), y=y(3, 4), Tout="float64"),
    *[
        ("Einsum", dict(inputs=[x(*shape) for shape in shapes], equation=equation))
        for equation, shapes in EQUATIONS.items()
    ],
    *each("Cross", a=x(2, 3), b=y(2, 3)),
    *each("Diag MatrixDiag", diagonal=x(2, 3)),
    *each("DiagPart", input=x(3, 3)),
    *each("MatrixDiagPart", input=x(2, 3, 4)),
    *each("MatrixSetDiag", input=x(2, 3, 4), diagonal=y(2, 3)),
    *each(
        "MatrixDiagV2 MatrixDiagV3",
        diagonal=x(2, 3),
        k=[0, 1],
        num_rows=-1,
        num_cols=-1,
        padding_value=0.0,
    ),
    *each("MatrixDiagPartV2 MatrixDiagPartV3", input=x(3, 4), k=[-1, 1], padding_value=0.0),
    *each("MatrixSetDiagV2 MatrixSetDiagV3", input=x(3, 4), diagonal=y(2, 3), k=[-1, 0]),
    *each("MatrixBandPart", input=x(4, 4), num_lower=1, num_upper=0),
    *each("Qr", dict(input=x(2, 4, 3)), dict(input=x(3, 3)), dict(input=x(2, 4))),
    *each("Svd", dict(input=x(2, 4, 3)), dict(input=x(3, 3)), dict(input=x(2, 4))),
    *each("MatrixInverse", dict(adjoint=False), dict(adjoint=True), input=SQUARE),
    *each("MatrixDeterminant LogMatrixDeterminant", input=SQUARE),
    *each("MatrixSolve", dict(adjoint=False), dict(adjoint=True), matrix=SQUARE, rhs=y(2, 3, 2)),
    *each("MatrixTriangularSolve", *flags("lower", "adjoint"), matrix=SQUARE, rhs=y(3, 2)),
]

SLICE = dict(begin=ints([2, 0]), end=ints([0, 4]), strides=ints([-1, 2]))
PADDINGS = ints([[1, 0], [2, 1]])
BLOCKS = dict(block_shape=[2, 2])
LAYOUT = [
    *each("Identity Snapshot", input=x(2)),
    *each("DeepCopy", x=x(2)),
    *each("EnsureShape PlaceholderWithDefault", input=x(2), shape=[2]),
    *each("Print", input=x(2), data=[1], first_n=0),
    *each("IdentityN", input=[x(2), y(3)]),
    *each("CheckNumerics", tensor=x(2), message="here"),
    *each("Reshape", tensor=x(2, 3), shape=ints([3, -1])),
    *each("ExpandDims", input=x(2, 3), axis=1),
    *each("Squeeze", input=x(2, 1)),
    *each("Transpose ConjugateTranspose", x=z(2, 3, 4), perm=ints([2, 0, 1])),
    *each("BroadcastTo", input=x(3, 1), shape=ints([2, 3, 4])),
    *each("Fill", dims=ints([2, 3]), value=x()),
    *each("Tile", input=x(2, 3), multiples=ints([3, 2])),
    *each("Pack", values=[x(2, 3), y(2, 3)], axis=-1),
    *each("Unpack", value=x(2, 3), num=3, axis=1, used=slice(1, 3)),
    *each("ConcatV2", values=[x(2, 3), y(2, 1)], axis=ints(-1)),
    *each("Concat", values=[x(2, 3), y(2, 1)], concat_dim=ints(1)),
    *each("Split", value=x(2, 4), axis=ints(1), num_split=2, used=slice(1)),
    *each("SplitV", value=x(2, 4), size_splits=ints([1, -1]), axis=1, num_split=2),
    *each("Slice", input=x(3, 4), begin=ints([1, 1]), size=ints([-1, 2])),
    *each("StridedSlice", SLICE, input=x(3, 4)),
    *each("StridedSliceGrad", SLICE, shape=ints([3, 4]), dy=x(2, 2)),
    *each("Pad", input=x(2, 3), paddings=PADDINGS),
    *each("PadV2", input=x(2, 3), paddings=PADDINGS, constant_values=y()),
    *each("MirrorPad MirrorPadGrad", input=x(3, 6), paddings=PADDINGS, mode="REFLECT"),
    *each("ReverseV2", tensor=x(2, 3), axis=ints([1])),
    *each("ReverseSequence", input=x(2, 4), seq_lengths=ints([3, 2]), seq_dim=1),
    *each("Roll", input=x(2, 4), shift=ints([1]), axis=ints([1])),
    *each("DepthToSpace SpaceToDepth", input=x(1, 2, 2, 4), block_size=2),
    *each("SpaceToBatch", input=x(1, 3, 3, 2), paddings=[[1, 0], [0, 1]], block_size=2),
    *each("BatchToSpace", input=x(4, 2, 2, 1), crops=[[1, 0], [0, 1]], block_size=2),
    *each("Reverse", tensor=x(2, 3), dims=[False, True]),
    *each("CheckNumericsV2", tensor=x(3), message="m"),
    *each(
        "TensorStridedSliceUpdate", input=x(4, 2), begin=[1], end=[4], strides=[2], value=y(2, 2)
    ),
    *each("SpaceToBatchND", BLOCKS, input=x(1, 3, 3, 2), paddings=PADDINGS),
    *each("BatchToSpaceND", BLOCKS, input=x(4, 2, 3, 2), crops=PADDINGS),
]

POINTS = ints([[0, 1], [2, 0], [1, 1]], "int64")
SPARSE = dict(a_indices=POINTS, a_shape=ints([3, 3], "int64"))
PARTS = dict(input_indices=POINTS, input_values=x(3), input_shape=ints([3, 2], "int64"))
ROWS = [[0, 0], [0, 2], [1, 2]]
ORDERED = dict(sp_indices=ROWS, sp_values=x(3), sp_shape=[2, 3])
INDEXING = [
    *each("Gather", params=x(4, 2), indices=ints([[1, 3], [1, 0]])),
    *each(
        "GatherV2",
        dict(axis=ints(0)),
        dict(axis=ints(-2)),
        dict(axis=ints(1), batch_dims=1),
        dict(axis=ints(2), batch_dims=-1),
        params=x(2, 3, 4),
        indices=ints([[1, 1, 0], [0, 1, 0]]),
    ),
    *each("GatherNd", dict(indices=POINTS), dict(indices=ints([[1], [1]])), params=x(3, 2, 2)),
    *each("ScatterNd", indices=POINTS, updates=x(3), shape=ints([3, 2], "int64")),
    *each(
        "TensorScatterAdd TensorScatterSub TensorScatterUpdate TensorScatterMax TensorScatterMin",
        tensor=x(3, 2),
        indices=POINTS,
        updates=y(3),
    ),
    *each("DynamicPartition", data=x(4, 2), partitions=ints([1, 0, 1, 1]), num_partitions=3),
    *each(
        "DynamicStitch ParallelDynamicStitch",
        indices=[ints([2, 0]), ints(1)],
        data=[x(2, 3), y(3)],
    ),
    *each("DynamicStitch", indices=[ints([1, 0, 1]), ints([0])], data=[x(3, 2), y(1, 2)]),
    *each("TopKV2", input=x(2, 2, 5), k=2),
    *each("NthElement", input=x(2, 5), n=1),
    *each(
        "SparseToDense",
        dict(sparse_values=x(3)),
        dict(sparse_values=x()),
        sparse_indices=POINTS,
        output_shape=ints([3, 2], "int64"),
        default_value=y(),
        validate_indices=False,
    ),
    *each("SparseTensorDenseAdd", SPARSE, a_values=x(3), b=y(3, 3)),
    *each(
        "SparseTensorDenseMatMul",
        *flags("adjoint_a", "adjoint_b"),
        **SPARSE,
        a_values=z(3),
        b=z(3, 3),
    ),
    *each(
        "SparseFillEmptyRows", indices=POINTS, values=x(3), dense_shape=[5, 2], default_value=y()
    ),
    *each(
        "SparseDenseCwiseAdd SparseDenseCwiseMul SparseDenseCwiseDiv", ORDERED, dense=y(3, low=0.5)
    ),
    *each("SparseSoftmax", ORDERED),
    *each("SparseSlice", indices=ROWS, values=x(3), shape=[2, 3], start=[0, 1], size=[2, 2]),
    *each(
        "SparseAdd",
        dict(a_indices=ROWS, a_values=x(3), a_shape=[2, 3], thresh=0.0, Treal="float64"),
        b_indices=[[0, 2], [1, 0]],
        b_values=y(2),
        b_shape=[2, 3],
    ),
    *each(
        "SparseAddGrad",
        backprop_val_grad=x(3),
        a_indices=ROWS,
        b_indices=[[0, 2], [1, 0]],
        sum_indices=ROWS,
    ),
    *each("SparseReorder", PARTS),
    *each("SparseReduceSum", PARTS, reduction_axes=ints([0])),
    *each(
        "RaggedTensorToTensor",
        shape=ints([3, 2], "int64"),
        values=x(4),
        default_value=y(),
        row_partition_tensors=[ints([0, 3, 3, 4], "int64")],
        row_partition_types=["ROW_SPLITS"],
    ),
]

IMAGES, VOLUMES = x(2, 4, 5, 2), single(1, 3, 4, 3, 2)
# Far enough apart that no step changes a window's maximum.
DISTINCT = np.random.RandomState(0).permutation(72).reshape(VOLUMES.shape).astype("float32") / 10
STRIDED = dict(strides=[1, 2, 2, 1], padding="SAME")
STRIDED_3D = dict(strides=[1, 1, 2, 1, 1], padding="SAME")
POOL, POOL_3D = dict(ksize=[1, 3, 2, 1], **STRIDED), dict(ksize=[1, 2, 2, 2, 1], **STRIDED_3D)
WINDOWS = [
    *each("Conv2D DepthwiseConv2dNative", STRIDED, input=IMAGES, filter=y(3, 2, 2, 3)),
    *each("Conv3D", STRIDED_3D, input=VOLUMES, filter=single(2, 2, 2, 2, 3)),
    *each("AvgPool", POOL, value=IMAGES),
    *each("AvgPoolGrad", POOL, orig_input_shape=IMAGES.shape, grad=y(2, 2, 3, 2)),
    *each("AvgPool3D MaxPool3D", POOL_3D, input=DISTINCT),
    *each("AvgPool3DGrad", POOL_3D, orig_input_shape=VOLUMES.shape, grad=single(1, 3, 2, 3, 2)),
    *each("MaxPool MaxPoolV2 MaxPoolWithArgmax", POOL, input=IMAGES),
    *each("MaxPoolGrad", POOL, orig_input=IMAGES, orig_output=x(2, 2, 3, 2), grad=y(2, 2, 3, 2)),
    *each("MaxPoolGradV2", POOL, orig_input=IMAGES, orig_output=x(2, 2, 3, 2), grad=y(2, 2, 3, 2)),
    *each(
        "MaxPoolGradGrad MaxPoolGradGradV2",
        POOL,
        orig_input=IMAGES,
        orig_output=x(2, 2, 3, 2),
        grad=y(2, 4, 5, 2),
    ),
    *each(
        "MaxPool3DGradGrad",
        POOL_3D,
        orig_input=DISTINCT,
        orig_output=single(1, 3, 2, 3, 2),
        grad=VOLUMES,
    ),
    *each(
        "MaxPoolGradWithArgmax",
        {},
        dict(include_batch_in_index=True),
        **dict(POOL, input=IMAGES[:1]),
        grad=y(1, 2, 3, 2),
        argmax=np.arange(12).reshape(1, 2, 3, 2) * 3,
    ),
    *each(
        "MaxPool3DGrad",
        POOL_3D,
        orig_input=DISTINCT,
        orig_output=single(1, 3, 2, 3, 2),
        grad=single(1, 3, 2, 3, 2, seed=1),
    ),
    *each("ExtractImagePatches", STRIDED, images=IMAGES, ksizes=[1, 2, 3, 1], rates=[1, 2, 1, 1]),
    *each("Dilation2D", STRIDED, input=IMAGES, filter=y(2, 3, 2), rates=[1, 2, 1, 1]),
    *each("LRN", input=single(1, 2, 2, 6), depth_radius=1, alpha=0.7, beta=0.6),
]
for name, version, window, images, weights, backprop in [
    ("Conv2D", "", STRIDED, IMAGES, y(3, 2, 2, 3), x(2, 2, 3, 3)),
    ("DepthwiseConv2dNative", "", STRIDED, IMAGES, y(3, 2, 2, 3), x(2, 2, 3, 6)),
    ("Conv3D", "V2", STRIDED_3D, VOLUMES, single(2, 2, 2, 2, 3), single(1, 3, 2, 3, 3)),
]:
    shared = dict(window, out_backprop=backprop)
    WINDOWS += each(
        f"{name}BackpropInput{version}", shared, input_sizes=images.shape, filter=weights
    )
    WINDOWS += each(
        f"{name}BackpropFilter{version}", shared, input=images, filter_sizes=weights.shape
    )

NORMALIZED = dict(x=single(2, 2, 3, 2), scale=single(2), epsilon=0.01)
MODES = [dict(is_training=False, mean=[0.1, 0.2], variance=[0.5, 2.0]), dict(mean=[], variance=[])]
FROZEN = dict(is_training=False, reserve_space_1=[0.1, 0.2], reserve_space_2=[0.5, 2.0])
FROZEN |= dict(NORMALIZED, y_backprop=single(2, 2, 3, 2, seed=1), used=slice(3))
LAYERS = [
    *each("BiasAdd", dict(bias=y(4)), dict(bias=y(3), data_format="NCHW"), value=x(2, 3, 2, 4)),
    *each("BiasAddGrad", {}, dict(data_format="NCHW"), out_backprop=x(2, 3, 2, 4)),
    *each("Softmax LogSoftmax", logits=x(2, 4)),
    *each("BiasAddV1", value=x(2, 3), bias=y(3)),
    *each("SparseSoftmaxCrossEntropyWithLogits", features=x(2, 4), labels=ints([3, 1])),
    *each("L2Loss", t=x(2, 3)),
    *each(
        "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
        *MODES,
        **NORMALIZED,
        offset=single(2, seed=1),
        used=slice(1),
    ),
    *each("FusedBatchNormGrad FusedBatchNormGradV2", FROZEN),
    *each("FusedBatchNormGradV3", FROZEN, reserve_space_3=[0.0]),
]

BOXES = np.array([[0.12, 0.21, 0.83, 0.9], [0.55, -0.4, 0.1, 0.6]], "float32")
CROPS = dict(image=single(2, 4, 5, 2), boxes=BOXES, box_ind=ints([1, 0]))
SCALED = dict(scale=[1.6, 0.75], translation=[0.5, 0.0], kernel_type="keyscubic")
MEDIA = [
    *each(
        "ResizeBilinear ResizeBicubic ResizeNearestNeighbor",
        {},
        dict(half_pixel_centers=True),
        images=single(1, 3, 4, 2),
        size=ints([5, 3]),
    ),
    *each(
        "ResizeBilinearGrad ResizeBicubicGrad",
        grads=single(1, 5, 3, 2),
        original_image=single(1, 3, 4, 2),
    ),
    *each("ResizeNearestNeighborGrad", grads=single(1, 5, 3, 2), size=ints([3, 4])),
    *each("CropAndResize", dict(crop_size=[3, 2]), dict(crop_size=[1, 2]), **CROPS),
    *each("CropAndResize", dict(CROPS, boxes=BOXES.tolist()), crop_size=[3, 2], method="nearest"),
    *each("ScaleAndTranslate", SCALED, images=single(1, 3, 4, 2), size=ints([5, 3])),
    *each(
        "ScaleAndTranslateGrad", SCALED, grads=single(1, 5, 3, 2), original_image=single(1, 3, 4, 2)
    ),
    *each("AdjustContrastv2", images=single(2, 2, 3, 2), contrast_factor=single()),
    *each("RGBToHSV", images=x(12, 3, low=0.1, high=1.0)),
    *each("FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", input=z(2, 3, 4)),
]
for suffix, lengths in [("", [5]), ("", [8]), ("2D", [3, 4]), ("3D", [2, 3, 6])]:
    MEDIA += each(f"RFFT{suffix}", input=x(2, 3, 8), fft_length=lengths, Tcomplex="complex128")
    MEDIA += each(f"IRFFT{suffix}", input=z(2, 3, 5), fft_length=lengths, Treal="float64")

LSTM = dict(cs_prev=single(2, 2), h_prev=single(2, 2, seed=1), w=single(5, 8) / 2, b=single(8))
LSTM |= dict(wci=single(2), wcf=single(2, seed=1), wco=single(2, seed=2), use_peephole=True)
RECURRENT = [
    *each("LSTMBlockCell", LSTM, x=single(2, 3), cell_clip=0.9),
    *each("BlockLSTM BlockLSTMV2", LSTM, x=single(4, 2, 3), seq_len_max=3),
    *each(
        "GRUBlockCell",
        dict(w_ru=single(5, 4) / 2, w_c=single(5, 2) / 2, b_ru=single(4), b_c=single(2)),
        x=single(2, 3),
        h_prev=single(2, 2),
    ),
]

OP_CASES = ELEMENT_WISE + REDUCTIONS + PRODUCTS + LAYOUT + INDEXING
OP_CASES += WINDOWS + LAYERS + MEDIA + RECURRENT
