import numpy as np
import pytest

import tinytf as tf
from oracle import run, run_op, sample


def matmul(a, b, dtype="float32", **attrs):
    return "MatMul", dict(a=sample(*a, dtype=dtype), b=sample(*b, dtype=dtype, seed=1), **attrs)


def batched(op, x, y, dtype="float32", **attrs):
    return op, dict(x=sample(*x, dtype=dtype), y=sample(*y, dtype=dtype, seed=1), **attrs)


def einsum(equation, *shapes, dtype="float32"):
    inputs = [sample(*shape, dtype=dtype, seed=seed) for seed, shape in enumerate(shapes)]
    return "Einsum", dict(inputs=inputs, equation=equation)


def lstm(op, steps=None, dtype="float32", **attrs):
    shapes = dict(x=(3, 5) if steps is None else (4, 3, 5), cs_prev=(3, 6), h_prev=(3, 6))
    shapes |= dict(w=(11, 24), wci=(6,), wcf=(6,), wco=(6,), b=(24,))
    inputs = {k: sample(*v, dtype=dtype, low=-1, high=1, seed=k) for k, v in shapes.items()}
    return op, inputs | attrs | ({} if steps is None else dict(seq_len_max=np.array(steps)))


def gru(**changed):
    shapes = dict(x=(2, 3), h_prev=(2, 5), w_ru=(8, 10), w_c=(8, 5), b_ru=(10,), b_c=(5,))
    return "GRUBlockCell", {k: sample(*v, seed=k) for k, v in (shapes | changed).items()}


CASES = [
    matmul((5, 7), (7, 19)),
    matmul((700, 21), (45, 700), transpose_a=True, transpose_b=True),
    matmul((0, 3), (3, 4)),
    matmul((2, 0), (4, 0), transpose_b=True),
    matmul((3, 4), (5, 4), "complex128", transpose_b=True),
    *(matmul((3, 4), (4, 5), dtype) for dtype in ("float16", "float64", "int64", "int32")),
    matmul((2, 3), (2, 3)),
    matmul((2, 2, 3), (3, 2)),
    batched("BatchMatMul", (2, 3, 4, 5), (2, 3, 4, 6), adj_x=True),
    batched("BatchMatMul", (2, 4, 5), (1, 5, 6)),
    batched("BatchMatMul", (2, 5, 4), (2, 6, 5), "complex64", adj_x=True, adj_y=True),
    batched("BatchMatMulV2", (3, 1, 2, 4, 5), (2, 1, 5, 3)),
    batched("BatchMatMulV2", (4, 5), (2, 3, 6, 5), adj_y=True),
    batched("BatchMatMulV2", (3, 4, 5), (1, 1, 5, 18)),
    batched("BatchMatMulV2", (0, 4, 5), (1, 5, 2)),
    batched("BatchMatMulV2", (2, 4, 0), (2, 0, 2), "int32"),
    batched("BatchMatMulV2", (2, 4, 5), (3, 5, 2)),
    batched("BatchMatMulV2", (5,), (5, 2)),
    batched("BatchMatMulV3", (2, 4, 5), (5, 2), "int8", Tout="int32"),
    batched("BatchMatMulV3", (2, 4, 5), (2, 5, 2), Tout="float32"),
    einsum("abc,cde->abde", (2, 5, 6), (6, 3, 7)),
    einsum("abcd,cde->abe", (2, 5, 3, 4), (3, 4, 18)),
    einsum("aecd,abcd->acbe", (2, 17, 3, 8), (2, 5, 3, 8)),
    einsum("acbe,aecd->abcd", (2, 3, 5, 7), (2, 7, 3, 16)),
    einsum("abcd,dec->abe", (2, 5, 3, 4), (4, 6, 3)),
    einsum("ijb,jkb->ikb", (2, 3, 4), (3, 5, 4)),
    einsum("bi,bi->b", (3, 4), (3, 4)),
    einsum("ij,jk->ki", (3, 4), (4, 5), dtype="float64"),
    einsum("ij,kl->i", (3, 4), (2, 5), dtype="int32"),
    einsum("i,j->ij", (3,), (4,), dtype="complex64"),
    einsum(",i->i", (), (4,), dtype="float16"),
    einsum("iij,jk->ik", (3, 3, 4), (4, 2)),
    einsum("ij,jk->ik", (3, 4), (4, 1)),
    einsum("ij,jk->ik", (1, 1), (1, 4)),
    einsum("ij,jk->ikk", (3, 4), (4, 2)),
    einsum("ij,jk->kik", (3, 4), (4, 2)),
    einsum("...ij,j...k->i...k", (2, 1, 3, 4), (4, 5, 2)),
    einsum("...c,cd->...d", (2, 3, 4), (4, 5)),
    einsum("ij,jk->ik", (3, 0), (0, 2)),
    einsum("ii->", (4, 4)),
    einsum("i->ii", (3,)),
    einsum("ijk->kj", (2, 3, 4)),
    einsum("i...j->j...i", (2, 3, 4, 5)),
    einsum("ij,jk->ik", (3, 4), (1, 2)),
    einsum("ij,jk->iz", (3, 4), (4, 2)),
    einsum("ij->i", (3, 4, 5)),
    einsum("...i->i", (3, 4)),
    lstm("LSTMBlockCell"),
    lstm("LSTMBlockCell", use_peephole=True, forget_bias=0.5, cell_clip=0.4),
    lstm("BlockLSTM", 4, use_peephole=True, cell_clip=-1.0),
    lstm("BlockLSTMV2", 4),
    lstm("BlockLSTM", 5),
    gru(),
    gru(w_c=(7, 5)),
]


@pytest.mark.parametrize(("op", "arguments"), CASES)
def test_op(like_tensorflow, op, arguments):
    like_tensorflow(lambda tf: run_op(tf, op, **arguments))


@pytest.mark.parametrize(("op", "arguments"), CASES)
def test_constant_weights(like_tensorflow, op, arguments):
    def compute(tf):
        name = next(name for name in ("a", "x", "inputs") if name in arguments)
        first, *rest = arguments[name] if name == "inputs" else [arguments[name]]
        fed = tf.placeholder(first.dtype, [None] * first.ndim)
        given = arguments | {name: [fed, *rest] if name == "inputs" else fed}
        result = getattr(tf.raw_ops, op)(**given)
        result = result[-1] if isinstance(result, tuple) else result
        return result.shape.as_list(), run(tf, result, {fed: first})

    like_tensorflow(compute)


def test_steps_past_the_length_are_zero():
    op, arguments = lstm("BlockLSTM", 2)
    short = run_op(tf, op, **arguments)["results"]
    full = run_op(tf, op, **arguments | dict(seq_len_max=np.array(4)))["results"]
    for got, whole in zip(short, full, strict=True):
        np.testing.assert_array_equal(got[:2], whole[:2])
        assert not got[2:].any()


def test_narrow_integers_wrap():
    a, b = np.uint8([[200, 100]]), np.uint8([[3], [2]])
    np.testing.assert_array_equal(run_op(tf, "MatMul", a=a, b=b)["results"][0], a @ b)


@pytest.mark.parametrize(
    ("fused_ops", "finish"),
    [
        (["BiasAdd"], lambda x: x),
        (["BiasAdd", "Relu6"], lambda x: x.clip(0, 6)),
        (["BiasAdd", "LeakyRelu"], lambda x: np.maximum(x, 0.2 * x)),
        (["BiasAdd", "Tanh"], np.tanh),
    ],
)
def test_fused_matmul(fused_ops, finish):
    a, b, bias = sample(5, 7), sample(19, 7), sample(19)
    arguments = dict(a=a, b=b, args=[bias], transpose_b=True, fused_ops=fused_ops)
    [got] = run_op(tf, "_FusedMatMul", **arguments)["results"]
    np.testing.assert_allclose(got, finish(a @ b.T + bias), atol=1e-5)


def test_an_unknown_fusion_is_refused():
    arguments = dict(a=sample(2, 2), b=sample(2, 2), args=[sample(2)], fused_ops=["Softmax"])
    with pytest.raises(tf.errors.UnimplementedError, match="Softmax"):
        run_op(tf, "_FusedMatMul", **arguments)
