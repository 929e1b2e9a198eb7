"""Common mistakes get an error that says what to do."""

import pytest

import tinytf as tf


def graph_def():
    tf.constant(1, name="model/logits")
    return tf.get_default_graph().as_graph_def()


def reuse(name):
    with tf.variable_scope("", reuse=True):
        tf.get_variable(name)


@pytest.mark.parametrize(
    ("mistake", "near"),
    [
        (lambda _: tf.import_graph_def(graph_def(), None, ["logits:0"]), "model/logits"),
        (lambda _: tf.import_graph_def(graph_def(), {"model/logit:0": 2}), "model/logits"),
        (lambda _: tf.graph_util.extract_sub_graph(graph_def(), ["LOGITS"]), "model/logits"),
        (lambda _: reuse("weight"), "weights"),
        (lambda _: tf.raw_ops.Matmul, "MatMul"),
        (lambda prefix: tf.train.load_variable(prefix, "weight"), "weights"),
        (lambda prefix: tf.train.init_from_checkpoint(prefix, {"weight": "weights"}), "weights"),
        (
            lambda prefix: tf.train.Saver([tf.Variable(1.0, name="weights")]).restore(
                tf.Session(), prefix
            ),
            "weights",
        ),
    ],
)
def test_a_wrong_name_suggests_the_near_one(mistake, near, tmp_path):
    weights, session = tf.get_variable("weights", []), tf.Session()
    session.run(weights.initializer)
    prefix = tf.train.Saver().save(session, tmp_path / "model")
    with pytest.raises(Exception, match=f"Did you mean '{near}'"):
        mistake(prefix)


def run_cell(inputs):
    tf.nn.dynamic_rnn(tf.nn.rnn_cell.GRUCell(2), inputs, dtype=tf.float32)


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda x, _: tf.concat(1, [x, x]), "swap the arguments"),
        (lambda x, _: tf.layers.conv2d(x, 2, 3), "expand_dims"),
        (lambda x, _: run_cell(x[0]), "batch, time and features"),
        (lambda x, _: run_cell(tf.to_int32(x)), "embed or cast"),
        (lambda x, _: tf.train.AdamOptimizer().minimize([x]), "one tensor"),
        (lambda x, _: tf.train.AdamOptimizer().minimize(x, var_list=iter([x])), "must be a list"),
        (lambda x, _: tf.Session().run(tf.global_variables_initializer), "Call the function"),
        (lambda x, _: tf.Session().run([tf.summary.merge_all()]), "merge_all"),
        (lambda x, _: tf.Session().run(x, {x.op: 1}), "Placeholder"),
        (lambda x, _: tf.import_graph_def(graph_def(), None, "a:0"), "a list of names"),
        (lambda x, logs: tf.summary.FileWriter(logs).add_summary(x), "a run of a summary"),
        (lambda x, logs: tf.summary.FileWriter(logs).add_summary(b"", x), "run .* first"),
    ],
)
def test_the_error_names_the_way_out(mistake, advice, tmp_path):
    with pytest.raises((TypeError, ValueError), match=advice):
        mistake(tf.placeholder(tf.float32, [2, 3, 4]), tmp_path)


@pytest.mark.parametrize(
    ("mistake", "error", "advice"),
    [
        (lambda path: tf.load(path.read_bytes()), OSError, "not from its content"),
        (lambda path: tf.load(graph_def()), TypeError, "not from a GraphDef"),
        (lambda path: tf.load("gs://bucket/model"), FileNotFoundError, "download"),
        (lambda path: tf.saved_model.load(tf.Session(), [], "s3://a/b"), OSError, "download"),
        (lambda path: tf.train.import_meta_graph(path), OSError, "import_graph_def"),
        (lambda path: tf.train.import_meta_graph(path.parent), OSError, "saved_model.load"),
        (lambda path: tf.gfile.GFile(path).read(), UnicodeDecodeError, "graph.pb.*'rb'"),
    ],
)
def test_a_model_file_given_the_wrong_way(mistake, error, advice, tmp_path):
    tf.placeholder(tf.float32, [None])
    tf.train.write_graph(graph_def(), tmp_path, "graph.pb", as_text=False)
    with pytest.raises(error, match=advice):
        mistake(tmp_path / "graph.pb")
