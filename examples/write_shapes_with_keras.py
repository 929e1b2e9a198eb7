"""Writes the demo model again with real Keras, and one drawing for it as an array and a PNG."""

from pathlib import Path

import keras
import numpy as np
import shapes
import tensorflow as tf
from keras import layers

HERE = Path(__file__).parent

graph = tf.compat.v1.GraphDef.FromString((HERE / "shapes.pb").read_bytes())
constants = {node.name: node.attr["value"].tensor for node in graph.node if node.op == "Const"}
names = [f"{layer}/{part}" for layer in ("first", "second", "third") for part in ("kernel", "bias")]
model = keras.Sequential(
    [
        keras.Input((shapes.SIZE, shapes.SIZE, 1), name="images"),
        layers.Conv2D(16, 3, padding="same", activation="relu"),
        layers.MaxPooling2D(),
        layers.Conv2D(32, 3, padding="same", activation="relu"),
        layers.MaxPooling2D(),
        layers.Conv2D(32, 3, padding="same", activation="relu"),
        layers.GlobalAveragePooling2D(),
        layers.Dense(len(shapes.NAMES), "softmax", use_bias=False, name="probabilities"),
    ]
)
model.set_weights([tf.make_ndarray(constants[name]) for name in [*names, "classes"]])
model.save(HERE / "shapes.h5")

images, labels = shapes.draw(16, seed=0)
triangle = images[labels == shapes.NAMES.index("triangle")][:1]
np.save(HERE / "triangle.npy", triangle)
enlarged = tf.image.resize(triangle[0], (80, 80), "nearest")
pixels = tf.image.convert_image_dtype(enlarged, tf.uint8, saturate=True)
tf.io.write_file(str(HERE / "triangle.png"), tf.io.encode_png(pixels))
