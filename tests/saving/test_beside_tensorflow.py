"""Real TensorFlow reads what tinytf writes, and the reverse."""

import importlib.util
import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

import tinytf
from model_files import ROWS, WEIGHTS, export, linear, new_session, vocabulary
from oracle import tensorflow

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("tensorflow"), reason="needs TensorFlow"
)
EXPECTED = (ROWS @ WEIGHTS).tolist()


@pytest.fixture(params=["tinytf writes", "tinytf reads"])
def pair(request):
    return (tinytf, tensorflow())[:: 1 if request.param == "tinytf writes" else -1]


def test_checkpoints_and_meta_graphs(pair, tmp_path):
    writer, reader = pair
    with new_session(writer) as session:
        writer.add_to_collection("y", linear(writer)["serving_default"][1]["y"])
        writer.Variable(["a", "", "é"], name="words", use_resource=True)
        session.run(writer.global_variables_initializer())
        saver = writer.train.Saver(sharded=True)
        for _ in range(2):
            saver.save(session, str(tmp_path / "c"), 5)
    with new_session(reader) as session:
        prefix = reader.train.latest_checkpoint(str(tmp_path))
        reader.train.import_meta_graph(prefix + ".meta").restore(session, prefix)
        assert session.run(reader.get_collection("y")[0], {"x:0": ROWS}).tolist() == EXPECTED
        assert session.run(reader.global_variables()[1]).tolist() == [b"a", b"", "é".encode()]


def test_a_large_index_of_slices(pair, tmp_path):
    writer, reader = pair
    values, name = np.arange(9000), "n" * 200
    with new_session(writer) as session:
        starts = range(0, 9000, 6)
        save = writer.raw_ops.SaveV2(
            prefix=str(tmp_path / "c"),
            tensor_names=[name] * len(starts),
            shape_and_slices=[f"9000 {start},6" for start in starts],
            tensors=writer.split(values, len(starts)),
        )
        session.run(save)
    assert np.array_equal(reader.train.load_variable(str(tmp_path / "c"), name), values)


def test_partitioned_variables_survive_a_round_trip(tmp_path):
    tf = tensorflow()
    with new_session(tf) as session:
        tf.get_variable(
            "w",
            [3, 2],
            None,
            tf.constant_initializer(1.5),
            partitioner=tf.fixed_size_partitioner(2),
        )
        session.run(tf.global_variables_initializer())
        prefix = tf.train.Saver().save(session, str(tmp_path / "theirs"))
    with new_session() as session:
        tinytf.train.import_meta_graph(prefix + ".meta").restore(session, prefix)
        prefix = tinytf.train.Saver().save(session, tmp_path / "ours")
    assert tf.train.load_variable(prefix, "w").tolist() == [[1.5] * 2] * 3


@pytest.mark.parametrize("as_text", [False, True])
def test_saved_models(pair, tmp_path, as_text):
    writer, reader = pair
    folder = export(tmp_path / "m", vocabulary(tmp_path / "words.txt"), writer, as_text)
    (tmp_path / "words.txt").unlink()
    with new_session(reader) as session:
        meta = reader.saved_model.loader.load(session, ["serve"], str(folder))
        signature = meta.signature_def["serving_default"]
        feed = {signature.inputs["words"].name: ["bee"]}
        assert session.run(signature.outputs["ids"].name, feed).tolist() == [1]
    assert tinytf.load(folder)(["bee"])["ids"].tolist() == [1]


@pytest.mark.parametrize("use_resource", [False, True])
def test_frozen_graphs(pair, tmp_path, use_resource):
    writer, reader = pair
    with new_session(writer) as session:
        w = writer.Variable(WEIGHTS, use_resource=use_resource)
        writer.matmul(ROWS, writer.gather(w, [0, 1, 2]), name="y")
        session.run(w.initializer)
        frozen = writer.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
    with new_session(reader) as session:
        reader.import_graph_def(reader.GraphDef.FromString(frozen.SerializeToString()), name="")
        assert session.run("y:0").tolist() == EXPECTED


def test_object_checkpoints(pair, tmp_path):
    values = []
    for tf in pair:
        with new_session(tf) as session:
            w, optimizer = tf.Variable([1.0, 2.0], use_resource=True), tf.train.AdamOptimizer()
            step = optimizer.apply_gradients([(tf.constant([1.0, 3.0]), w)])
            checkpoint = tf.train.Checkpoint(net={"layers": [w]}, optimizer=optimizer)
            if values:
                checkpoint.restore(str(tmp_path / "c-1")).assert_consumed().run_restore_ops()
            else:
                session.run(tf.global_variables_initializer())
                session.run(step)
                checkpoint.save(str(tmp_path / "c"))
            values.append(np.hstack(session.run([w, *optimizer.variables()])).tolist())
    assert values[0] == values[1]


TF2_SCRIPT = """
import sys, tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
root = sys.argv[1]
assert tf.saved_model.load(root + "/ours").signatures["serving_default"](
    features=tf.ones([1, 3]), scale=tf.constant(2.0))["y"].numpy().tolist() == [[18, 24]]

module = tf.Module()
module.asset = tf.saved_model.Asset(root + "/note.txt")
module.table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
module.table.insert(["a"], tf.constant([5], tf.int64))

@tf.function(input_signature=[tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.int64)])
def serve(lines, offset=tf.constant(10, tf.int64)):
    words = tf.strings.split(lines)
    ids = module.table.lookup(words.values) + offset
    return {"ids": ids, "note": tf.io.read_file(module.asset)}

tf.saved_model.save(module, root + "/theirs", serve)
model = SavedModel.FromString(open(root + "/theirs/saved_model.pb", "rb").read())
open(root + "/theirs/saved_model.pbtxt", "w").write(text_format.MessageToString(model))
"""


def test_tensorflow_2_models(tmp_path):
    def build(tf):
        x, scale = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.float32, [])
        return {
            "serving_default": (
                {"features": x, "scale": scale},
                {"y": x @ tf.Variable(WEIGHTS) * scale},
            )
        }

    export(tmp_path / "ours", build)
    (tmp_path / "note.txt").write_text("hello")
    subprocess.run([sys.executable, "-c", TF2_SCRIPT, tmp_path], check=True)
    os.remove(tmp_path / "note.txt")
    models = [tinytf.load(tmp_path / "theirs" / name) for name in ("", "saved_model.pbtxt")]
    stored = pickle.dumps(models[0])
    assert all(model(lines=["a b"])["note"] == b"hello" for model in models)
    shutil.rmtree(tmp_path / "theirs")
    outputs = pickle.loads(stored)(lines=["a b"])
    assert (outputs["ids"].tolist(), outputs["note"]) == ([15, 9], b"hello")
