import codecs
import gc
import weakref

import numpy as np
import pytest

import tinytf
from oracle import sample


def drain(tf, session, fetches, feeds=None):
    values = []
    while True:
        try:
            values.append(session.run(fetches, feeds))
        except tf.errors.OutOfRangeError:
            return values


def contents(tf, dataset, feeds=None):
    """The static shapes, and the elements of two passes."""
    iterator = tf.data.make_initializable_iterator(dataset)
    element, passes = iterator.get_next(), []
    with tf.Session() as session:
        session.run([tf.tables_initializer(), tf.global_variables_initializer()])
        for _ in range(2):
            session.run(iterator.initializer, feeds)
            passes.append(drain(tf, session, element))
    return [
        str(leaf.shape.rank is not None and leaf.shape.as_list())
        for leaf in tf.nest.flatten(element)
    ], passes


def pairs():
    yield 1, [2.0]
    yield 3, [4.0, 5.0]


def failing(tf):
    """Five numbers, of which the second raises."""
    numbers = tf.data.Dataset.range(5).map(tf.to_float)
    return numbers.map(lambda x: tf.check_numerics(1 / (x - 1), "pole"))


PIPELINES = {
    "slices": lambda tf, D: D.from_tensor_slices(
        {"x": sample(3, 2), "name": ["a\0", "b", "c"]}
    ).batch(2),
    "whole": lambda tf, D: (
        D.from_tensors((tf.range(2), [1.5])).repeat(2).batch(2, drop_remainder=True)
    ),
    "take_skip": lambda tf, D: D.range(2, 30, 3).skip(2).take(5).shard(2, 1).prefetch(1),
    "map_filter": lambda tf, D: D.range(6).map(lambda i: [i, i * i]).filter(lambda i, j: j > 4),
    "zip": lambda tf, D: D.zip((D.range(5), {"k": D.range(3).map(tf.as_string)})).enumerate(7),
    "concatenate": lambda tf, D: (
        D.range(3).batch(2).concatenate(D.range(1).batch(1, True)).unbatch()
    ),
    "generator": lambda tf, D: D.from_generator(
        pairs, (tf.int32, tf.float32), ([], [None])
    ).padded_batch(2),
    "generator_arguments": lambda tf, D: D.from_generator(
        range, tf.int64, args=[tf.constant(2)]
    ).repeat(2),
    "padding": lambda tf, D: (
        D.range(1, 4).map(lambda n: tf.fill([n], n)).padded_batch(2, [4], np.int64(-1))
    ),
    "flat_map": lambda tf, D: D.range(4).flat_map(lambda n: D.range(n).map(lambda i: i + 10 * n)),
    "interleave": lambda tf, D: (
        D.range(1, 5).interleave(lambda n: D.from_tensors(n).repeat(n), 2, 2).batch(99)
    ),
    "shuffle": lambda tf, D: D.range(12).shuffle(5, seed=3).batch(12).repeat(2),
    "shuffle_once": lambda tf, D: (
        D.range(9).shuffle(20, 4, reshuffle_each_iteration=False).repeat(2).batch(9)
    ),
    "cache": lambda tf, D: D.range(5).shuffle(5, seed=1).cache().repeat(2).batch(5),
    "empty_forever": lambda tf, D: D.range(0).repeat(),
    "experimental": lambda tf, D: D.range(5).apply(
        tf.data.experimental.map_and_batch(tf.negative, 2)
    ),
    "sparse_slices": lambda tf, D: D.from_tensor_slices(
        tf.SparseTensor([[0, 1], [2, 0], [2, 1]], [1, 2, 3], [3, 2])
    ).map(tf.sparse.to_dense),
    "constant_sizes": lambda tf, D: (
        D.range(4).map(tf.range).padded_batch(tf.constant(2, tf.int64), tf.constant([4], tf.int64))
    ).batch(tf.constant(2, tf.int64), drop_remainder=True),
    "padding_of_another_rank": lambda tf, D: D.range(2).padded_batch(2, [None]),
    "fraction_for_an_integer": lambda tf, D: D.from_generator(lambda: [2.5], tf.int32),
    "ignore_errors": lambda tf, D: failing(tf).apply(tf.data.experimental.ignore_errors()),
    "ragged_batch": lambda tf, D: D.range(3).map(tf.range).batch(2),
    "uneven_slices": lambda tf, D: D.from_tensor_slices(([1, 2], [1, 2, 3])),
    "zero_batch": lambda tf, D: D.range(3).batch(0),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_pipeline(like_tensorflow, name):
    like_tensorflow(lambda tf: contents(tf, PIPELINES[name](tf, tf.data.Dataset)))


def test_functions_use_fed_values_and_tables(like_tensorflow):
    def compute(tf):
        words, scale = tf.placeholder(tf.string, [None]), tf.placeholder(tf.int32, [])
        table = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), -1
        )
        dataset = tf.data.Dataset.from_tensor_slices(words).map(
            lambda word: table.lookup(word) * scale
        )
        return contents(tf, dataset, {words: ["b", "z"], scale: 10})

    like_tensorflow(compute)


def test_iterators_switch_by_initializer_and_by_handle(like_tensorflow):
    def compute(tf):
        small, large = tf.data.Dataset.range(2), tf.data.Dataset.range(10, 13)
        shared = tf.data.Iterator.from_structure(
            tf.data.get_output_types(small), tf.data.get_output_shapes(small)
        )
        handle = tf.placeholder(tf.string, [])
        element, session = (
            tf.data.Iterator.from_string_handle(handle, tf.int64).get_next(),
            tf.Session(),
        )
        sources = session.run(
            [shared.string_handle(), large.make_one_shot_iterator().string_handle()]
        )
        session.run(shared.make_initializer(small))
        return [drain(tf, session, element, {handle: source}) for source in sources]

    like_tensorflow(compute)
    like_tensorflow(
        lambda tf: tf.Session().run(
            tf.data.Dataset.range(1).make_initializable_iterator().get_next()
        )
    )


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_records_of_examples(like_tensorflow, tmp_path, compression):
    def compute(tf):
        path = str(tmp_path / "données 1.tfrecord")
        with tf.python_io.TFRecordWriter(path, compression) as writer:
            for count in (1, 3, 0):
                ids = tf.train.Feature(int64_list=tf.train.Int64List(value=range(count)))
                size = tf.train.Feature(float_list=tf.train.FloatList(value=[count]))
                features = tf.train.Features(feature={"ids": ids, "size": size})
                writer.write(tf.train.Example(features=features).SerializeToString())
        spec = {"ids": tf.VarLenFeature(tf.int64), "size": tf.FixedLenFeature([], tf.float32)}
        records = tf.data.TFRecordDataset([path], compression)
        return contents(
            tf, records.map(lambda record: tf.parse_single_example(record, spec)).batch(2)
        )[1]

    like_tensorflow(compute)


def test_text_lines_are_the_same_however_they_were_saved(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"one\ntwo")
    (tmp_path / "b.txt").write_bytes(codecs.BOM_UTF8 + b"one\r\ntwo\r\n")
    files = tinytf.data.Dataset.list_files(tmp_path / "*.txt", shuffle=False)
    assert contents(tinytf, tinytf.data.TextLineDataset(files))[1][0] == [b"one", b"two"] * 2


AFTER_A_FAILURE = {
    "batch": lambda D, source: source.batch(1),
    "repeat": lambda D, source: source.repeat(2),
    "shuffle": lambda D, source: source.shuffle(1),
    "concatenate": lambda D, source: source.concatenate(source),
    "flat_map": lambda D, source: source.flat_map(D.from_tensors),
    "unbatch": lambda D, source: source.batch(1).unbatch(),
    "take": lambda D, source: source.take(9).skip(1),
    "zip": lambda D, source: D.zip((source,)),
}


@pytest.mark.parametrize("name", AFTER_A_FAILURE)
def test_a_pipeline_goes_on_after_an_element_fails(like_tensorflow, name):
    def compute(tf):
        dataset = AFTER_A_FAILURE[name](tf.data.Dataset, failing(tf))
        element, session, seen = dataset.make_one_shot_iterator().get_next(), tf.Session(), []
        for _ in range(11):
            try:
                seen.append(session.run(element))
            except tf.errors.OpError as error:
                seen.append(type(error).__name__)
        return seen

    like_tensorflow(compute)


def test_functions_that_give_the_wrong_kind_are_refused():
    numbers = tinytf.data.Dataset.range(2)
    with pytest.raises(TypeError, match="must return a Dataset"):
        numbers.flat_map(lambda i: i)
    with pytest.raises(NotImplementedError, match="flat_map"):
        numbers.map(tinytf.data.Dataset.range)


@pytest.mark.parametrize("size", [4, 5])
def test_fixed_length_records(like_tensorflow, tmp_path, size):
    (tmp_path / "records").write_bytes(b"HHaaaabbbbF")
    like_tensorflow(
        lambda tf: contents(
            tf, tf.data.FixedLengthRecordDataset(str(tmp_path / "records"), size, 2, 1)
        )
    )


def test_an_iterator_does_not_keep_its_session_alive():
    element = tinytf.data.Dataset.range(3).map(abs).make_one_shot_iterator().get_next()
    gc.disable()
    try:
        session = tinytf.Session()
        session.run(element)
        watcher = weakref.ref(session)
        del session
        assert watcher() is None
    finally:
        gc.enable()


def sentences(tf):
    lengths = tf.data.Dataset.from_tensor_slices([3, 1, 6, 2, 1, 7, 4, 2, 5])
    return lengths.map(lambda n: (tf.range(n), n))


@pytest.mark.parametrize(
    "options", [{}, {"drop_remainder": True}, {"padded_shapes": ([8], []), "padding_values": -1}]
)
def test_buckets(like_tensorflow, options):
    def compute(tf):
        bucket = tf.data.experimental.bucket_by_sequence_length
        return contents(
            tf, sentences(tf).apply(bucket(lambda _, n: n, [3, 6], [3, 2, 3], **options))
        )

    like_tensorflow(compute)


@pytest.mark.parametrize("size", [2, 0])
def test_windows_by_key(like_tensorflow, size):
    def compute(tf):
        windows = tf.data.experimental.group_by_window(
            lambda n: -n % 3, lambda key, window: window.map(lambda n: n * 10 + key).batch(9), size
        )
        return contents(tf, tf.data.Dataset.range(11).take_while(lambda n: n < 9).apply(windows))

    like_tensorflow(compute)


@pytest.mark.parametrize(("start", "ending"), [(b"", b"\n"), (codecs.BOM_UTF8, b"\r\n")])
def test_csv_files(like_tensorflow, tmp_path, start, ending):
    rows = [b"id,skip,text,score", b'1,x,"a, ""b""\nc",', b"2,y,NA,0.5", b""]
    (tmp_path / "clean.csv").write_bytes(b"\n".join(rows))
    (tmp_path / "saved.csv").write_bytes(start + ending.join(rows) + ending)

    def compute(tf):
        path = str(tmp_path / ("saved.csv" if tf is tinytf else "clean.csv"))
        options = {"header": True, "na_value": "NA", "select_cols": [0, 2, 3]}
        table = tf.data.experimental.CsvDataset([path] * 2, [tf.int64, ["?"], 1.5], **options)
        return contents(tf, table.batch(3))

    like_tensorflow(compute)


def test_a_bad_csv_record_is_named_and_the_rest_goes_on(tmp_path):
    tf, path = tinytf, tmp_path / "rows.csv"
    path.write_text('1,"a\nb"\nmany,c\n3,d\n')
    row = tf.data.experimental.CsvDataset(path, [0, ""]).make_one_shot_iterator().get_next()
    with tf.Session() as session:
        assert session.run(row) == (1, b"a\nb")
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"rows.csv, line 3: 'many,c'"):
            session.run(row)
        assert session.run(row) == (3, b"d")


def test_iterators_of_one_shared_name_have_one_position(like_tensorflow):
    def compute(tf):
        first, second = (tf.data.Dataset.range(5).make_initializable_iterator("a") for _ in "12")
        with tf.Session() as session:
            session.run(first.initializer)
            return [session.run(iterator.get_next()) for iterator in (first, second, first)]

    like_tensorflow(compute)


def test_batches_of_rearranged_slices_are_those_of_their_elements():
    columns = {
        "x": sample(23, 2, 3).T.copy().T,
        "s": np.array([b"%d\0" % n for n in range(23)], "O"),
    }

    def batches(between):
        rows = tinytf.data.Dataset.from_tensor_slices(columns).skip(2).shuffle(7, seed=1).repeat(3)
        dataset = between(rows.shard(2, 1).take(29)).batch(4)
        batch = tinytf.data.make_one_shot_iterator(dataset).get_next()
        with tinytf.Session() as session:
            return [{k: v.tolist() for k, v in session.run(batch).items()} for _ in range(8)]

    assert batches(lambda rows: rows) == batches(lambda rows: rows.filter(lambda _: True))
