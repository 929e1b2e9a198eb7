"""TensorFlow 1 scripts run as they are."""

import subprocess
import sys

import numpy as np
import pytest

import tinytf as tf
from oracle import run, sample
from tinytf._contrib import layers
from tinytf._contrib.eager import Network
from tinytf._contrib.training import HParams

SCRIPT = """
import sys
import tensorflow as tf
import tensorflow.compat.v1 as v1
import tensorflow.contrib.layers as layers
from tensorflow.compat.v1.train import AdamOptimizer
from tensorflow.contrib.training import HParams
import neighbour

tf.flags.DEFINE_string("word", "none", "")
tf.flags.DEFINE_integer("count", 1, "")
tf.flags.DEFINE_float("rate", 0.5, "")
tf.flags.DEFINE_boolean("loud", False, "")
tf.app.flags.DEFINE_integer("more", 2, "")
tf.app.flags.DEFINE_float("share", 0.1, "")
tf.app.flags.DEFINE_boolean("fast", True, "")

def main(arguments):
    tf.logging.set_verbosity(tf.logging.INFO)
    tf.logging.info("starting %s", tf.flags.FLAGS.word)
    tf.logging.set_verbosity(tf.logging.ERROR)
    tf.logging.warning("hidden")
    assert v1 is tf and layers is tf.contrib.layers and AdamOptimizer is tf.train.AdamOptimizer
    assert tf.version.VERSION == tf.__version__ == "1.15.5"
    flags = tf.app.flags.FLAGS
    product = tf.Session().run(tf.constant(flags.count) * neighbour.FACTOR)
    print(product, flags.rate, flags.loud, flags.fast, arguments[1:])
    return 3

if __name__ == "__main__":
    tf.app.run()
"""


def test_exec_runs_a_script_with_its_flags(tmp_path):
    (tmp_path / "my script.py").write_text(SCRIPT)
    (tmp_path / "neighbour.py").write_text("FACTOR = 7")
    arguments = ["--word=hi", "--count", "6", "--loud", "--nofast", "rest"]
    done = subprocess.run(
        [sys.executable, "-m", "tinytf", "exec", "--tf1", tmp_path / "my script.py", *arguments],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (3, "42 0.5 True False ['rest']\n"), done.stderr
    assert "starting hi" in done.stderr and "hidden" not in done.stderr


def test_compat_v1_is_tinytf():
    import tinytf.compat.v1 as v1

    assert v1 is tf is tf.compat.v1
    assert tf.compat.as_text(tf.compat.as_bytes("é")) == "é"


@pytest.mark.parametrize(
    ("touch", "advice"),
    [
        (lambda: tf.estimator, "Estimator is left out"),
        (lambda: tf.distribute, "worker"),
        (lambda: tf.fixed_size_partitioner, "drop the partitioner"),
    ],
)
def test_what_is_left_out_says_what_to_do(touch, advice):
    with pytest.raises(AttributeError, match=advice):
        touch()


def test_hparams():
    params = HParams(rate=0.1, sizes=[1], name="a", tied=False).parse(
        "sizes=[3, 4],tied=true,name=b"
    )
    assert params.override_from_dict({"rate": 1}).values() == {
        "rate": 1.0,
        "sizes": [3, 4],
        "name": "b",
        "tied": True,
    }
    for mistake in ("rat=1", "sizes=[0.5]", "tied"):
        with pytest.raises(ValueError, match=mistake[:3]):
            params.parse(mistake)


def test_contrib_layers():
    x = sample(2, 3, 4)
    kernel = tf.get_variable("kernel", [12, 3], initializer=layers.xavier_initializer())
    normal = layers.flatten(layers.layer_norm(x, begin_norm_axis=-1))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        expected = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        np.testing.assert_allclose(session.run(normal), expected.reshape(2, 12), atol=1e-5)
        assert 0.3 < abs(session.run(kernel)).max() <= (6 / 15) ** 0.5
    assert [v.op.name for v in tf.trainable_variables()[1:]] == [
        "LayerNorm/beta",
        "LayerNorm/gamma",
    ]
    assert run(
        tf, [make(0.5)([3.0, -1.0]) for make in (layers.l2_regularizer, layers.l1_regularizer)]
    ) == [2.5, 2]


def test_contrib_dense_layers_and_cells():
    x, ones = sample(2, 3), tf.ones_initializer()
    hidden = layers.fully_connected(x, 4, weights_initializer=ones, biases_initializer=ones)
    normal = layers.fully_connected(x, 2, None, layers.layer_norm, scope="out")
    (output,), _ = tf.nn.static_rnn(tf.nn.rnn_cell.GRUCell(5), [hidden], dtype=tf.float32)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        expected = np.maximum(x @ np.ones((3, 4)) + 1, 0)
        np.testing.assert_allclose(session.run(hidden), expected, atol=1e-6)
        np.testing.assert_allclose(abs(session.run(normal)), np.ones((2, 2)), atol=1e-4)
        assert session.run(output).shape == (2, 5)
    assert [v.op.name for v in tf.model_variables()] == [
        *("fully_connected/weights", "fully_connected/biases"),
        *("out/weights", "out/LayerNorm/beta", "out/LayerNorm/gamma"),
    ]


def test_an_eager_network_has_the_variables_of_the_layers_that_it_tracks():
    class Scorer(Network):
        def __init__(self):
            super().__init__()
            self.dense = self.track_layer(tf.layers.Dense(2))

        def call(self, x):
            return self.dense(x)

    scorer = Scorer()
    assert scorer(tf.ones([1, 3])).shape == [1, 2]
    assert [it.shape.as_list() for it in scorer.trainable_variables] == [[3, 2], [2]]


def test_later_arguments_in_tensorflows_positions(tmp_path):
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1)
    (tmp_path / "rows.csv").write_text("1,2,3\n")
    rows = tf.data.experimental.CsvDataset(str(tmp_path / "rows.csv"), [0, 0], exclude_cols=[1])
    row = tf.data.make_one_shot_iterator(rows).get_next()
    added = tf.tensor_scatter_nd_add([1, 1], [[1], [5]], [2, 3], "IGNORE")
    found, row, added = tf.Session().run([table.lookup([1, 2], [7, 8]), row, added])
    assert (found.tolist(), row, added.tolist()) == ([7, 8], (1, 3), [1, 3])
