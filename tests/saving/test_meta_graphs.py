import pytest

import tinytf as tf
from model_files import ROWS, WEIGHTS, export, linear, new_session
from oracle import run


def collections(tf):
    graph = tf.get_default_graph()
    keys = sorted(graph.get_all_collection_keys())
    return {
        key: [getattr(item, "name", item) for item in graph.get_collection(key)] for key in keys
    }


@pytest.mark.parametrize("scope", [None, "copy"])
@pytest.mark.parametrize("as_text", [False, True])
def test_collections_and_values_come_back(like_tensorflow, tmp_path, scope, as_text):
    def compute(tf):
        w = tf.Variable([1.0, 2.0], name="w")
        n = tf.Variable(3, trainable=False, use_resource=True, name="n")
        for key, item in {"t": w * 2, "op": n.initializer, "i": 4, "f": 0.5}.items():
            tf.add_to_collection(key, item)
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            saver = tf.train.Saver()
            prefix = saver.save(session, str(tmp_path / "c"))
            saver.export_meta_graph(prefix + ".meta", as_text=as_text, strip_default_attrs=True)
        with new_session(tf) as session:
            tf.train.import_meta_graph(prefix + ".meta", import_scope=scope).restore(
                session, prefix
            )
            is_shared = tf.trainable_variables()[0] is tf.global_variables()[0]
            return collections(tf), session.run(tf.global_variables()), is_shared

    like_tensorflow(compute)


def test_a_scope_leaves_strings_alone():
    tf.add_to_collection("notes", tf.constant(1).name + " is text")
    tf.train.import_meta_graph(tf.train.export_meta_graph(), import_scope="copy")
    assert tf.get_collection("notes")[1] == b"Const:0 is text"


def test_exporting_one_scope(like_tensorflow):
    def compute(tf):
        x = tf.placeholder(tf.float32, name="x")
        tf.Variable(0.0, name="outside")
        with tf.name_scope("part"):
            tf.multiply(x, tf.Variable(2.0, name="w"), name="y")
        meta = tf.train.export_meta_graph(export_scope="part")
        with new_session(tf) as session:
            inputs = {"$unbound_inputs_x": tf.constant(4.0)}
            saver = tf.train.import_meta_graph(meta, import_scope="new", input_map=inputs)
            session.run(tf.global_variables_initializer())
            return session.run("new/y:0"), [v.name for v in tf.global_variables()], bool(saver)

    like_tensorflow(compute)


def test_what_an_export_can_leave_out():
    with tf.device("/cpu:0"):
        tf.matmul(tf.Variable([[1.0]]), [[2.0]], transpose_b=True, name="y")
    tf.train.Saver()
    meta = tf.train.Saver().export_meta_graph(
        collection_list=[],
        clear_devices=True,
        clear_extraneous_savers=True,
        strip_default_attrs=True,
    )
    nodes = {node.name: node for node in meta.graph_def.node}
    assert "save_1/SaveV2" in nodes and "save/SaveV2" not in nodes and not meta.collection_def
    assert (
        not nodes["y"].device
        and "transpose_a" not in nodes["y"].attr
        and nodes["y"].attr["transpose_b"].b
    )


def test_a_collection_of_objects_is_left_out_with_a_warning():
    tf.add_to_collection("things", object())
    with pytest.warns(UserWarning, match="things"):
        assert not tf.train.export_meta_graph().collection_def


def test_wrong_files(tmp_path):
    tf.constant(1)
    tf.train.export_meta_graph(tmp_path / "c.meta")
    with pytest.raises(OSError, match=r"c\.meta"):
        tf.train.import_meta_graph(tmp_path / "c")
    with pytest.raises(OSError, match=r"MetaGraphDef|frozen"):
        tf.train.import_meta_graph(
            tf.train.write_graph(tf.get_default_graph(), tmp_path, "g", False)
        )


def test_a_saved_model_loads_under_a_scope(tmp_path):
    export(tmp_path, linear)
    with tf.Session() as session:
        meta = tf.saved_model.load(session, [tf.saved_model.SERVING], tmp_path, import_scope="net")
        y = meta.signature_def["serving_default"].outputs["y"]
        y = tf.saved_model.get_tensor_from_tensor_info(y, import_scope="net")
        assert y.eval({"net/x:0": ROWS}).tolist() == (ROWS @ WEIGHTS).tolist()


def test_several_meta_graphs_share_the_variables(tmp_path):
    builder = tf.saved_model.builder.SavedModelBuilder(tmp_path)
    with pytest.raises(AssertionError, match="first"):
        builder.add_meta_graph(["serve"])
    with new_session() as session:
        session.run(tf.Variable(2.0, name="w").initializer)
        builder.add_meta_graph_and_variables(session, ["train"])
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32)
        signature = tf.saved_model.predict_signature_def(
            {"x": x}, {"y": x * tf.Variable(0.0, name="w")}
        )
        builder.add_meta_graph(["serve"], {"double": signature})
    builder.save()
    assert tf.load(tmp_path)(x=3) == {"y": 6} and not tf.load(tmp_path, tags=["train"]).signatures
    with pytest.raises(AssertionError, match="not empty"):
        tf.saved_model.simple_save(session, tmp_path, {"x": x}, {"y": x})


@pytest.mark.parametrize("kind", ["predict", "regression", "classification", "wrong", "sparse"])
def test_signature_defs(like_tensorflow, kind):
    def compute(tf):
        text, number = tf.placeholder(tf.string, [None], "t"), tf.placeholder(tf.float32, None, "n")
        utils = tf.saved_model.signature_def_utils
        signature = {
            "predict": lambda: utils.predict_signature_def({"a": text}, {"b": number}),
            "regression": lambda: utils.regression_signature_def(text, number),
            "classification": lambda: utils.classification_signature_def(text, None, number),
            "wrong": lambda: utils.regression_signature_def(number, number),
            "sparse": lambda: utils.predict_signature_def(
                {"a": tf.sparse_placeholder(tf.int32, name="s")}, {"b": number}
            ),
        }[kind]()
        return " ".join(str(signature).split()), utils.is_valid_signature(signature)

    like_tensorflow(compute)


@pytest.mark.parametrize("use_resource", [False, True])
def test_freezing(use_resource):
    ids = tf.placeholder(tf.int32, [None], name="ids")
    w, rate, kept = (tf.Variable(v, use_resource=use_resource) for v in (WEIGHTS, 2.0, 1.0))
    rows = tf.cond(ids[0] > 0, lambda: tf.gather(w, ids) * rate, lambda: -w)
    y = tf.while_loop(lambda v: tf.reduce_sum(v) < 99, lambda v: [tf.abs(v) * rate], [rows])
    tf.identity(y, name="y"), tf.add(rate, kept, name="z")
    freeze = tf.graph_util.convert_variables_to_constants
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        expected = session.run("y:0", {ids: [2, 1]})
        frozen = freeze(session, session.graph_def, ["y"])
        partly = freeze(session, session.graph_def, ["z"], variable_names_blacklist=[kept.op.name])
    assert not [node.op for node in frozen.node if "Var" in node.op or "Resource" in node.op]
    assert [node.name for node in partly.node if node.op.startswith("Var")] == [kept.op.name]
    with tf.Graph().as_default():
        tf.import_graph_def(frozen, name="")
        assert run(tf, "y:0", {"ids:0": [2, 1]}).tolist() == expected.tolist()


def test_cutting_nodes(like_tensorflow):
    def compute(tf):
        x = tf.placeholder(tf.float32, name="x")
        same, gate = tf.identity(x, name="same"), tf.identity(x, name="gate")
        with tf.control_dependencies([tf.check_numerics(x, "", name="check"), gate]):
            again = tf.identity(same, name="again")
        tf.identity(tf.negative(again, name="minus"), name="y")
        tf.abs(x, name="unused")
        cut = tf.graph_util.extract_sub_graph(tf.get_default_graph().as_graph_def(), ["y"])
        graphs = cut, tf.graph_util.remove_training_nodes(cut, ["y"])
        return [[(node.name, sorted(node.input)) for node in graph.node] for graph in graphs]

    like_tensorflow(compute)
    like_tensorflow(lambda tf: tf.graph_util.extract_sub_graph(tf.GraphDef(), ["y"]))
