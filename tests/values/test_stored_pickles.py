"""Pickles name stable modules, and those of format 1 still load."""

import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tinytf as tf

STORED = Path(__file__).parent / "stored"


def test_a_graph_and_all_in_it_name_one_module():
    with tf.variable_scope("layer"):
        x = tf.get_variable("w", [2]) + tf.get_variable("b", [], use_resource=True)
    tf.add_to_collection("kept", tf.SparseTensor([[0]], [1], [2]))
    tf.add_to_collection("kept", tf.train.Saver())
    parts = [x, x.op, tf.py_func(np.square, [x], tf.float32), tf.GraphDef(), tf.DeviceSpec(job="a")]
    operations = pickletools.genops(pickle.dumps(parts, protocol=3))
    modules = {argument.split()[0] for code, argument, _ in operations if code.name == "GLOBAL"}
    ours = {module for module in modules if module.startswith("tinytf")}
    assert ours - {"tinytf.dtypes", "tinytf.tensor_shape"} == {"tinytf._pickles"}


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_variables_come_back_with_their_graph(protocol):
    w = tf.Variable([3.0], use_resource=True)
    graph, copy = pickle.loads(pickle.dumps((w.graph, w), protocol))
    assert graph.get_collection("variables")[0] is copy
    session = tf.Session(graph=graph)
    session.run(copy.initializer)
    assert session.run(copy * 2) == [6]


@pytest.mark.parametrize(
    ("kind", "check"),
    [
        (
            "graph",
            "graph, y, saver = loaded; z = y + 1; import tinytf as tf; s = tf.Session(graph=graph);"
            "s.run([v.initializer for v in graph.get_collection('variables')]);"
            "assert s.run(z).tolist() == [17, 26]; saver.save(s, 'saved')",
        ),
        ("messages", "assert loaded[0].node[0].name == 'x' and loaded[1].dim[0].size == 3"),
        (
            "values",
            "tensor, variable, spec, device, sparse, relu = loaded; import tinytf as tf;"
            "tf.enable_eager_execution();"
            "assert relu(tensor * variable).numpy().tolist() == [0, 6];"
            "assert (spec.shape, device.job, sparse.values) == ([2], 'a', [1])",
        ),
    ],
)
def test_the_first_format_loads_in_a_fresh_process(kind, check, tmp_path):
    source = f"import pickle, sys; loaded = pickle.load(open(sys.argv[1], 'rb')); {check}"
    path = STORED / f"{kind}_format_1.pickle"
    subprocess.run([sys.executable, "-c", source, path], check=True, cwd=tmp_path)
