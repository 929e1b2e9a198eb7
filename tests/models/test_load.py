import concurrent.futures
import os
import subprocess
import sys
import types

import numpy as np
import pytest

import tinytf as tf
from model_files import ROWS, WEIGHTS, counter, export, freeze, frozen_linear, linear, vocabulary

EXPECTED = (ROWS @ WEIGHTS).tolist()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return export(tmp_path_factory.mktemp("models") / "odd [näme] *", linear)


def test_every_way_to_call(folder):
    model = tf.load(folder)
    calls = [
        model(features=ROWS),
        model({"features": ROWS.tolist()}),
        model(ROWS.astype(np.float64)),
        model(types.MappingProxyType({"x:0": ROWS})),
        model.signatures["serving_default"]({"features": ROWS / 2}, scale=2),
        model(features=ROWS),
    ]
    assert [outputs["y"].tolist() for outputs in calls] == [EXPECTED] * len(calls)
    total = model.signatures["total"](features=ROWS)["sum"]
    assert isinstance(total, np.ndarray) and total == ROWS.sum()


def test_signatures_describe_themselves(folder):
    model = tf.load(folder)
    spec = model.signatures["serving_default"].outputs["y"]
    assert (spec.dtype, spec.shape.as_list()) == (tf.float32, [None, 2])
    assert model.signatures["total"].inputs["features"].name == "x:0"
    assert "total(features: float32[?, 3]) -> sum: float32[]" in repr(model)


def test_any_spelling_of_the_path(folder):
    for path in (str(folder), os.fsencode(folder), folder / "saved_model.pb", f"{folder}/"):
        assert tf.load(path, tags="serve", threads=1)(ROWS)["y"].tolist() == EXPECTED


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m(feature=ROWS), ValueError, r"\['features', 'scale'\].*mean 'features'"),
        (lambda m: m(scale=1.0), ValueError, r"needs a value for 'features' \(float32\[\?, 3\]\)"),
        (lambda m: m(features=ROWS.T), ValueError, r"\(3, 5\).*'features'"),
        (lambda m: m({"features": ROWS}, features=ROWS), ValueError, "given twice"),
        (lambda m: m.signatures["totl"], KeyError, "mean 'total'"),
    ],
)
def test_mistakes_in_a_call(folder, call, error, message):
    model = tf.load(folder)
    model(features=ROWS)
    with pytest.raises(error, match=message):
        call(model)


@pytest.mark.parametrize(
    "arguments", [{"allow": ["network"]}, {"threads": 0}, {"memory_limit": -1}]
)
def test_bad_arguments(folder, arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        tf.load(folder, **arguments)


@pytest.mark.parametrize("as_text", [False, True])
def test_a_frozen_graph_has_its_placeholders_and_final_nodes(tmp_path, as_text):
    model = tf.load(freeze(tmp_path / "m.pb", frozen_linear, as_text))
    signature = model.signatures["serving_default"]
    assert (list(signature.inputs), list(signature.outputs)) == (["x"], ["y"])
    assert (-model(x=ROWS)["y"]).tolist() == EXPECTED


def test_leftovers_of_control_flow_are_no_outputs(tmp_path):
    def build(tf):
        x = tf.placeholder(tf.int32, [], name="x")
        _, power = tf.while_loop(lambda i, _: i < x, lambda i, p: (i + 1, p * 2), [0, 1])
        tf.identity(tf.cond(power > 4, lambda: power, lambda: -x), name="y")

    assert tf.load(freeze(tmp_path / "m.pb", build))(x=3) == {"y": 8}


def test_a_frozen_graph_fills_its_tables(tmp_path):
    def build(tf):
        table = tf.raw_ops.HashTableV2(key_dtype=tf.string, value_dtype=tf.int32)
        fill = tf.raw_ops.InitializeTableV2(table_handle=table, keys=["a"], values=[5])
        tf.add_to_collection(tf.GraphKeys.TABLE_INITIALIZERS, fill)
        tf.tables_initializer()
        tf.raw_ops.LookupTableFindV2(table_handle=table, keys="a", default_value=0, name="y")

    assert tf.load(freeze(tmp_path / "m.pb", build))() == {"y": 5}


def test_a_graph_that_was_not_frozen(tmp_path):
    with pytest.raises(tf.errors.FailedPreconditionError, match=r"dense/w.*must be frozen"):
        tf.load(freeze(tmp_path / "m.pb", linear))(ROWS)


def test_chosen_tensors_keep_their_spelling(tmp_path, folder):
    path = freeze(tmp_path / "m.pb", frozen_linear)
    model = tf.load(path, inputs=["dense/hidden:0"], outputs="y")
    assert model({"dense/hidden:0": [[1, 2]]})["y"].tolist() == [[-1, -2]]
    assert tf.load(folder, outputs=["dense/w/read"])()["dense/w/read"].tolist() == WEIGHTS.tolist()
    with pytest.raises(ValueError, match=r"no input 'input'.*\"x\""):
        tf.load(path, inputs=["input"])
    with pytest.raises(ValueError, match=r"no output 'import/hidden'.*dense/hidden"):
        tf.load(path, outputs=["import/hidden"])
    with pytest.raises(ValueError, match=r'likely outputs are \["dense/hidden"'):
        tf.load(path, outputs="dense/hiden:0")
    with pytest.raises(ValueError, match=r"\['x:0'\].*inputs="):
        tf.load(path, inputs=[])()


def test_sparse_inputs(tmp_path):
    def build(tf):
        sparse = tf.sparse_placeholder(tf.int32)
        return {"only": ({"s": sparse}, {"dense": tf.sparse_tensor_to_dense(sparse), "t": sparse})}

    model = tf.load(export(tmp_path, build))
    value = tf.SparseTensorValue([[0, 1]], [7], [1, 3])
    parts = {f"s:{name}": part for name, part in value._asdict().items()}
    for outputs in (model(s=value), model(parts)):
        assert (outputs["dense"].tolist(), outputs["t:values"].tolist()) == ([[0, 7, 0]], [7])
    with pytest.raises(TypeError, match="SparseTensorValue"):
        model(s=[[0, 7, 0]])


def test_assets_are_found_in_the_model(tmp_path):
    folder = export(tmp_path / "m", vocabulary(tmp_path / "words.txt"))
    (tmp_path / "words.txt").unlink()
    assert tf.load(folder)(words=["bee", "cat"])["ids"].tolist() == [1, -1]


def test_threads_lose_no_update(tmp_path):
    model = tf.load(export(tmp_path, counter))
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: model(), range(200)))
    assert model()["count"] == 201


def test_running_imports_neither_protobuf_nor_graphs(folder):
    script = (
        "import sys, numpy, tinytf;"
        "tinytf.load(sys.argv[1])(features=numpy.ones((1, 3), 'float32'));"
        "print([m for m in sys.modules if m.startswith(('google.', 'tinytf._core'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, folder], text=True) == "[]\n"
