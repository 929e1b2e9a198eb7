"""Each line of `cases.txt` gives TensorFlow's values and static ranks, in a graph and eagerly.

A line that starts with `!` is refused by both.
"""

from pathlib import Path

import numpy as np
import pytest

import tinytf
from oracle import assert_agrees, encode

CASES = [
    line
    for line in (Path(__file__).parent / "cases.txt").read_text(encoding="utf-8").splitlines()
    if line and not line.startswith("#")
]


class Vocabulary(dict):
    """Names that a case may use. Those in `SAMPLES` are built when first used."""

    def __missing__(self, name):
        self[name] = eval(SAMPLES[name], {"__builtins__": {}}, self)
        return self[name]


SAMPLES = {
    "R": "tf.RaggedTensor",
    "c": "tf.constant",
    "rc": "tf.ragged.constant",
    "v2": "tf.compat.v2",
    "a": "rc([[1, 2, 3], [], [4], [5, 6]])",
    "f": "rc([[1., 2., 4.], [], [3.], [-5., 6.]])",
    "deep": "rc([[[1, 2], [3]], [], [[], [4, 5, 6], [7]]])",
    "pairs": "rc([[[1, 2], [3, 4]], [], [[5, 6]]], ragged_rank=1)",
    "even": "R.from_uniform_row_length(a, 2)",
    "words": "rc([['a', 'bc', 'né'], [], ['D']])",
    "cube": "np.arange(24, dtype='int32').reshape(2, 3, 4)",
    "s": "tf.sparse.from_dense([[0, 2, 0], [3, 0, -4]])",
    "t": "tf.sparse.from_dense([[1, -1, 0], [0, 0, -5]])",
}


def examples(tf):
    def feature(items):
        kind = {int: "int64_list", float: "float_list", bytes: "bytes_list"}[type(items[0])]
        return {kind: {"value": items}}

    def features(**values):
        return {"feature": {key: feature(items) for key, items in values.items()}}

    def sequence(*steps):
        lists = {"feature_list": {"n": {"feature": [*map(feature, steps)]}}}
        return tf.train.SequenceExample(context=features(n=steps[0]), feature_lists=lists)

    plain = [features(n=[3, 1], x=[0.5, 2.0]), features(n=[2], x=[4.0])]
    return {
        "examples": [tf.train.Example(features=part).SerializeToString() for part in plain],
        "sequences": [sequence([1], [2]).SerializeToString(), sequence([3]).SerializeToString()],
    }


def components(tf, result):
    """Lists of tensors in place of composites, each after its kind and static rank."""
    if isinstance(result, tf.RaggedTensor):
        parts = [result.flat_values, *result.nested_row_splits]
        return [tf.constant(f"ragged {result.shape.rank}"), *parts]
    if isinstance(result, tf.SparseTensor):
        return [tf.constant("sparse"), result.indices, result.values, result.dense_shape]
    return tf.convert_to_tensor(result if tf.is_tensor(result) else str(result))


def evaluate(tf, case):
    names = Vocabulary(tf=tf, np=np, **examples(tf))
    try:
        result = eval(case.lstrip("!"), {}, names)
        result = tf.nest.map_structure(lambda leaf: components(tf, leaf), result)
        if tf.executing_eagerly():
            values = tf.nest.map_structure(lambda tensor: tensor.numpy(), result)
        else:
            with tf.Session() as session:
                values = session.run(result)
    except (IndexError, TypeError, ValueError, tf.errors.InvalidArgumentError):
        if case.startswith("!"):
            return "refused"
        raise
    return "accepted" if case.startswith("!") else values


@pytest.mark.parametrize("case", CASES)
def test_expression(case, recording, request):
    if request.config.getoption("--record"):
        recording.record(case, lambda tf: evaluate(tf, case))
    expected = recording.answers[case]
    assert (expected == "refused") == case.startswith("!")
    assert_agrees(encode(evaluate(tinytf, case)), expected)
    with tinytf._core.eager_context.EAGER.as_default():
        assert_agrees(encode(evaluate(tinytf, case)), expected)
