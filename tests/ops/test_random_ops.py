import numpy as np
import pytest

import tinytf as tf
from op_tables import check_bad_inputs, check_op, first_of_each, ints, longs, named, scalar, words
from oracle import run, sample

FLOATS = ["float32", "float64", "float16", "bfloat16"]
SEEDS = dict(seed=-87, seed2=2**40 + 3)
KEY = dict(key=ints(2**63 + 5, dtype="uint64"), counter=ints(2**64 - 1, 7, dtype="uint64"))
LOGITS = np.array([[0.5, -np.inf, 1.0, 0.0], [2.0, 1.0, 0.0, -1.0]], "float32")


def between(low, high, dtype):
    return dict(minval=scalar(low, dtype), maxval=scalar(high, dtype))


STATEFUL = [
    *[
        (op, dict(shape=ints(3, 5), dtype=dtype))
        for op in ["RandomUniform", "RandomStandardNormal", "TruncatedNormal"]
        for dtype in FLOATS
    ],
    ("RandomUniform", dict(shape=longs(40001), dtype="float32")),
    ("RandomUniform", dict(shape=ints(), dtype="float32")),
    ("TruncatedNormal", dict(shape=longs(20001), dtype="float64")),
    ("RandomUniformInt", dict(shape=ints(7), **between(-3, 100, "int32"))),
    ("RandomUniformInt", dict(shape=ints(3), **between(-(2**63), 2**62, "int64"))),
    ("RandomUniformInt", dict(shape=ints(3), **between(2, 2, "int32"))),
    ("RandomUniformInt", dict(shape=ints(0), **between(2, 2, "int32"))),
    ("Multinomial", dict(logits=LOGITS, num_samples=scalar(5))),
    (
        "Multinomial",
        dict(logits=LOGITS.astype("float64"), num_samples=scalar(3), output_dtype="int32"),
    ),
    ("Multinomial", dict(logits=sample(2, 0), num_samples=scalar(3))),
    *[("RandomShuffle", dict(value=value)) for value in [np.arange(11), words(6, 2), sample()]],
]

STATELESS = [
    *[
        (op, dict(shape=ints(2, 3), seed=seed, dtype=dtype))
        for op in ["StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal"]
        for seed, dtype in [(ints(-1, 2), "float32"), (longs(2**40, 0), "float64")]
    ],
    ("StatelessRandomUniform", dict(shape=ints(2), seed=ints(1, 2, 3))),
    ("StatelessRandomUniform", dict(shape=ints(-2), seed=ints(1, 2))),
    ("StatelessRandomUniformInt", dict(shape=ints(5), seed=ints(1, 2), **between(0, 50, "int64"))),
    ("StatelessRandomUniformFullInt", dict(shape=ints(3), seed=ints(1, 2))),
    ("StatelessMultinomial", dict(logits=LOGITS, num_samples=scalar(6), seed=ints(1, 2))),
    *[
        (f"Stateless{kind}V2", dict(shape=ints(7), alg=scalar(1), **KEY))
        for kind in ["RandomUniform", "RandomNormal", "TruncatedNormal", "RandomUniformFullInt"]
    ],
    *[
        ("StatelessRandomUniformV2", dict(shape=ints(2), alg=scalar(alg), **KEY))
        for alg in [2, 3, 4]
    ],
    (
        "StatelessRandomUniformIntV2",
        dict(shape=ints(5), alg=scalar(1), **KEY, **between(1, 9, "int32")),
    ),
    ("StatelessRandomGetKeyCounter", dict(seed=ints(4, -5))),
    ("StatelessRandomGetKeyCounterAlg", dict(seed=longs(4, 5))),
    ("StatelessRandomGetAlg", {}),
]


@pytest.mark.parametrize(("op", "arguments"), STATELESS, ids=named(STATELESS))
def test_stateless_op(like_tensorflow, op, arguments):
    check_op(like_tensorflow, op, arguments)


@pytest.mark.parametrize(("op", "arguments"), STATEFUL, ids=named(STATEFUL))
def test_a_stream_goes_on_across_runs_and_restarts_in_a_new_session(like_tensorflow, op, arguments):
    def compute(tf):
        samples = getattr(tf.raw_ops, op)(**arguments, **SEEDS)
        with tf.Session() as session:
            results = [session.run(samples), session.run(tf.raw_ops.Identity(input=samples))]
        return str(samples.shape), results, run(tf, samples)

    like_tensorflow(compute)


def test_unseeded_ops_differ_from_each_other_and_between_sessions():
    pair = [tf.raw_ops.RandomUniform(shape=[4], dtype="float64") for _ in range(2)]
    assert len({samples.tobytes() for samples in [*run(tf, pair), *run(tf, pair)]}) == 4


@pytest.mark.parametrize(("op", "arguments"), first_of_each(STATEFUL + STATELESS))
def test_bad_inputs_raise_ordinary_errors(op, arguments):
    check_bad_inputs(op, arguments)
