"""Small models on disk, for the tests of loading, pickling and the command line."""

import contextlib

import numpy as np

import tinytf as tf

WEIGHTS = np.array([[1, 2], [3, 4], [5, 6]], np.float32)
ROWS = np.arange(15, dtype=np.float32).reshape(5, 3)


@contextlib.contextmanager
def new_session(tf=tf):
    with tf.Session(graph=tf.Graph()) as session:
        yield session


def export(folder, build, tf=tf, as_text=False):
    """Save `build(tf)`: the inputs and outputs of each signature, and perhaps a `main_op`."""
    with new_session(tf) as session:
        signatures = build(tf)
        main_op = signatures.pop("main_op", None)
        session.run(tf.global_variables_initializer())
        definitions = {
            name: tf.saved_model.build_signature_def(
                *(
                    {k: tf.saved_model.build_tensor_info(t) for k, t in side.items()}
                    for side in pair
                )
            )
            for name, pair in signatures.items()
        }
        builder = tf.saved_model.Builder(str(folder))
        assets = tf.get_collection(tf.GraphKeys.ASSET_FILEPATHS)
        builder.add_meta_graph_and_variables(
            session, ["serve"], definitions, assets, main_op=main_op
        )
        builder.save(as_text)
    return folder


def freeze(path, build, as_text=False):
    with tf.Graph().as_default() as graph:
        build(tf)
    tf.train.write_graph(graph, path.parent, path.name, as_text)
    return path


def linear(tf):
    x = tf.placeholder(tf.float32, [None, 3], name="x")
    scale = tf.placeholder_with_default(1.0, [], name="scale")
    with tf.name_scope("dense"):
        y = tf.matmul(x, tf.Variable(WEIGHTS, name="w")) * scale
    return {
        "serving_default": ({"features": x, "scale": scale}, {"y": y}),
        "total": ({"features": x}, {"sum": tf.reduce_sum(x)}),
    }


def frozen_linear(tf):
    x = tf.placeholder(tf.float32, [None, 3], name="x")
    with tf.name_scope("dense"):
        hidden = tf.matmul(x, WEIGHTS, name="hidden")
    tf.negative(hidden, name="y")


def counter(tf):
    count = tf.Variable(0, name="count")
    return {"serving_default": ({}, {"count": tf.identity(tf.assign_add(count, 1))})}


def vocabulary(path):
    """A model that fills a table from an asset at load, and reads the asset again in each call."""
    path.write_text("ant\nbee\n")

    def build(tf):
        asset = tf.constant(str(path))
        tf.add_to_collection(tf.GraphKeys.ASSET_FILEPATHS, asset)
        table = tf.raw_ops.HashTableV2(key_dtype=tf.string, value_dtype=tf.int64)
        fill = tf.raw_ops.InitializeTableFromTextFileV2(
            table_handle=table, filename=asset, key_index=-2, value_index=-1
        )
        kept_path = tf.Variable("", name="kept_path")
        words = tf.placeholder(tf.string, [None])
        missing = tf.constant(-1, tf.int64)
        ids = tf.raw_ops.LookupTableFindV2(table_handle=table, keys=words, default_value=missing)
        return {
            "serving_default": ({"words": words}, {"ids": ids, "text": tf.read_file(kept_path)}),
            "main_op": tf.group(fill, tf.assign(kept_path, asset)),
        }

    return build
