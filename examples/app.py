"""An application written for TensorFlow 2: `tinytf exec app.py triangle.png`."""

import sys
from pathlib import Path

import shapes
import tensorflow as tf

model = tf.keras.models.load_model(Path(__file__).with_name("shapes.h5"))
picture = tf.io.decode_png(tf.io.read_file(sys.argv[1]), channels=1)
small = tf.image.resize(picture, (shapes.SIZE, shapes.SIZE)) / 255
[probabilities] = model.predict(small[tf.newaxis], verbose=0)
print(f"{shapes.NAMES[probabilities.argmax()]} {probabilities.max():.0%}")
