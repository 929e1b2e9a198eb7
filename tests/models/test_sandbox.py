import numpy as np
import pytest

import tinytf as tf
from model_files import ROWS, export, freeze, linear, vocabulary

Denied = tf.errors.PermissionDeniedError


def file_ops(tf):
    path = tf.placeholder(tf.string, [])
    keys = {"tensor_names": ["w"], "shape_and_slices": [""]}
    ops = {
        "read": tf.read_file(path),
        "restore": tf.raw_ops.RestoreV2(prefix=path, dtypes=[tf.int32], **keys)[0],
        "write": tf.write_file(path, "new"),
        "save": tf.raw_ops.SaveV2(prefix=path, tensors=[1], **keys),
        "merge": tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=[path], destination_prefix=path),
    }
    return {
        name: ({"path": path}, {"done": tf.tuple([path], control_inputs=[op])[0]})
        for name, op in ops.items()
    }


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "outside").write_text("private")
    folder = export(tmp_path / "m", file_ops)
    (folder / "inside").write_text("public")
    (folder / "link").symlink_to(tmp_path / "outside")
    return folder


@pytest.mark.parametrize("signature", ["read", "restore"])
@pytest.mark.parametrize("name", ["../outside", "../absent", "../m2/x"])
def test_reading_stays_in_the_folder(folder, signature, name):
    with pytest.raises(Denied, match=r"allow=\['read'\]"):
        tf.load(folder, allow="write").signatures[signature](path=str(folder / name))


def test_a_link_cannot_leave_the_folder(folder):
    read = tf.load(folder).signatures["read"]
    assert read(path=str(folder / "inside"))
    with pytest.raises(Denied):
        read(path=str(folder / "link"))
    assert tf.load(folder, allow=["read"]).signatures["read"](path=str(folder / "link"))


@pytest.mark.parametrize("signature", ["write", "save", "merge"])
def test_nothing_is_written(folder, signature):
    before = sorted(folder.rglob("*"))
    with pytest.raises(Denied, match=r"allow=\['write'\]"):
        tf.load(folder, allow="read").signatures[signature](path=str(folder / "new/file"))
    assert sorted(folder.rglob("*")) == before


def test_writing_can_be_allowed(folder):
    tf.load(folder, allow=["write"]).signatures["write"](path=str(folder / "new"))
    assert (folder / "new").read_text() == "new"


def test_a_frozen_graph_cannot_read_its_neighbours(tmp_path):
    path = freeze(tmp_path / "m.pb", lambda tf: tf.read_file(str(tmp_path / "m.pb")))
    with pytest.raises(Denied):
        tf.load(path)()


def test_the_init_op_is_confined_too(tmp_path):
    export(tmp_path / "m", lambda tf: {"main_op": tf.write_file(str(tmp_path / "new"), "")})
    with pytest.raises(Denied):
        tf.load(tmp_path / "m")


def test_an_asset_cannot_name_an_outside_file(tmp_path):
    folder = export(tmp_path / "m", vocabulary(tmp_path / "0123456789"))
    path = folder / "saved_model.pb"
    path.write_bytes(path.read_bytes().replace(b"\n0123456789", b"\n../../6789"))
    with pytest.raises(OSError, match="outside the model"):
        tf.load(folder)


def test_weights_may_be_links_into_a_download_cache(tmp_path):
    folder = export(tmp_path / "m", linear)
    for number, path in enumerate([*folder.glob("*.pb"), *folder.glob("variables/*")]):
        path.symlink_to(path.rename(tmp_path / f"blob{number}"))
    assert tf.load(folder)(ROWS)["y"].shape == (5, 2)


def test_python_needs_permission(tmp_path):
    tf.py_func(lambda: np.int32(7), [], tf.int32, name="y")
    path = tf.train.write_graph(tf.get_default_graph(), tmp_path, "m.pbtxt")
    with pytest.raises(Denied, match="python"):
        tf.load(path)()
    assert tf.load(path, allow=["python"])() == {"y": 7}


def doubled_text(tf, n):
    return tf.while_loop(lambda s: tf.strings.length(s) < n, lambda s: [s + s], ["ab"])


@pytest.mark.parametrize(
    "compute",
    [
        lambda tf, n: tf.reduce_sum(tf.fill([n], 1.0)),
        lambda tf, n: tf.fill([n], "a"),
        lambda tf, n: tf.map_fn(lambda i: tf.fill([1000], i), tf.range(n // 1000)),
        doubled_text,
    ],
)
def test_memory_limit(tmp_path, compute):
    def build(tf):
        tf.identity(compute(tf, tf.placeholder(tf.int32, [], name="n")), name="y")

    model = tf.load(freeze(tmp_path / "m.pb", build), outputs="y", memory_limit=1 << 20)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="memory_limit"):
        model(n=1 << 22)
    for _ in range(30):
        assert model(n=1 << 14)["y"].size


@pytest.mark.parametrize("make", [lambda n: tf.constant(1.0, shape=[n]), lambda n: tf.ones([n])])
def test_memory_limit_covers_constants(tmp_path, make):
    path = freeze(tmp_path / "m.pb", lambda tf: tf.reduce_sum(make(1 << 24)))
    with pytest.raises(tf.errors.ResourceExhaustedError, match="memory_limit"):
        tf.load(path, memory_limit=1 << 20)()


def test_memory_limit_leaves_out_weights(tmp_path):
    def build(tf):
        x = tf.placeholder(tf.float32, [1, 300])
        return {"f": ({"x": x}, {"y": tf.matmul(x, tf.Variable(tf.ones([300, 300])))})}

    assert (
        tf.load(export(tmp_path, build), memory_limit=50_000)(np.ones((1, 300)))["y"][0, 0] == 300
    )


def test_table_entries_of_earlier_calls_count_against_the_memory_limit(tmp_path):
    key = tf.placeholder(tf.int32, [1], name="key")
    table = tf.lookup.experimental.MutableHashTable(tf.int32, tf.float32, tf.zeros([25_000]))
    with tf.control_dependencies([table.insert(key, tf.ones([1, 25_000]))]):
        tf.identity(table.size(), "size")
    path = tf.train.write_graph(tf.get_default_graph(), str(tmp_path), "m.pb", as_text=False)
    model = tf.load(path, outputs="size", memory_limit=1_000_000)
    assert [model(key=[0])["size"] for _ in range(30)] == [1] * 30
    with pytest.raises(tf.errors.ResourceExhaustedError):
        for number in range(11):
            model(key=[number])
