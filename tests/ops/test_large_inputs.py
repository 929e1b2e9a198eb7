"""Inputs large enough for the paths that use vectors, slabs and threads, against numpy."""

import numpy as np
import pytest

import tinytf as tf

RANDOM = np.random.default_rng(0)
SPECIAL = [0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan, 1e-30, 1e30, 709.5, -745.0, 1e7]
SMOOTH = {
    **{
        name: getattr(np, name)
        for name in ["sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tan"]
    },
    **{name: getattr(np, name) for name in ("sinh", "cosh", "tanh")},
    **{"asin": np.arcsin, "acos": np.arccos, "atan": np.arctan},
    **{"asinh": np.arcsinh, "acosh": np.arccosh, "atanh": np.arctanh},
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}


def run(build, *arrays):
    """The result, which is the same on any number of threads."""
    ports = [tf.placeholder(tf.as_dtype(array.dtype), array.shape) for array in arrays]
    result, feeds = build(*ports), dict(zip(ports, arrays, strict=True))
    alone, shared = (
        tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)).run(result, feeds)
        for threads in (1, 3)
    )
    np.testing.assert_equal(alone, shared)
    return alone


def of_all_sizes(dtype, count=40_000):
    values = RANDOM.standard_normal(count) * 10 ** RANDOM.uniform(-6, 5, count)
    return np.concatenate([np.sort(values), SPECIAL, np.arange(99) * np.pi / 2]).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", SMOOTH)
def test_a_smooth_function_is_within_a_few_places(name, dtype):
    x, limits = of_all_sizes(dtype), np.finfo(dtype)
    with np.errstate(all="ignore"):
        expected = SMOOTH[name](x.astype("float64")).astype(dtype)
    got = run(getattr(tf.math, name), x)
    np.testing.assert_allclose(got, expected, 6 * limits.eps, 2 * limits.tiny)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_angles(dtype):
    y, x = (
        np.concatenate([RANDOM.permutation(of_all_sizes(dtype)), it.ravel()]).astype(dtype)
        for it in np.meshgrid(SPECIAL, SPECIAL)
    )
    got, expected, limits = run(tf.atan2, y, x), np.arctan2(y, x), np.finfo(dtype)
    np.testing.assert_allclose(got, expected, 4 * limits.eps, 2 * limits.tiny)


def test_half_precision_rounds_as_numpy_does():
    halves = np.arange(1 << 16, dtype="uint16").view("float16")[:-3]
    np.testing.assert_equal(run(lambda x: tf.cast(x, tf.float32), halves), halves.astype("f"))
    x = of_all_sizes("float32")
    with np.errstate(all="ignore"):
        np.testing.assert_equal(run(lambda x: tf.cast(x, tf.float16), x), x.astype("float16"))
        np.testing.assert_equal(run(lambda x: x * x[::-1] + 1, halves), halves * halves[::-1] + 1)


def test_an_error_in_one_slab_is_raised():
    divisors = np.ones(50_000, "int16")
    divisors[40_000] = 0
    with pytest.raises(tf.errors.InvalidArgumentError, match="division by zero"):
        run(lambda x: x // x, divisors)


@pytest.mark.parametrize("dtype", ["int32", "int64", "float64", "complex64", "float32"])
@pytest.mark.parametrize("shapes", [((301, 67), (67, 35)), ((900, 3, 5), (900, 5, 8))])
def test_products(shapes, dtype):
    a, b = (RANDOM.integers(-9, 9, shape).astype(dtype) for shape in shapes)
    np.testing.assert_equal(run(tf.matmul, a, b), a @ b)
    turned = np.ascontiguousarray(b.swapaxes(-1, -2))
    for rows in (a, a[..., :1, :].copy()):
        product = run(lambda a, b: tf.matmul(a, b, transpose_b=True), rows, turned)
        np.testing.assert_equal(product, rows @ b)


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("filter_shape", [(3, 2, 43, 1), (3, 2, 43, 9)])
def test_gradients_of_convolutions_agree_between_dtypes(filter_shape, stride):
    def gradients(x, kernel):
        convolve = tf.nn.depthwise_conv2d if filter_shape[-1] == 1 else tf.nn.conv2d
        y = convolve(x, kernel, [1, stride, stride, 1], "SAME")
        return [y, *tf.gradients(y * y, [x, kernel])]

    arrays = [RANDOM.integers(-2, 3, shape) for shape in ((3, 21, 18, 43), filter_shape)]
    single, double = (run(gradients, *(it.astype(dtype) for it in arrays)) for dtype in "fd")
    np.testing.assert_equal(single, double)


@pytest.mark.parametrize("length", [2, 15, 400, 1009])
def test_fourier_transforms(length):
    x = RANDOM.standard_normal((3, 21, length)).astype("float32")
    spectrum = run(tf.signal.rfft2d, x)
    np.testing.assert_allclose(spectrum, np.fft.rfft2(x), atol=1e-3)
    back = run(lambda z: tf.signal.irfft2d(z, [21, length]), spectrum)
    np.testing.assert_allclose(back, x, atol=1e-4)


def test_where_and_pixel_moves():
    marks = RANDOM.random((3, 5, 130)) < 0.4
    np.testing.assert_equal(run(tf.where, marks), np.argwhere(marks))
    image = RANDOM.integers(0, 255, (301, 207, 3), "uint8")
    np.testing.assert_equal(run(lambda x: x[::2, ::-1], image), image[::2, ::-1])
    for order in ([1, 0, 2], [2, 1, 0]):
        moved = run(lambda x, order=order: tf.transpose(x, order), image.astype("float64"))
        np.testing.assert_equal(moved, image.transpose(order))


def test_numbers_to_text_and_back():
    x = np.concatenate([of_all_sizes("float32")[:40_000:4], np.float32([0.125, 2.5, 0, -0.0])])
    for digits in (2, 6, 9):
        texts = run(lambda x, digits=digits: tf.as_string(x, digits), x)
        assert texts.tolist() == [b"%.*f" % (digits, value) for value in x]
    lines = np.array([b'%s,"%d"' % (text, row) for row, text in enumerate(texts)], object)
    numbers, rows = run(lambda x: tf.decode_csv(x, [[0.0], [""]]), lines)
    np.testing.assert_equal(numbers, texts.astype("S").astype("float32"))
    assert rows.tolist() == [b"%d" % row for row in range(len(x))]


def test_the_first_bad_record_is_named_on_any_threads():
    lines = np.array([b"1"] * 20_000, object)
    lines[[9_000, 19_000]] = b"x"
    port = tf.placeholder(tf.string)
    session = tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=3))
    with pytest.raises(tf.errors.InvalidArgumentError, match="record 9000"):
        session.run(tf.decode_csv(port, [[0]]), {port: lines})


def test_many_examples_and_look_ups():
    def example(row):
        record = tf.train.Example()
        record.features.feature["ids"].int64_list.value.extend([-row, row << 20][: row % 3])
        record.features.feature["word"].bytes_list.value.append(b"w" * (row % 40))
        record.features.feature["other"].float_list.value.append(row)
        return record.SerializeToString()

    records = np.array([*map(example, range(5000))], object)
    spec = {"ids": tf.VarLenFeature(tf.int64), "word": tf.FixedLenFeature([], tf.string)}
    parsed = run(lambda x: tf.parse_example(x, spec), records)
    assert parsed["ids"].values.tolist() == [
        it for row in range(5000) for it in [-row, row << 20][: row % 3]
    ]
    words = tf.lookup.KeyValueTensorInitializer(["w" * size for size in range(30)], [*range(30)])
    found = tf.lookup.StaticHashTable(words, -1).lookup(tf.constant(parsed["word"]))
    session = tf.Session()
    session.run(tf.tables_initializer())
    assert session.run(found).tolist() == [row % 40 if row % 40 < 30 else -1 for row in range(5000)]


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("divisor", [1, 7, 64, 2**31 - 1])
def test_floored_division_by_one_number(divisor, dtype):
    limits = np.iinfo(dtype)
    x = np.array([*range(-99, 99), limits.min, limits.max], dtype)
    np.testing.assert_equal(run(lambda x: (x // divisor, x % divisor), x), np.divmod(x, divisor))


def test_segments_and_distinct_ids():
    ids = np.sort(RANDOM.integers(0, 9000, 30_000, "int32"))
    rows, sums = RANDOM.integers(0, 9, (len(ids), 5)).astype("f"), np.zeros((ids[-1] + 1, 5))
    np.add.at(sums, ids, rows)
    np.testing.assert_equal(run(tf.segment_sum, rows, ids), sums)
    shuffled = RANDOM.permutation(ids)
    values, places = run(tf.unique, shuffled)
    assert values.tolist() == [*dict.fromkeys(shuffled.tolist())]
    np.testing.assert_equal(values[places], shuffled)
