"""Pickles that a release wrote. They name modules, so a class that moves must keep its old path."""

import pickle
from pathlib import Path

import pytest

import tinytf as tf


@pytest.fixture
def stored():
    return pickle.loads((Path(__file__).parent / "stored/release_1.pickle").read_bytes())


def test_a_graph_keeps_its_variables_collections_and_functions(stored):
    with tf.Session(graph=stored["graph"]) as session:
        session.run(tf.global_variables_initializer())
        fetches = [*tf.get_collection("outputs"), "negated:0"]
        assert [value.tolist() for value in session.run(fetches, {"x:0": [5]})] == [[13], [-5]]
        with tf.variable_scope("", reuse=True):
            assert tf.get_variable("legacy") is tf.global_variables()[0]


def test_types_and_shapes(stored):
    assert stored["dtypes"] == [tf.float32, tf.string, tf.as_dtype("float32_ref")]
    assert (stored["shape"].as_list(), stored["unknown"].rank) == ([None, 3], None)
    assert stored["dimension"].value == 7
    assert stored["spec"] == tf.TensorSpec([2], tf.int8)
    assert stored["device"].to_string() == "/job:a/device:CPU:1"


def test_messages_and_errors(stored):
    assert stored["message"] == tf.NodeDef(name="n", op="NoOp")
    assert stored["nested_message"] == tf.Summary.Value(tag="loss", simple_value=0.5)
    assert tf.make_ndarray(stored["tensor_proto"]).tolist() == [1, 2]
    error = stored["error"]
    assert (type(error), str(error), error.node_def.name) == (tf.errors.NotFoundError, "gone", "n")


def test_fetched_values(stored):
    assert (stored["sparse"].values, stored["state"].h) == ([4], 2)
