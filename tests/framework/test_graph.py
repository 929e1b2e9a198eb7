import copy
import pickle

import pytest

import tinytf


def test_names_and_scopes(like_tensorflow):
    def compute(tf):
        names = [tf.constant(1, name=name).name for name in ("a", "A", "a_1", "a", "x/y")]
        with tf.name_scope("a") as scope:
            names += [scope, (tf.constant(1) + 1).name]
            with tf.name_scope(None):
                names.append(tf.no_op().name)
        with tf.name_scope(scope), tf.name_scope(None, "inner", []):
            names.append(tf.constant(1).name)
        return names, [op.name for op in tf.get_default_graph().get_operations()]

    like_tensorflow(compute)
    like_tensorflow(lambda tf: tf.constant(1, name="no spaces"))


def test_operations_describe_themselves(like_tensorflow):
    def compute(tf):
        x = tf.placeholder(tf.float32, [None, 2], "x")
        with tf.control_dependencies([tf.no_op("first")]):
            product = tf.matmul(x, x, transpose_b=True).op
        wiring = [t.name for t in product.inputs], [op.name for op in product.control_inputs]
        attrs = product.get_attr("T"), product.get_attr("transpose_b")
        return (
            wiring,
            attrs,
            list(product.node_def.input),
            len(x.consumers()),
            str(x),
            repr(x),
            repr(product),
        )

    like_tensorflow(compute)


def test_collections(like_tensorflow):
    def compute(tf):
        for name in ("encoder/a", "decoder/b"):
            tf.add_to_collections(["mine", "mine", "ours"], tf.constant(1, name=name))
        tf.get_collection("mine").clear()
        return [t.name for t in tf.get_collection("mine", "dec")], len(tf.get_collection("ours"))

    like_tensorflow(compute)


def test_graphs_do_not_mix(like_tensorflow):
    def compute(tf):
        with tf.Graph().as_default():
            foreign = tf.constant(1)
        assert (foreign + 1).graph is foreign.graph
        return foreign + tf.constant(1)

    like_tensorflow(compute)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_graph_pickles_with_its_tensors_and_collections(fresh_graph, clone):
    weight = tinytf.Variable(2.0)
    graph, y = clone((fresh_graph, weight * 3))
    with tinytf.Session(graph=graph) as session:
        session.run(tinytf.global_variables_initializer())
        assert (session.run(y), y.graph) == (6, graph)
