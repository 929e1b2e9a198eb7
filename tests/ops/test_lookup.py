import numpy as np
import pytest

import tinytf as tf

KEYS = np.array([b"a", b"b", b"c"], object)
QUERY = np.array([[b"c", b"?"], [b"a", b"a"]], object)
IDS = np.array([10, 20, 30], "int64")


def in_order(tf, *steps):
    with tf.Session() as session:
        results = [session.run(step) for step in steps]
    return [list(result) if isinstance(result, tuple) else result for result in results]


def static(tf, keys="string", values="int64", **attrs):
    return tf.raw_ops.HashTableV2(key_dtype=keys, value_dtype=values, **attrs)


def find(tf, table, keys=QUERY, default=IDS[0] * 0):
    return tf.raw_ops.LookupTableFindV2(table_handle=table, keys=keys, default_value=default)


def load(tf, table, keys=KEYS, values=IDS):
    return tf.raw_ops.LookupTableImportV2(table_handle=table, keys=keys, values=values)


def insert(tf, table, keys=KEYS, values=IDS):
    return tf.raw_ops.LookupTableInsertV2(table_handle=table, keys=keys, values=values)


def size(tf, table):
    return tf.raw_ops.LookupTableSizeV2(table_handle=table)


def export(tf, table, keys="string", values="int64"):
    return tf.raw_ops.LookupTableExportV2(table_handle=table, Tkeys=keys, Tvalues=values)


STATIC_STEPS = {
    "find": lambda tf, t: [size(tf, t), load(tf, t), load(tf, t), size(tf, t), find(tf, t)],
    "export": lambda tf, t: [load(tf, t, KEYS[:1], IDS[:1]), export(tf, t)],
    "uninitialized": lambda tf, t: [find(tf, t)],
    "uninitialized export": lambda tf, t: [export(tf, t)],
    "other data": lambda tf, t: [load(tf, t), load(tf, t, KEYS[:1], IDS[:1])],
    "conflict": lambda tf, t: [load(tf, t, KEYS[[0, 1, 0]])],
    "repeat": lambda tf, t: [load(tf, t, KEYS[[0, 0]], IDS[[0, 0]]), size(tf, t)],
    "insert": lambda tf, t: [load(tf, t), insert(tf, t)],
    "wrong keys": lambda tf, t: [load(tf, t), find(tf, t, IDS)],
    "wrong default": lambda tf, t: [load(tf, t), find(tf, t, default=IDS)],
    "initialize": lambda tf, t: [
        tf.raw_ops.InitializeTableV2(table_handle=t, keys=KEYS, values=IDS),
        find(tf, t),
    ],
}


@pytest.mark.parametrize("name", STATIC_STEPS)
def test_static_table(like_tensorflow, name):
    like_tensorflow(lambda tf: in_order(tf, *STATIC_STEPS[name](tf, static(tf))))


def test_sharing(like_tensorflow):
    def compute(tf):
        first, second = (static(tf, shared_name="vocabulary") for _ in range(2))
        private = static(tf)
        by_node = static(tf, use_node_name_sharing=True, name="vocabulary")
        return in_order(tf, load(tf, first), *(size(tf, t) for t in (second, private, by_node)))

    like_tensorflow(compute)


def test_legacy_handles(like_tensorflow):
    def compute(tf):
        table = tf.raw_ops.HashTable(key_dtype="int64", value_dtype="string")
        fill = tf.raw_ops.InitializeTable(table_handle=table, keys=IDS, values=KEYS)
        found = tf.raw_ops.LookupTableFind(table_handle=table, keys=IDS * 2, default_value="?")
        count = tf.raw_ops.LookupTableSize(table_handle=table)
        return table.shape.as_list(), in_order(tf, fill, found, count)

    like_tensorflow(compute)


@pytest.mark.parametrize("shape", [(), (2,)])
@pytest.mark.parametrize("dtype", ["float32", "string"])
def test_mutable_table(like_tensorflow, shape, dtype):
    numbers = np.arange(6, dtype="float32").reshape(3, 2)
    values = numbers.astype("S").astype(object) if dtype == "string" else numbers
    values = values if shape else values[:, 0]

    def compute(tf):
        dtypes = dict(key_dtype="int64", value_dtype=dtype)
        if shape:
            table = tf.raw_ops.MutableHashTableOfTensorsV2(value_shape=shape, **dtypes)
        else:
            table = tf.raw_ops.MutableHashTableV2(**dtypes)
        found = find(tf, table, IDS, values[1])
        return found.shape.as_list(), in_order(
            tf,
            find(tf, table, IDS, values),
            insert(tf, table, IDS, values),
            insert(tf, table, IDS[1:2], values[:1]),
            tf.raw_ops.LookupTableRemoveV2(table_handle=table, keys=IDS[:1]),
            found,
            size(tf, table),
            load(tf, table, IDS[:1], values[2:]),
            export(tf, table, "int64", dtype),
        )

    like_tensorflow(compute)


@pytest.mark.parametrize("keys", [np.array([1, 9, 17, 0, -5]), np.array([*KEYS, b"x", b"y"], "O")])
def test_dense_table_exports_buckets(like_tensorflow, keys):
    def compute(tf):
        dtype = "string" if keys.dtype == object else "int64"
        table, copy = (
            tf.raw_ops.MutableDenseHashTableV2(
                empty_key=keys[3], deleted_key=keys[4], value_dtype="int64", initial_num_buckets=8
            )
            for _ in range(2)
        )
        buckets = export(tf, table, dtype)
        steps = [insert(tf, table, keys[:3]), buckets, load(tf, copy, *buckets), size(tf, copy)]
        return in_order(tf, *steps, find(tf, copy, keys[:3]))

    like_tensorflow(compute)


def from_file(tf, path, contents, dtypes=("string", "int64"), **attrs):
    if contents is not None:
        path.write_bytes(contents)
    table = static(tf, *dtypes)
    attrs = dict(key_index=-2, value_index=-1) | attrs
    fill = tf.raw_ops.InitializeTableFromTextFileV2(table_handle=table, filename=str(path), **attrs)
    keys = QUERY if dtypes[0] == "string" else IDS // 10
    default = "?" if dtypes[1] == "string" else np.array(-1, dtypes[1])
    return in_order(tf, fill, fill, size(tf, table), find(tf, table, keys, default))


FILES = [
    (b"a\nb\nc\n", {}),
    (b"a\nb\nc", dict(offset=2)),
    (b"a\nb\nc\n", dict(vocab_size=2)),
    (b"a\nb\nc\n", dict(vocab_size=4)),
    (b"a\nb\nc\n", dict(dtypes=("int64", "string"), key_index=-1, value_index=-2)),
    (b"a\nb\n", dict(dtypes=("string", "int32"))),
    (b"0.5\ta\n2\tc\n", dict(dtypes=("string", "float32"), key_index=1, value_index=0)),
    (b"a,1\nc\n", dict(key_index=0, value_index=1, delimiter=",")),
    (b"a\n\nc\n", {}),
    (b"a\na\n", {}),
    (b"", {}),
    (None, {}),
]


@pytest.mark.parametrize("index", range(len(FILES)))
def test_text_file(like_tensorflow, tmp_path, index):
    contents, attrs = FILES[index]
    like_tensorflow(lambda tf: from_file(tf, tmp_path / "wörds 1.txt", contents, **attrs))


@pytest.mark.parametrize("saved", [b"\xef\xbb\xbfa\r\nb\r\nc\r\n", b"a\nb\nc\n\n\r\n"])
def test_a_vocabulary_as_editors_save_it_reads_like_a_clean_one(tmp_path, saved):
    *_, count, found = from_file(tf, tmp_path / "words.txt", saved)
    assert (count, found.tolist()) == (3, [[2, -1], [0, 0]])
