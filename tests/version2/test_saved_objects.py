"""`saved_model.load` on what `saved_object.py` saved."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tinytf

SAVED = str(Path(__file__).with_name("stored") / "object")
USES = """
m(c([[1.0, 2.0]])), m(np.float32([[1, 2]]), training=True), m(c([1, 2])), m.calls + 0
m.gain.assign([0.0, 5.0]) + 0, m(c([[1.0, 2.0]])), m.gain.name, m.gain.trainable, m.calls.trainable
m.parts["list"][1].halve(c([3.0])), m.parts["list"][0] + 0, m.parts["constant"], sorted(m.parts)
tf.io.read_file(m.file.asset_path), m.encode(c(["elm oak ash", ""]))
list(m.signatures), m.signatures["encode"](texts=c(["ash"]))
list(m.signatures["encode"].structured_outputs)
m.running_sums(tf.ragged.constant([[1, 2, 3], [], [4]]))
[(p.low, p.high.values) for p in [m.bounds({"s": tf.sparse.from_dense([[0, 1.5]]), "n": 5.0})]]
tf.function(lambda x: m(m(x)) + 1)(c([[1.0, 2.0]])), m.calls + 0
m(c([1.0, 2.0, 3.0]))
"""


@pytest.mark.parametrize("use", USES.strip().splitlines(), ids=range(10))
def test_use(like_tensorflow2, use):
    def compute(tf):
        return eval(use, {"tf": tf, "np": np, "c": tf.constant, "m": tf.saved_model.load(SAVED)})

    like_tensorflow2(compute)


def test_gradients_reach_the_saved_variables(like_tensorflow2):
    def compute(tf):
        child, x = tf.saved_model.load(SAVED), tf.constant([[1.0, 4.0]])
        with tf.GradientTape() as tape:
            tape.watch(x)
            loss = tf.reduce_sum(child(x) ** 2)
        return tape.gradient(loss, [x, child.gain])

    like_tensorflow2(compute)


def test_a_loaded_model_has_the_functions_too():
    model = tinytf.load(SAVED)
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert copy.functions["__call__"](np.float32([[1, 1]]), training=True).tolist() == [[3, 4]]
    shown = subprocess.check_output([sys.executable, "-m", "tinytf", "show", SAVED], text=True)
    assert "running_sums" in shown
