"""Train a small classifier, save a checkpoint, export a SavedModel, and run the export.

python examples/train_and_export.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

import tinytf as tf


def rings(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Points, and whether each lies outside the unit circle."""
    points = np.random.default_rng(seed).normal(size=(count, 2)).astype(np.float32)
    return points, (np.linalg.norm(points, axis=1) > 1).astype(np.int64)


def train_and_export(folder: Path) -> None:
    tf.set_random_seed(1)
    points = tf.placeholder(tf.float32, [None, 2], name="points")
    labels = tf.placeholder(tf.int64, [None], name="labels")
    logits = tf.layers.dense(tf.layers.dense(points, 16, tf.nn.relu), 2)
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    step = tf.train.get_or_create_global_step()
    train_op = tf.train.AdamOptimizer(0.03).minimize(loss, step)

    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for batch in range(300):
            session.run(train_op, {(points, labels): rings(64, seed=batch)})
        print("saved", tf.train.Saver().save(session, folder / "model", step))
        outputs = {"outside": tf.argmax(logits, axis=1)}
        tf.saved_model.simple_save(session, folder / "export", {"points": points}, outputs)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    train_and_export(folder)
    model = tf.load(folder / "export")
    points, labels = rings(1000, seed=1000)
    print(f"accuracy {np.mean(model(points=points)['outside'] == labels):.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
