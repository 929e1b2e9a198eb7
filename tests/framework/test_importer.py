import pickle

import pytest

import tinytf as tf
from oracle import run


def counting_graph(tf):
    """y is x doubled n times, in a TF1 loop."""
    with tf.Graph().as_default() as graph:
        x, n = tf.placeholder(tf.float32, [None], "x"), tf.constant(3, name="n")
        tf.identity(tf.while_loop(lambda i, v: i < n, lambda i, v: (i + 1, v * 2), (0, x))[1], "y")
    return graph.as_graph_def()


@pytest.mark.parametrize("name", [None, "", "model"])
def test_two_imports_chain_through_input_map(like_tensorflow, name):
    def compute(tf):
        x, names = tf.constant([1.0], name="start"), []
        for _ in range(2):
            x, op = tf.import_graph_def(counting_graph(tf), {"x:0": x}, ["y:0", "n"], name)
            names += [x.name, op.name]
        return names, x

    like_tensorflow(lambda tf: compute(tf)[0])
    assert run(tf, compute(tf)[1]).tolist() == [64.0]


@pytest.mark.parametrize("copy", [lambda graph: graph, lambda g: pickle.loads(pickle.dumps(g))])
def test_imported_names_are_taken_in_any_letter_case(fresh_graph, copy):
    for name in ["First", "second"]:
        graph_def = tf.GraphDef()
        graph_def.node.add(name=name, op="NoOp")
        tf.import_graph_def(graph_def, name="")
    with copy(fresh_graph).as_default():
        names = [tf.no_op(name).name for name in ["first", "SECOND", "First", "third"]]
    assert names == ["first_1", "SECOND_1", "First_2", "third"]


def test_nodes_may_come_in_any_order():
    graph_def = counting_graph(tf)
    graph_def.node.reverse()
    tf.import_graph_def(graph_def, name="")
    assert run(tf, "y:0", {"x:0": [1.0]}).tolist() == [8.0]


def test_export_after_import_gives_the_same_graph(fresh_graph):
    graph_def = counting_graph(tf)
    graph_def.node[0].attr["_note"].s = b"kept"
    graph_def.node[0].experimental_debug_info.original_node_names.append("before")
    tf.import_graph_def(graph_def, name="")
    assert fresh_graph.as_graph_def() == graph_def


def test_unsupported_ops_import_and_are_listed_together():
    graph_def = counting_graph(tf)
    graph_def.node.add(name="a", op="Alpha", input=["y"])
    graph_def.node.add(name="b", op="Beta", input=["a:1"])
    graph_def.node.add(name="c", op="Unneeded", input=["y"])
    tf.import_graph_def(graph_def, name="")
    with pytest.raises(tf.errors.NotFoundError, match=r"Alpha \(node 'a'\), Beta \(node 'b'\)\."):
        run(tf, "b:0", {"x:0": [1.0]})
    assert run(tf, "y:0", {"x:0": [1.0]}).tolist() == [8.0]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([("a", "Neg", ["gone"])], "'gone' is not in the GraphDef"),
        ([("a", "Neg", ["b"]), ("b", "Neg", ["a"])], "cycle"),
        ([("y", "NoOp", [])], "two nodes are named 'y'"),
        ([("a", "Neg", ["x:1"])], "no 'import/x:1'"),
        ([("a", "AddV2", ["x", "n"])], "must be float32, not int32"),
    ],
)
def test_a_broken_graph_is_refused_whole(fresh_graph, nodes, message):
    graph_def = counting_graph(tf)
    for name, op, inputs in nodes:
        graph_def.node.add(name=name, op=op, input=inputs)
    with pytest.raises(ValueError, match=message):
        tf.import_graph_def(graph_def)
    assert fresh_graph.get_operations() == []


def test_a_chain_of_100000_nodes_imports_and_runs():
    graph_def = tf.GraphDef()
    for index in range(100_000, 0, -1):
        graph_def.node.add(name=f"n{index}", op="Neg", input=[f"n{index - 1}"])
    graph_def.node.add(name="n0", op="Placeholder").attr["dtype"].type = tf.float32.as_datatype_enum
    tf.import_graph_def(graph_def, name="")
    assert run(tf, "n100000:0", {"n0:0": 2.0}) == 2.0


def test_a_mapped_tensor_is_returned_as_its_replacement():
    tf.constant(1, name="x")
    graph_def, other = tf.get_default_graph().as_graph_def(), tf.constant(2)
    assert tf.import_graph_def(graph_def, {"x": other}, ["x:0"]) == [other]


@pytest.mark.parametrize("versions", [{"min_consumer": 99999}, {"bad_consumers": [2474]}])
def test_a_graph_for_other_consumers_is_refused(versions):
    with pytest.raises(ValueError, match="consumer"):
        tf.import_graph_def(tf.GraphDef(versions=versions))
