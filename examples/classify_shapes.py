"""Runs a frozen graph that TensorFlow wrote, and compares the answers with TensorFlow's."""

import time
from pathlib import Path

import numpy as np
import shapes

import tinytf as tf

HERE = Path(__file__).parent

images, labels = shapes.draw(256, seed=0)
with tf.Session() as session:
    tf.import_graph_def(tf.GraphDef.FromString((HERE / "shapes.pb").read_bytes()), name="")
    start = time.perf_counter()
    probabilities = session.run("probabilities:0", {"images:0": images})
    seconds = time.perf_counter() - start

guesses, shown = probabilities.argmax(1), range(3)
for row in range(shapes.SIZE):
    print("  ".join("".join(".#"[int(v > 0.5)] for v in images[i, row, :, 0]) for i in shown))
print(
    "  ".join(f"{shapes.NAMES[guesses[i]]} {probabilities[i].max():.0%}".ljust(20) for i in shown)
)

answers = np.load(HERE / "shapes_answers.npy")
print(f"\n{(guesses == labels).sum()} of {len(labels)} shapes right, in {seconds * 1e3:.1f} ms")
print(f"largest difference from TensorFlow's answers: {abs(probabilities - answers).max():.1e}")
np.testing.assert_allclose(probabilities, answers, atol=1e-5)
