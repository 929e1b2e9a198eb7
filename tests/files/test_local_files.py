import pytest

import tinytf as tf


def test_gfile_reads_and_writes(tmp_path):
    folder = tmp_path / "a b" / "ç"
    tf.gfile.MakeDirs(folder)
    with tf.gfile.Open(folder / "t.txt", "w") as file:
        file.write("\ufeffgrün\r\n")
        file.write(b"two")
    assert tf.gfile.GFile(folder / "t.txt").readlines() == ["grün\r\n", "two"]
    assert tf.gfile.FastGFile(folder / "t.txt", "rb").read().endswith(b"\r\ntwo")
    tf.io.gfile.copy(folder / "t.txt", folder / "u.txt")
    tf.gfile.Rename(folder / "u.txt", folder / "v.log")
    assert tf.gfile.Glob(folder / "*.txt") == [str(folder / "t.txt")]
    assert sorted(tf.gfile.ListDirectory(folder)) == ["t.txt", "v.log"]
    tf.gfile.DeleteRecursively(folder)
    assert not tf.gfile.Exists(folder) and tf.gfile.IsDirectory(folder.parent)


def test_gfile_errors(tmp_path):
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        tf.gfile.GFile(tmp_path / "absent").read()
    with pytest.raises(tf.errors.UnimplementedError, match="local"):
        tf.gfile.Exists("gs://bucket/model")
    (tmp_path / "kept").touch()
    with pytest.raises(tf.errors.AlreadyExistsError, match="overwrite"):
        tf.gfile.Copy(__file__, tmp_path / "kept")


RECORDS = [b"", b"short", bytes(3 << 20)]


def write_records(library, path, compression=""):
    with library.python_io.TFRecordWriter(str(path), compression) as writer:
        for record in RECORDS:
            writer.write(record)


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_records_pass_both_ways_with_tensorflow(tmp_path, compression):
    real = pytest.importorskip("tensorflow.compat.v1")
    for writing, reading in ((tf, real), (real, tf)):
        write_records(writing, tmp_path / "r", compression)
        assert (
            list(reading.python_io.tf_record_iterator(str(tmp_path / "r"), compression)) == RECORDS
        )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-1], "cut off in record 2"),
        (lambda data: data.replace(b"short", b"shirt"), "record 1 is corrupt"),
    ],
)
def test_damaged_records_are_named(tmp_path, damage, message):
    write_records(tf, tmp_path / "r")
    (tmp_path / "r").write_bytes(damage((tmp_path / "r").read_bytes()))
    with pytest.raises(tf.errors.DataLossError, match=message):
        list(tf.python_io.tf_record_iterator(tmp_path / "r"))
