"""An object with one of each thing that a SavedModel holds. As a script, TensorFlow saves it."""

import collections
import sys
import tempfile
from pathlib import Path

Pair = collections.namedtuple("Pair", "low high")


def make(tf, vocabulary):
    words = tf.TensorSpec([None], tf.string)

    class Child(tf.Module):
        @tf.function(input_signature=[tf.TensorSpec(None)])
        def halve(self, x):
            return x / 2

    class Saved(tf.Module):
        def __init__(self):
            self.gain, self.calls = tf.Variable([2.0, 3.0], name="gain"), tf.Variable(0, False)
            self.parts = {"list": [tf.Variable(1.0), Child()], "constant": tf.constant([7, 8])}
            self.file = tf.saved_model.Asset(vocabulary)
            index = tf.lookup.TextFileIndex
            lines = tf.lookup.TextFileInitializer(
                self.file, tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
            )
            self.table = tf.lookup.StaticHashTable(lines, -1)

        @tf.function
        def __call__(self, x, training=False):
            self.calls.assign_add(1)
            return x * tf.cast(self.gain, x.dtype) + (1 if training else 0)

        @tf.function(input_signature=[words])
        def encode(self, texts):
            return {"ids": self.table.lookup(tf.strings.split(texts)).to_tensor(-2)}

        @tf.function(input_signature=[tf.RaggedTensorSpec([None, None], tf.int32)])
        def running_sums(self, rows):
            return tf.map_fn(tf.cumsum, rows)

        @tf.function(
            input_signature=[{"s": tf.SparseTensorSpec([None, 2]), "n": tf.TensorSpec([])}]
        )
        def bounds(self, given):
            total = tf.sparse.reduce_sum(given["s"])
            while total < given["n"]:
                total *= 2
            return Pair(total, given["s"] * 2.0)

    saved = Saved()
    for training in (False, True):
        saved.__call__.get_concrete_function(tf.TensorSpec([None, 2]), training)
    saved.__call__.get_concrete_function(tf.TensorSpec([2], tf.int32))
    return saved


if __name__ == "__main__":
    import tensorflow

    with tempfile.TemporaryDirectory() as folder:
        (vocabulary := Path(folder, "words.txt")).write_text("ash\nelm\n")
        saved = make(tensorflow, str(vocabulary))
        tensorflow.saved_model.save(saved, sys.argv[1], {"encode": saved.encode})
