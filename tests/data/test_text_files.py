"""CSV files, lines and vocabularies, as people really save them."""

import codecs
import csv
import gzip

import pytest
from hypothesis import given, settings, strategies as st

import tinytf as tf

ENDS = [b"\n", b"\r\n", b"\r"]


def outcomes(dataset):
    """Each element, or the message of its error."""
    element, found = dataset.make_one_shot_iterator().get_next(), []
    with tf.Session() as session:
        while True:
            try:
                found.append(session.run(element))
            except tf.errors.OutOfRangeError:
                return found
            except tf.errors.OpError as error:
                found.append(error.message)


def vocabulary(path):
    source = tf.lookup.TextFileInitializer(path, tf.int64, -1, tf.string, -2)
    table = tf.lookup.StaticHashTable(source, "")
    with tf.Session() as session:
        session.run(table.initializer)
        return session.run(table.export()[1]).tolist()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(*[st.text('a,"\r\n é', min_size=1)] * 2), max_size=4),
    st.sampled_from(ENDS),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_what_python_writes_is_read_back(tmp_path_factory, rows, end, encoding):
    path = tmp_path_factory.mktemp("csv") / "rows.csv"
    with open(path, "w", newline="", encoding=encoding) as file:
        csv.writer(file, lineterminator=end.decode(), quoting=csv.QUOTE_ALL).writerows(rows)
    with tf.Graph().as_default():
        found = outcomes(tf.data.experimental.CsvDataset(path, ["", ""]))
    assert found == [tuple(field.encode() for field in row) for row in rows]


@pytest.mark.parametrize("end", ENDS)
@pytest.mark.parametrize("last", [b"4,pin", b'4,"pin"'])
@pytest.mark.parametrize("row", [b'2,5" nail', b'2,"nail', b'"2,nail', b'2,"a"b', b'2,nail"'])
@pytest.mark.parametrize("columns", [[0], [0, 1]])
def test_a_stray_quote_costs_only_its_row(tmp_path, end, last, row, columns):
    (tmp_path / "a.csv").write_bytes(end.join([b"1,bolt", row, b"3,nut", last, b""]))
    defaults = [0, ""][: len(columns)]
    dataset = tf.data.experimental.CsvDataset(tmp_path / "a.csv", defaults, select_cols=columns)
    first, error, *rest = outcomes(dataset)
    assert "a.csv, line 2" in error and "quote" in error
    assert [fields[0] for fields in [first, *rest]] == [1, 3, 4]
    assert outcomes(dataset.apply(tf.data.experimental.ignore_errors())) == [first, *rest]


def test_two_stray_quotes_do_not_swallow_the_rows_between(tmp_path):
    (tmp_path / "a.csv").write_bytes(b'"1,bolt\n2,nut\n3,5"\n')
    found = outcomes(tf.data.experimental.CsvDataset(tmp_path / "a.csv", [0, ""]))
    assert "line 1" in found[0] and found[1] == (2, b"nut") and "line 3" in found[2]


def test_an_empty_line_of_one_column_is_a_missing_value(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"1\n\n3\n")
    assert outcomes(tf.data.experimental.CsvDataset(tmp_path / "a.csv", [7])) == [(1,), (7,), (3,)]


@pytest.mark.parametrize("end", ENDS)
@pytest.mark.parametrize("start", [b"", codecs.BOM_UTF8])
def test_lines_and_vocabularies(tmp_path, start, end):
    (tmp_path / "words").write_bytes(start + end.join([b"a", b"b c", b""]))
    assert outcomes(tf.data.TextLineDataset(tmp_path / "words")) == [b"a", b"b c"]
    assert vocabulary(tmp_path / "words") == [b"a", b"b c"]


def test_a_carriage_return_within_a_line_adds_no_line(tmp_path):
    (tmp_path / "words").write_bytes(b"a\rb\nc\r\r\n")
    assert outcomes(tf.data.TextLineDataset(tmp_path / "words")) == [b"ab", b"c"]
    assert vocabulary(tmp_path / "words") == [b"ab", b"c"]


def test_utf_16_is_named(tmp_path):
    (tmp_path / "words").write_text("a\nb\n", "utf-16")
    lines = tf.data.TextLineDataset(tmp_path / "words")
    for dataset in lines, tf.data.experimental.CsvDataset(tmp_path / "words", [""]):
        (error,) = outcomes(dataset)
        assert "UTF-16" in error
    with pytest.raises(tf.errors.InvalidArgumentError, match="UTF-16"):
        vocabulary(tmp_path / "words")


def test_cut_off_compressed_lines_end_in_an_error(tmp_path):
    (tmp_path / "lines.gz").write_bytes(gzip.compress(b"a\nb\n")[:-4])
    assert "cut off" in outcomes(tf.data.TextLineDataset(tmp_path / "lines.gz", "GZIP"))[-1]
