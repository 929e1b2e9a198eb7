"""What TensorFlow 1 programs take from contrib, internal paths and `tf.test`."""

import subprocess
import sys

import pytest

START = "import numpy as np, tensorflow as tf\n"
PROGRAMS = {
    "slim": """
slim = tf.contrib.slim
with slim.arg_scope([slim.conv2d], weights_initializer=tf.ones_initializer()):
    y = slim.conv2d(tf.ones([1, 3, 3, 1]), 2, 3, padding="VALID", scope="c")
assert [v.op.name for v in slim.get_model_variables()] == ["c/weights", "c/biases"]
with tf.Session() as s:
    s.run(tf.global_variables_initializer())
    assert s.run(y).ravel().tolist() == [9, 9]
""",
    "generated_namesakes": """
from tensorflow.python.framework import ops
from tensorflow.python.ops import math_ops, stateless_random_ops
assert not hasattr(stateless_random_ops, "split")
variable = tf.Variable(1.0, use_resource=False)
assert ops.convert_to_tensor(variable, None, None, True).dtype._is_ref_dtype
with tf.Session() as s:
    assert s.run(math_ops.bincount([1, 1], 3, tf.zeros([0]))).tolist() == [0, 2, 0]
""",
    "scipy": """
v = tf.Variable([0.0, 0.0])
optimizer = tf.contrib.opt.ScipyOptimizerInterface(tf.reduce_sum((v - [1, 2]) ** 2))
with tf.Session() as s:
    s.run(v.initializer)
    optimizer.minimize(s)
    np.testing.assert_allclose(s.run(v), [1, 2], atol=1e-4)
""",
    "seq2seq": """
from tensorflow.contrib import legacy_seq2seq, rnn
cell = rnn.BasicRNNCell(3)
outputs, _ = legacy_seq2seq.rnn_decoder([tf.zeros([1, 2])] * 2, tf.zeros([1, 3]), cell)
loss = legacy_seq2seq.sequence_loss_by_example(outputs, [tf.constant([0])] * 2, [tf.ones(1)] * 2)
with tf.Session() as s:
    s.run(tf.global_variables_initializer())
    np.testing.assert_allclose(s.run(loss), [np.log(3)], 1e-5)
""",
    "internal paths": """
from tensorflow.core.framework import graph_pb2
from tensorflow.python.client import device_lib, timeline
from tensorflow.python.ops import array_ops, math_ops
assert array_ops.reshape is tf.reshape and graph_pb2.GraphDef is tf.GraphDef
assert device_lib.list_local_devices()[0].name == "/device:CPU:0"
x, metadata = tf.placeholder(tf.float32), tf.RunMetadata()
tf.Session().run(math_ops.exp(x), {x: 1}, tf.RunOptions(trace_level=3), metadata)
assert "Exp" in timeline.Timeline(metadata.step_stats).generate_chrome_trace_format()
""",
    "mnist": """
import gzip, struct
from tensorflow.examples.tutorials.mnist import input_data
for part in ("train", "t10k"):
    with gzip.open(f"{part}-images-idx3-ubyte.gz", "wb") as file:
        file.write(struct.pack(">4I", 2051, 3, 2, 2) + bytes([255] * 12))
    with gzip.open(f"{part}-labels-idx1-ubyte.gz", "wb") as file:
        file.write(struct.pack(">2I", 2049, 3) + bytes([1] * 3))
images, labels = input_data.read_data_sets(".", one_hot=True, validation_size=1).train.next_batch(3)
assert images.tolist() == [[1] * 4] * 3 and labels.argmax(1).tolist() == [1] * 3
""",
    "test case": """
class Case(tf.test.TestCase):
    def test_sum(self):
        with self.test_session():
            self.assertAllClose(tf.add([1.0], 2).eval(), [3])
        with self.assertRaises(AssertionError):
            self.assertAllEqual([1, 2], [1, 3])
tf.test.main()
""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(tmp_path, name):
    (tmp_path / "program.py").write_text(START + PROGRAMS[name])
    command = [sys.executable, "-m", "tinytf", "exec", "--tf1", "program.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
