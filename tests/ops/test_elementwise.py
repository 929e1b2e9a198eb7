import numpy as np
import pytest

import tinytf as tf
from oracle import run, run_op, sample

inf, nan = np.inf, np.nan
SPECIAL = np.float32(
    [0, -0.0, 1e-6, 0.5, -0.5, 1, -1, 1.5, 2.5, -9.25, 20, -95, 95, inf, -inf, nan]
)
LEFT = np.float32([0, 0, 1, -7, 7, inf, -inf, nan, 2, 0, -3.5])
RIGHT = np.float32([0, nan, 0, 2, -2, inf, 1, 1, nan, -1, -2])

ANALYTIC = """Sqrt Rsqrt Exp Expm1 Log Log1p Sigmoid Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh
    Acosh Atanh Reciprocal Inv Neg Sign Square""".split()  # noqa: SIM905
REAL = "Abs Round Rint Floor Ceil Erf Erfc Erfinv Ndtri Lgamma Digamma IsNan IsInf IsFinite"
ACTIVATIONS = ["Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus", "Softsign"]
ARITHMETIC = ["Add", "AddV2", "Sub", "Mul", "Div", "SquaredDifference", "Equal", "NotEqual"]
INEXACT = ["RealDiv", "Pow", "DivNoNan", "MulNoNan", "Xdivy", "Xlogy", "Xlog1py"]
DIVISIONS = ["TruncateDiv", "FloorDiv", "Mod", "TruncateMod", "FloorMod"]
ORDERED = ["Maximum", "Minimum", "Less", "LessEqual", "Greater", "GreaterEqual"]
BITWISE = ["BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift"]
BROADCASTS = [
    ((), ()),
    ((1, 1), (1,)),
    ((), (37,)),
    ((5, 0), (1,)),
    ((700, 3), (3,)),
    ((3, 1), (1, 5000)),
    ((2000, 1), (2000, 2)),
    ((900, 40), (40,)),
    ((900, 1), (900, 40)),
    ((3, 150, 48), (3, 1, 48)),
    ((4, 1, 6, 1), (5, 1, 20)),
    ((4, 9000), (9000,)),
    ((2, 3), (2,)),
]


def pair(*shape, dtype="float32", **limits):
    return dict(
        x=sample(*shape, dtype=dtype, **limits), y=sample(*shape, dtype=dtype, seed=1, **limits)
    )


def strings(*values):
    return np.array(values, object)


def choice(condition, then, otherwise, names="te"):
    branches = (sample(*then), sample(*otherwise, seed=1))
    return dict(zip(names, branches, strict=True), condition=sample(*condition, dtype="bool"))


CASES = [
    *[(op, dict(x=SPECIAL)) for op in ANALYTIC + REAL.split()],
    *[(op, dict(x=sample(4, dtype="float64"))) for op in ANALYTIC + REAL.split()],
    *[(op, dict(x=sample(2, dtype="complex64"))) for op in ANALYTIC],
    *[(op, dict(x=np.int8([-128, -3, 0, 90]))) for op in ["Abs", "Neg", "Sign", "Square"]],
    *[(op, dict(x=sample(9001, dtype="float16"))) for op in ["Exp", "Sin", "Abs"]],
    *[(op, dict(features=SPECIAL[:-1])) for op in ACTIVATIONS],
    *[(op, dict(features=sample(5, dtype="float64", high=9, low=-5))) for op in ACTIVATIONS],
    *[(op, dict(features=np.int16([-4, 3, 8]))) for op in ["Relu", "Relu6"]],
    ("LeakyRelu", dict(features=sample(6), alpha=1.5)),
    *[(op, dict(x=LEFT, y=RIGHT)) for op in ARITHMETIC + INEXACT + DIVISIONS + ORDERED],
    *[(op, pair(2, dtype="complex128")) for op in ARITHMETIC + INEXACT],
    *[
        (op, dict(x=np.int64([7, -7, 7, -7, 6, 2**62]), y=np.int64([2, 2, -2, -2, -3, 5])))
        for op in ARITHMETIC + DIVISIONS + ORDERED
    ],
    *[(op, dict(x=np.int32([1]), y=np.int32(0))) for op in ["Div", "FloorDiv", "Mod", "FloorMod"]],
    *[(op, dict(x=np.uint8([200, 3]), y=np.uint8([100, 9]))) for op in ["AddV2", "Sub", "Mul"]],
    *[(op, dict(x=np.int8([-100, 5, 77, 3]), y=np.int8([2, -1, 40, 7]))) for op in BITWISE],
    *[(op, pair(5, dtype="uint32", low=0, high=2**32)) for op in BITWISE],
    *[(op, dict(x=np.int16([-1, 0, 600]))) for op in ["Invert", "PopulationCount"]],
    *[(op, pair(9, dtype="bool")) for op in ["LogicalAnd", "LogicalOr", "Equal"]],
    ("LogicalNot", dict(x=sample(4, dtype="bool"))),
    ("Pow", dict(x=np.int32([3, -2, 0, 7]), y=np.int32([4, 5, 0, 20]))),
    ("Pow", dict(x=np.int32([3]), y=np.int32([-1]))),
    *[("Pow", dict(x=sample(6), y=np.array(power, "float32"))) for power in (2, 3)],
    ("Atan2", dict(y=LEFT, x=RIGHT)),
    ("Polygamma", dict(a=np.float64([0, 1, 2, 3, 1.5]), x=np.float64([0.3, 2, -1.5, 40, 1]))),
    ("Zeta", dict(x=np.float64([2, 3.5, 1, 0.5, 4]), q=np.float64([1, 0.2, 2, 1, -20.5]))),
    ("Add", dict(x=strings([b"a"], [b""]), y=strings(b"b", b"cd"))),
    ("Equal", dict(x=strings(b"a", b"b"), y=strings(b"b"))),
    ("Equal", dict(x=sample(2), y=sample(3), incompatible_shape_error=False)),
    ("NotEqual", dict(x=sample(2), y=sample(3), incompatible_shape_error=False)),
    ("ApproximateEqual", dict(**pair(9), tolerance=1.0)),
    ("AddN", dict(inputs=[sample(3, 7, seed=seed) for seed in range(3)])),
    ("AddN", dict(inputs=[sample(3), sample(1)])),
    ("AccumulateNV2", dict(inputs=list(pair(4, dtype="int32").values()), shape=[4])),
    ("BiasAdd", dict(value=sample(2, 3, 4), bias=sample(4))),
    ("BiasAdd", dict(value=sample(2, 3, 4, 5), bias=sample(3), data_format="NCHW")),
    ("BiasAdd", dict(value=sample(2, 3), bias=sample(1))),
    ("BiasAddV1", dict(value=sample(2, 3, dtype="int32"), bias=sample(3, dtype="int32"))),
    ("ClipByValue", dict(t=SPECIAL, clip_value_min=-1.0, clip_value_max=sample(16, low=0))),
    ("ClipByValue", dict(t=sample(2, 3), clip_value_min=sample(3), clip_value_max=2.0)),
    ("Cross", dict(a=sample(2, 3), b=sample(2, 3, seed=1))),
    ("Cross", dict(a=sample(2), b=sample(2))),
    ("Select", choice((3,), (3, 4), (3, 4), "xy")),
    ("Select", choice((), (2,), (2,), "xy")),
    ("Select", choice((4,), (3, 4), (3, 4), "xy")),
    ("SelectV2", choice((60, 1), (50,), ())),
    ("SelectV2", choice((1, 1), (3,), (3,))),
    ("SelectV2", dict(condition=np.array([True, False]), t=strings(b"y"), e=strings(b"n"))),
    ("Complex", dict(real=sample(2, 1), imag=sample(3))),
    *[(op, dict(input=sample(3, dtype="complex64"))) for op in ["Real", "Imag", "Angle", "Conj"]],
    ("ComplexAbs", dict(x=sample(3, dtype="complex128"), Tout="float64")),
    *[
        (op, dict(tensor=values, message="loss"))
        for op in ["CheckNumerics", "CheckNumericsV2"]
        for values in (sample(3), SPECIAL)
    ],
    ("Cast", dict(x=sample(6, dtype="float64"), DstT="float16", Truncate=True)),
    ("Cast", dict(x=np.int64([2**40 + 300, -1]), DstT="uint8")),
    ("Cast", dict(x=np.float32([nan, 0, -0.0, 0.1]), DstT="bool")),
    ("Cast", dict(x=strings(b"1"), DstT="int32")),
    *[
        (f"{op}Grad", {"gradients": sample(6), name: sample(6, low=-3, high=9, seed=3)})
        for op in ACTIVATIONS
        for name in ["outputs" if op in ("Elu", "Selu") else "features"]
    ],
    ("SqrtGrad", dict(y=np.float32([0, 0]), dy=np.float32([0, 1]))),
    *[
        (f"{op}Grad", dict(y=sample(3, dtype=dtype), dy=sample(3, dtype=dtype, seed=1)))
        for op in ["Sigmoid", "Tanh", "Sqrt", "Rsqrt", "Reciprocal", "Inv"]
        for dtype in ["float32", "complex64"]
    ],
]
DTYPES = "float16 float32 float64 int8 uint16 int32 uint32 int64 uint64 bool complex64 complex128"


@pytest.mark.parametrize(("op", "arguments"), CASES)
def test_op(like_tensorflow, op, arguments):
    like_tensorflow(lambda tf: run_op(tf, op, **arguments))


@pytest.mark.parametrize("source", DTYPES.split())
def test_cast(like_tensorflow, source):
    x = sample(3, dtype=source, low=0, high=100)
    like_tensorflow(
        lambda tf: [run_op(tf, "Cast", x=x, DstT=to)["results"] for to in DTYPES.split()]
    )


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize(("left", "right"), BROADCASTS, ids=str)
def test_broadcasting_follows_numpy(left, right, dtype):
    x, y = (
        sample(*shape, dtype=dtype, high=50, seed=seed) for seed, shape in enumerate([left, right])
    )
    for op, function in [("Sub", np.subtract), ("Less", np.less)]:
        for a, b in [(x, y), (y, x)]:
            try:
                expected = function(a, b)
            except ValueError:
                with pytest.raises(tf.errors.InvalidArgumentError, match="Incompatible shapes"):
                    run_op(tf, op, x=a, y=b)
            else:
                [got] = run_op(tf, op, x=a, y=b)["results"]
                np.testing.assert_array_equal(got, expected, strict=True)


def test_overwriting_leaves_feeds_and_shared_values_alone():
    fed = sample(300, 200)
    original = fed.copy()
    x = tf.placeholder(tf.float32)
    negated = tf.raw_ops.Neg(x=x)
    difference = tf.raw_ops.Sub(x=fed[0], y=tf.raw_ops.Abs(x=negated))
    with tf.Session() as session:
        got = session.run([negated, difference], {x: fed})
    np.testing.assert_array_equal(fed, original)
    np.testing.assert_array_equal(got, [-fed, fed[0] - abs(fed)])


def test_arithmetic_on_a_partly_known_shape_stays_known():
    x = tf.placeholder(tf.float32, [None, 6, 4])
    sizes = tf.raw_ops.Cast(x=tf.raw_ops.Shape(input=x), DstT=tf.int64)
    sizes = tf.raw_ops.FloorDiv(x=tf.raw_ops.Mul(x=sizes, y=[1, 3, 1]), y=[1, 2, 2])
    assert tf.raw_ops.Fill(dims=sizes, value=0).shape.as_list() == [None, 9, 2]


def test_add_n_adds_tensor_lists(like_tensorflow):
    def compute(tf):
        lists = [
            tf.raw_ops.TensorListFromTensor(tensor=rows, element_shape=[3])
            for rows in pair(2, 3).values()
        ]
        total = tf.raw_ops.AddN(inputs=lists)
        stack = dict(input_handle=total, element_shape=[3], element_dtype=tf.float32)
        return run(tf, tf.raw_ops.TensorListStack(**stack))

    like_tensorflow(compute)


def test_lenient_equality_of_unknown_sizes_may_be_a_scalar():
    with tf.Session(graph=tf.Graph()) as session:
        x, y = (tf.placeholder(tf.float32, [None]) for _ in "xy")
        rank = tf.rank(tf.raw_ops.Equal(x=x, y=y, incompatible_shape_error=False))
        assert session.run(rank, {x: [1, 2], y: [1, 2]}) == 1
        assert session.run(rank, {x: [1, 2], y: [1, 2, 3]}) == 0
