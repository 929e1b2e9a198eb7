import multiprocessing
import operator
import pickle
import shutil
from pathlib import Path

import pytest

import tinytf as tf
from model_files import ROWS, WEIGHTS, counter, export, linear, vocabulary
from tinytf._models.pickling import MOST_CACHED_MODELS


def copy_of(model):
    return pickle.loads(pickle.dumps(model))


def test_a_pickle_needs_no_files(tmp_path):
    stored = pickle.dumps(tf.load(export(tmp_path / "m", vocabulary(tmp_path / "words.txt"))))
    shutil.rmtree(tmp_path)
    model = pickle.loads(stored)
    for _ in range(MOST_CACHED_MODELS):
        copy_of(tf.load(export(tmp_path / str(_), linear)))
    for copy in (model, copy_of(model)):
        outputs = copy(words=["bee"])
        assert (outputs["ids"].tolist(), outputs["text"]) == ([1], b"ant\nbee\n")


def test_the_first_format_still_loads():
    model = pickle.loads((Path(__file__).parent / "stored/vocabulary_format_1.pickle").read_bytes())
    outputs = model(words=["bee", "cat"])
    assert (outputs["ids"].tolist(), outputs["text"]) == ([1, -1], b"ant\nbee\n")


def test_a_later_format_is_refused(tmp_path):
    restore, (kind, snapshot, *rest) = tf.load(export(tmp_path, linear)).__reduce__()
    with pytest.raises(tf.errors.UnimplementedError, match=r"format 9.*upgrade"):
        restore(kind, b"\x08\x09" + snapshot[2:], *rest)


def test_a_model_is_unpickled_once_while_the_cache_holds_it(tmp_path):
    stored = pickle.dumps(tf.load(export(tmp_path, linear)))
    first = pickle.loads(stored)
    assert pickle.loads(stored) is first
    for _ in range(MOST_CACHED_MODELS):
        copy_of(tf.load(tmp_path))
    assert pickle.loads(stored) is not first


def test_copies_of_a_model_with_state_go_their_own_way(tmp_path):
    model = tf.load(export(tmp_path, counter))
    model()
    stored = pickle.dumps(model)
    assert [pickle.loads(stored)()["count"] for _ in range(2)] == [2, 2]
    assert model()["count"] == 2


@pytest.mark.parametrize("is_dense", [False, True])
def test_a_mutable_table_keeps_its_entries(tmp_path, is_dense):
    def build(tf):
        if is_dense:
            table = tf.raw_ops.MutableDenseHashTableV2(
                empty_key="", deleted_key="-", value_dtype=tf.float32
            )
        else:
            table = tf.raw_ops.MutableHashTableV2(key_dtype=tf.string, value_dtype=tf.float32)
        keys = tf.placeholder(tf.string, [None])
        found = tf.raw_ops.LookupTableFindV2(table_handle=table, keys=keys, default_value=0.0)
        insert = tf.raw_ops.LookupTableInsertV2(table_handle=table, keys=keys, values=found + 1)
        return {"count": ({"keys": keys}, {"seen": tf.tuple([found], control_inputs=[insert])[0]})}

    model = tf.load(export(tmp_path, build))
    model(["a"])
    assert copy_of(model)(["a", "b"])["seen"].tolist() == [1, 0]


def test_the_sandbox_and_limit_travel_along(tmp_path):
    def build(tf):
        path, n = tf.placeholder(tf.string, []), tf.placeholder(tf.int32, [])
        return {
            "read": ({"p": path}, {"y": tf.read_file(path)}),
            "fill": ({"n": n}, {"y": tf.range(n)}),
        }

    model = copy_of(tf.load(export(tmp_path, build), memory_limit=1000))
    with pytest.raises(tf.errors.PermissionDeniedError):
        model.signatures["read"](__file__)
    with pytest.raises(tf.errors.ResourceExhaustedError):
        model.signatures["fill"](1000)


def test_an_asset_that_links_outside_is_left_out(tmp_path):
    folder = export(tmp_path / "m", vocabulary(tmp_path / "words.txt"))
    (tmp_path / "outside").write_text("private text")
    (folder / "assets/link").symlink_to(tmp_path / "outside")
    assert b"private text" not in pickle.dumps(tf.load(folder))


def test_a_spawned_worker(tmp_path):
    model = tf.load(export(tmp_path, linear))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        outputs = pool.apply(operator.methodcaller("__call__", ROWS), [model])
    assert outputs["y"].tolist() == (ROWS @ WEIGHTS).tolist()
