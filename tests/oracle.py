"""Checks against real TensorFlow, through answers that it recorded.

`like_tensorflow(compute)` calls `compute(tinytf)` and compares the result, or the class of the
error, with `recorded/<module>.json` beside the test. `pytest --record`, with TensorFlow
installed, rewrites the answers of the tests that it runs.
"""

import contextlib
import hashlib
import json
import os
import zlib
from collections.abc import Mapping

import numpy as np

# Longer float arrays are stored as this many elements and a few projections of all of them.
MOST_ELEMENTS = 16
TOLERANCES = {"bfloat16": 2e-2, "float16": 4e-3, "float32": 3e-5, "complex64": 3e-5}
TOLERANCES |= {"float64": 1e-9, "complex128": 1e-9}


def tensorflow():
    """Real TensorFlow as tinytf imitates it."""
    # `layers` and `rnn_cell` exist only with tf-keras.
    os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")
    import tensorflow.compat.v1 as tf

    tf.disable_v2_behavior()
    return tf


def tensorflow2():
    """Real TensorFlow 2, in a process that has not turned its behaviour off."""
    import tensorflow as tf

    assert tf.executing_eagerly(), "record the tests of version 2 in a run of their own"
    return tf


def sample(*shape, dtype="float32", low=-2.0, high=2.0, seed=0):
    """A seeded array with values in [low, high)."""
    generator = np.random.RandomState(zlib.crc32(f"{shape}{seed}".encode()))
    real, imaginary = generator.uniform(low, high, (2, *shape))
    kind = np.dtype(dtype).kind
    if kind == "b":
        return np.asarray(real > imaginary)
    values = real + 1j * imaginary if kind == "c" else np.floor(real) if kind in "iu" else real
    return np.asarray(values).astype(dtype)


def run(tf, fetches, feeds=None):
    with tf.Session() as session:
        return session.run(fetches, feeds)


def run_op(tf, op_type, /, **arguments):
    """One raw op's static shapes and results.

    Arrays are constants for the shapes, and are fed with unknown shapes for the results, so both
    the shape function and the kernel are checked. Lists of arrays work too.
    """
    feeds = {}

    def fed(array):
        placeholder = tf.placeholder(array.dtype)
        feeds[placeholder] = array
        return placeholder

    def build(convert):
        def given(value):
            if isinstance(value, list) and value and isinstance(value[0], np.ndarray):
                return [convert(array) for array in value]
            return convert(value) if isinstance(value, np.ndarray) else value

        outputs = getattr(tf.raw_ops, op_type)(**{k: given(v) for k, v in arguments.items()})
        groups = outputs if isinstance(outputs, (list, tuple)) else [outputs]
        return [t for group in groups for t in (group if isinstance(group, list) else [group])]

    results = run(tf, build(fed), feeds)
    shapes = [None if t.shape.rank is None else t.shape.as_list() for t in build(tf.constant)]
    return {"shapes": shapes, "results": results}


def _encode_array(array):
    head = f"{array.dtype.name}{list(array.shape)}"
    flat = array.ravel()
    if array.dtype.name not in TOLERANCES:
        text = repr(flat.tolist())
        return f"{head} {text if len(text) < 200 else hashlib.sha1(text.encode()).hexdigest()}"
    digits = 12 if TOLERANCES[array.dtype.name] < 1e-6 else 7
    flat = flat.astype(complex).view(float) if array.dtype.kind == "c" else flat.astype(float)
    if flat.size > MOST_ELEMENTS:
        weights = np.random.RandomState(0).choice([-1.0, 1.0], (4, flat.size)) / flat.size**0.5
        special = [np.isnan(flat).sum(), np.isposinf(flat).sum() - np.isneginf(flat).sum()]
        spread = flat[np.linspace(0, flat.size - 1, MOST_ELEMENTS // 2).astype(int)]
        projections = weights @ np.where(np.isfinite(flat), flat, 0.0)
        head += f" {special[0]} nan {special[1]} inf" if any(special) else ""
        flat = [*spread, *projections]
    return {"floats": head, "values": " ".join(f"{value:.{digits}g}" for value in flat)}


def encode(value):
    if isinstance(value, (np.ndarray, np.generic)):
        return _encode_array(np.asarray(value))
    if hasattr(value, "to_list"):
        return {"ragged": repr(value.to_list())}
    if hasattr(value, "numpy"):
        return {"tensor": _encode_array(np.asarray(value.numpy(), value.dtype.as_numpy_dtype))}
    if isinstance(value, Mapping):
        return {str(key): encode(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [encode(item) for item in value]
    return value if isinstance(value, (bool, int, str, type(None))) else repr(value)


def assert_agrees(got, expected):
    if isinstance(expected, dict) and "floats" in expected:
        assert isinstance(got, dict) and got.get("floats") == expected["floats"], (got, expected)
        ours, theirs = (np.array(side["values"].split(), float) for side in (got, expected))
        tolerance = TOLERANCES[expected["floats"].partition("[")[0]]
        finite = np.abs(theirs[np.isfinite(theirs)])
        scale = max(np.median(finite), 1e-2) if finite.size else 1.0
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance * scale)
    elif isinstance(expected, dict) and isinstance(got, dict):
        assert list(got) == list(expected)
        for key in expected:
            assert_agrees(got[key], expected[key])
    elif isinstance(expected, list) and isinstance(got, list):
        assert len(got) == len(expected), (got, expected)
        for pair in zip(got, expected, strict=True):
            assert_agrees(*pair)
    else:
        assert got == expected


class Recording:
    """The answers for one test module."""

    def __init__(self, module_path):
        self.path = module_path.parent / "recorded" / f"{module_path.stem}.json"
        self.answers = json.loads(self.path.read_text()) if self.path.exists() else {}

    def record(self, key, compute, eagerly=False):
        tf = tensorflow2() if eagerly else tensorflow()
        try:
            with contextlib.nullcontext() if eagerly else tf.Graph().as_default():
                self.answers[key] = encode(compute(tf))
        except (NameError, AttributeError, ImportError):
            raise
        except Exception as error:
            self.answers[key] = f"raises {type(error).__name__}"

    def check(self, key, compute, tf, eagerly=False):
        assert key in self.answers, f"{key} has no recorded answer: run pytest --record"
        expected = self.answers[key]
        try:
            with contextlib.nullcontext() if eagerly else tf.Graph().as_default():
                got = encode(compute(tf))
        except Exception as error:
            if expected not in [f"raises {kind.__name__}" for kind in type(error).__mro__]:
                raise
        else:
            assert_agrees(got, expected)

    def save(self):
        lines = [
            f"{json.dumps(key)}: {json.dumps(answer)}"
            for key, answer in sorted(self.answers.items())
        ]
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
