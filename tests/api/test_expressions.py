"""Each line of `cases/*.txt` gives the dtypes, static shapes and values that TensorFlow gives.

A line that starts with `!` raises the same class of error instead. Several statements are
separated by `;`, and the last is the result.
"""

import re
import zlib
from pathlib import Path

import numpy as np
import pytest

from oracle import sample

CASES = [
    line
    for path in sorted((Path(__file__).parent / "cases").glob("*.txt"))
    for line in path.read_text().splitlines()
    if line and not line.startswith("#")
]


def vocabulary(tf, feeds, folder):
    """The names that a case may use."""

    def fed(array, shape=None):
        placeholder = tf.placeholder(np.asarray(array).dtype, shape)
        feeds[placeholder] = array
        return placeholder

    def sparse(dense):
        dense = np.asarray(dense)
        return tf.SparseTensor(np.argwhere(dense), dense[dense != 0], dense.shape)

    def file(contents):
        (folder / "file").write_bytes(contents)
        return str(folder / "file")

    def features(**values):
        def feature(items):
            kind = {int: "int64_list", float: "float_list", bytes: "bytes_list"}[type(items[0])]
            return tf.train.Feature(**{kind: {"value": items}})

        return {"feature": {key: feature(items) for key, items in values.items()}}

    def message(name, **fields):
        return getattr(tf.train, name)(**fields).SerializeToString()

    return {
        "tf": tf,
        "np": np,
        "c": tf.constant,
        "r": sample,
        "ints": lambda *shape, low=0, high=5: sample(*shape, dtype="int32", low=low, high=high),
        "unit": lambda *shape: sample(*shape, low=0.05, high=0.95),
        "x": sample(2, 3),
        "y": sample(2, 3, seed=1),
        "z": sample(2, 3, dtype="complex64"),
        "cube": sample(2, 3, 4),
        "images": sample(2, 6, 5, 3),
        "pixels": sample(5, 6, 3, dtype="uint8", low=0, high=256),
        "holes": np.array([[0, 1.5, 0, -2], [0, 0, 0, 0], [3, 0, 0, 4]], np.float32),
        # Placeholders: of unknown rank, of unknown sizes, and of an unknown first size.
        "unknown": fed,
        "vague": lambda array: fed(array, [None] * np.ndim(array)),
        "batch": lambda array: fed(array, [None, *np.shape(array)[1:]]),
        # For results whose static shape tinytf knows better than TensorFlow.
        "loose": lambda tensor: tf.placeholder_with_default(tensor, None),
        "sparse": sparse,
        "file": file,
        "features": features,
        "message": message,
        "example": lambda **values: message("Example", features=features(**values)),
    }


def leaves(tf, value):
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in leaves(tf, item)]
    if isinstance(value, tf.SparseTensor):
        return [value.indices, value.values, value.dense_shape]
    return [value.values, value.indices] if isinstance(value, tf.IndexedSlices) else [value]


def evaluate(tf, case, folder):
    feeds = {}
    names = vocabulary(tf, feeds, folder)
    *statements, expression = case.removeprefix("!").split("; ")
    exec("\n".join(statements), names)
    return leaves(tf, eval(expression, names)), feeds


def outcome(tf, case, folder):
    results, feeds = evaluate(tf, case, folder)
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.tables_initializer()])

        def described(result):
            if isinstance(result, tf.Operation):
                return session.run(result, feeds)
            if not isinstance(result, (tf.Tensor, tf.Variable)):
                return result
            shape = None if result.shape.rank is None else result.shape.as_list()
            return [str(shape), np.asarray(session.run(result, feeds))]

        return [described(result) for result in results]


def label(case):
    words = "_".join(re.findall(r"\w+", case.replace("tf.", "")))
    return f"{words[:48]}-{zlib.crc32(case.encode()):08x}"


@pytest.mark.parametrize("case", CASES, ids=label)
def test_case(like_tensorflow, recording, request, tmp_path, case):
    like_tensorflow(lambda tf: outcome(tf, case, tmp_path))
    answer = recording.answers[request.node.name.removeprefix("test_")]
    assert str(answer).startswith("raises") == case.startswith("!")
