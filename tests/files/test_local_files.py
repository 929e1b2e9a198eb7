import os

import pytest

import tinytf as tf


def test_gfile_reads_and_writes(tmp_path):
    folder = tmp_path / "a b" / "ç"
    tf.gfile.MakeDirs(folder)
    with tf.gfile.Open(folder / "t.txt", "w") as file:
        file.write("\ufeffgrün\r\n")
        file.write(b"two")
    assert tf.gfile.GFile(folder / "t.txt").readlines() == ["grün\n", "two"]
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


@pytest.mark.parametrize("mode", ["r", "w", "a", "r+", "w+", "a+", "rb", "wb+"])
def test_gfile_modes(like_tensorflow, tmp_path, mode):
    def compute(tf):
        (tmp_path / "f").write_bytes(b"ab\r\ncd\re\n")
        file, results = tf.gfile.GFile(str(tmp_path / "f"), mode), []
        steps = [file.tell, lambda: file.write("XY\r\nZ"), file.flush, lambda: file.read(1)]
        for step in [*steps, file.tell, file.readlines, file.size, file.close, file.read]:
            try:
                results.append(step())
            except tf.errors.OpError as error:
                results.append(type(error).__name__)
        return results, (tmp_path / "f").read_bytes()

    like_tensorflow(compute)


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_gfile_lines_with_any_end(tmp_path, end):
    (tmp_path / "f").write_bytes(end.join([b"a", b"", b"b" * 20_000, b"c"]))
    assert list(tf.gfile.GFile(tmp_path / "f")) == ["a\n", "\n", "b" * 20_000 + "\n", "c"]


def test_gfile_never_cuts_a_character_or_empties_a_closed_file(tmp_path):
    with tf.gfile.GFile(tmp_path / "f", "w+") as file:
        file.write("€1")
    with pytest.raises(tf.errors.FailedPreconditionError, match="mode 'a'"):
        file.write("more")
    assert (file.read(1), file.read()) == ("€", "1")


PATTERNS = [
    "*.txt",
    "[^a].txt",
    "[!a].txt",
    "**/*",
    "d/",
    "*/e",
    "[[:upper:]]*",
    "[x*",
    "a.txt/*",
]
PATTERNS += [r"\a.txt", r"\[x\].txt", r"[a\-c].txt", r"[\]b].txt", "d/../a*", "absent/*"]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_glob(like_tensorflow, tmp_path, monkeypatch, pattern):
    monkeypatch.chdir(tmp_path)
    os.makedirs("t/d/e")
    for name in "a.txt", "b.txt", ".h.txt", "[x].txt", "A-b", "d/1.txt", "d/e/2.txt":
        (tmp_path / "t" / name).touch()
    like_tensorflow(lambda tf: sorted(tf.gfile.Glob(f"t/{pattern}")))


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


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_a_record_iterator_follows_its_writer(tmp_path, compression):
    with tf.io.TFRecordWriter(tmp_path / "r", compression) as writer:
        records = tf.io.tf_record_iterator(tmp_path / "r", compression)
        for batch in [], [], RECORDS, [b"late"]:
            for record in batch:
                writer.write(record)
            writer.flush()
            assert list(records) == batch
    assert list(records) == []


def test_a_record_iterator_goes_on_once_a_cut_record_is_whole(tmp_path):
    write_records(tf, tmp_path / "r")
    whole = (tmp_path / "r").read_bytes()
    (tmp_path / "r").write_bytes(whole[:20])
    records = tf.io.tf_record_iterator(tmp_path / "r")
    assert next(records) == RECORDS[0]
    with pytest.raises(tf.errors.DataLossError, match="cut off in record 1"):
        next(records)
    (tmp_path / "r").write_bytes(whole)
    assert list(records) == RECORDS[1:]


def test_joined_and_cut_off_gzip_files(tmp_path):
    write_records(tf, tmp_path / "r", "GZIP")
    whole = (tmp_path / "r").read_bytes()
    (tmp_path / "r").write_bytes(whole * 2)
    assert list(tf.io.tf_record_iterator(tmp_path / "r", "GZIP")) == RECORDS * 2
    (tmp_path / "r").write_bytes(whole[:-100])
    with pytest.raises(tf.errors.DataLossError, match="cut off in record 2"):
        list(tf.io.tf_record_iterator(tmp_path / "r", "GZIP"))
