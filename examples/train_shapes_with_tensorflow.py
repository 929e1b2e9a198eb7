"""Trains and freezes the demo model with real TensorFlow, and records its answers."""

from pathlib import Path

import numpy as np
import shapes
import tensorflow.compat.v1 as tf

HERE = Path(__file__).parent


def convolution(x: tf.Tensor, channels: int, name: str) -> tf.Tensor:
    with tf.variable_scope(name):
        kernel = tf.get_variable("kernel", [3, 3, x.shape[-1], channels])
        bias = tf.get_variable("bias", [channels], initializer=tf.zeros_initializer())
        return tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, kernel, 1, "SAME"), bias))


def main() -> None:
    tf.disable_v2_behavior()
    tf.set_random_seed(0)
    images = tf.placeholder(tf.float32, [None, shapes.SIZE, shapes.SIZE, 1], "images")
    labels = tf.placeholder(tf.int64, [None])
    x = tf.nn.max_pool2d(convolution(images, 16, "first"), 2, 2, "VALID")
    x = tf.nn.max_pool2d(convolution(x, 32, "second"), 2, 2, "VALID")
    features = tf.reduce_mean(convolution(x, 32, "third"), [1, 2])
    logits = features @ tf.get_variable("classes", [32, len(shapes.NAMES)])
    probabilities = tf.nn.softmax(logits, name="probabilities")
    step = tf.train.AdamOptimizer(0.005).minimize(
        tf.losses.sparse_softmax_cross_entropy(labels, logits)
    )

    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for seed in range(1, 301):
            session.run(step, dict(zip((images, labels), shapes.draw(64, seed), strict=True)))
        frozen = tf.graph_util.convert_variables_to_constants(
            session, session.graph_def, ["probabilities"]
        )
        answers = session.run(probabilities, {images: shapes.draw(256, seed=0)[0]})
    (HERE / "shapes.pb").write_bytes(frozen.SerializeToString())
    np.save(HERE / "shapes_answers.npy", answers)


if __name__ == "__main__":
    main()
