import numpy as np
import pytest

import tinytf as tf
from oracle import run, run_op


def text(values):
    encode = np.frompyfunc(lambda x: x.encode() if isinstance(x, str) else x, 1, 1)
    return np.asarray(encode(np.array(values, object)), object)


def ints(values, dtype="int32"):
    return np.array(values, dtype)


WORDS = text([["Straße É", " \va b\t\n"], ["", "ΟΔΟΣ 日本"]])
CUBE = text(list("abcdefghijkl")).reshape(2, 3, 2)
LENGTHS = text([bytes((i * 37 + n) % 256 for i in range(n)) for n in range(0, 260)])
FLOATS = np.array([0, -0.0, 2.5, -1234567.89, 1e-5, 100, np.inf, np.nan], "float32")
LINES = text(["a,b;;c,", "", ",,", "  x  y z ", "a<>b<><>"])
TOKENS = dict(data=text(list("abcde")), data_splits=ints([0, 3, 3, 4, 5], "int64"))
NGRAMS = dict(TOKENS, separator=" ", left_pad="<", right_pad=">", preserve_short_sequences=False)
MALFORMED = text([b"a\xe2\x82b\xff\x01", "é😀", b"", b"\xed\xa0\x80\xf0\x9f"])
CODES = dict(
    input_values=ints([65, 0x1F600, 0xD800, -1, 0xFFFE, 0x110000, 233]),
    input_splits=ints([0, 2, 2, 7], "int64"),
)
DEFAULTS = [ints([7]), np.array([], "float32"), text("none")]
COLUMNS = dict(
    indices=[ints([[0, 0], [0, 1], [2, 0]], "int64"), ints([[0, 0], [1, 0], [2, 1]], "int64")],
    values=[text(["a", "b", "c"]), ints([5, -6, 2**40], "int64")],
    shapes=[ints([3, 2], "int64")] * 2,
    dense_inputs=[text([["x", "y"]] * 3), ints([[1], [2], [-3]], "int64")],
)
CROSS = dict(COLUMNS, hash_key=956888297470, internal_type="int64")
HASHED = dict(COLUMNS, num_buckets=ints(1000, "int64"), salt=ints([1, 2], "int64"))

CASES = [
    *[("AsString", dict(input=FLOATS, **attrs)) for attrs in [
        {}, dict(precision=0), dict(precision=2, width=9, fill="0"), dict(scientific=True),
        dict(shortest=True), dict(shortest=True, precision=2, fill="+"), dict(fill="x"),
        dict(shortest=True, fill="#"), dict(width=12, fill="-"), dict(fill=" "),
        dict(scientific=True, shortest=True),
    ]],
    *[("AsString", dict(input=ints([0, -12, 100]).astype(dtype), width=5, fill=fill))
      for dtype, fill in [("int8", "0"), ("int64", "+"), ("uint64", ""), ("uint8", "+"),
                          ("float16", ""), ("float64", ""), ("complex64", ""), ("bool", "")]],
    ("AsString", dict(input=text(["ab", "abcdef"]), width=4)),
    ("AsString", dict(input=ints([1]), precision=2)),
    *[("StringToNumber", dict(string_tensor=text(values), out_type=dtype)) for values, dtype in [
        ([" 1.5 ", "-1e3", ".5", "+5.", "inf", "-Infinity", "NaN", "1e99", "0x1F"], "float32"),
        (["0.1", "1e-320"], "float64"), ([" -7", "+8 ", "007"], "int32"),
        (["18446744073709551615"], "uint64"), (["2147483648"], "int32"), (["1.0"], "int64"),
        ([""], "float32"), (["1x"], "float32"), (["-1"], "uint32"), (["0x10"], "int32"),
    ]],
    ("StringLength", dict(input=WORDS)),
    ("StringLength", dict(input=WORDS, unit="UTF8_CHAR")),
    *[(op, dict(input=WORDS, encoding=encoding))
      for op in ["StringLower", "StringUpper"] for encoding in ["", "utf-8", "latin"]],
    ("StringStrip", dict(input=WORDS)),
    *[("Substr", dict(input=text(["héllo", "wor"]), pos=ints(pos), len=ints(count), unit=unit))
      for unit in ["BYTE", "UTF8_CHAR"]
      for pos, count in [(1, 2), (-3, 9), (3, 1), (4, 1), (-4, 1), (1, -1), ([0, 1], [2, 0]),
                         ([[0], [2]], [[1], [2]])]],
    ("StringJoin", dict(inputs=[WORDS, text("-"), WORDS], separator="+")),
    ("StringJoin", dict(inputs=[text("a"), text("b")])),
    ("StringJoin", dict(inputs=[WORDS, CUBE])),
    *[("ReduceJoin", dict(inputs=CUBE, reduction_indices=ints(axes), keep_dims=keep, separator="."))
      for axes, keep in [(1, False), ([0, 2], True), ([-1, 0], False), ([], False), ([3], False),
                         ([0, 0], False)]],
    ("ReduceJoin", dict(inputs=CUBE[:, :0], reduction_indices=ints(1))),
    *[("StringNGrams", dict(NGRAMS, ngram_widths=widths, pad_width=pad))
      for widths, pad in [([1, 2], 0), ([3], -1), ([3], 1), ([0], 0)]],
    *[("StringNGrams", dict(NGRAMS, ngram_widths=[5], pad_width=pad, preserve_short_sequences=True))
      for pad in [0, 1]],
    ("StringNGrams", dict(NGRAMS, data=text([]), data_splits=ints([0, 0]), ngram_widths=[2],
                          pad_width=1)),
    ("StringNGrams", dict(NGRAMS, data_splits=ints([0, 9]), ngram_widths=[2], pad_width=1)),
    *[("StringSplit", dict(input=LINES, delimiter=text(delimiter), skip_empty=skip))
      for delimiter in [",", ",; ", ""] for skip in [True, False]],
    *[("StringSplitV2", dict(input=LINES, sep=text(sep), maxsplit=limit))
      for sep in ["", ",", "<>"] for limit in [-1, 0, 1]],
    ("StringSplitV2", dict(input=text([]), sep=text(""))),
    ("StringSplitV2", dict(input=WORDS, sep=text(""))),
    ("StringToHashBucketFast", dict(input=LENGTHS, num_buckets=2**62 - 1)),
    ("StringToHashBucketFast", dict(input=WORDS, num_buckets=0)),
    ("StringToHashBucket", dict(string_tensor=LENGTHS, num_buckets=1000003)),
    ("StringToHashBucketStrong", dict(input=LENGTHS, num_buckets=1000003, key=[3, -4])),
    ("EncodeBase64", dict(input=text([b"\xfb\xff", b"", b"a"]))),
    ("EncodeBase64", dict(input=text([b"\xfb\xff", b"", b"a"]), pad=True)),
    *[("DecodeBase64", dict(input=text(values)))
      for values in [["-_8", "-_8=", "", "YQ==", "YR"], "+/8=", "a"]],
    *[("DecodeRaw", dict(bytes=text([b"\0\1@ABCDE", b"12345678"]), out_type=dtype,
                         little_endian=little))
      for dtype, little in [("uint8", True), ("int16", False), ("float32", True), ("int64", False),
                            ("complex64", False), ("complex128", True), ("float16", True)]],
    ("DecodeRaw", dict(bytes=text(b"\0\1"), out_type="bool")),
    ("DecodeRaw", dict(bytes=text(["", ""]), out_type="int32")),
    ("DecodeRaw", dict(bytes=text(["ab", "a"]), out_type="uint8")),
    *[("DecodePaddedRaw", dict(input_bytes=text(["ab", "", "abcdefgh"]), fixed_length=ints(length),
                               out_type="uint16", little_endian=little))
      for length, little in [(4, True), (6, False), (3, True), (0, True)]],
    *[("SerializeTensor", dict(tensor=tensor)) for tensor in [ints(3), FLOATS[:4], WORDS]],
    *[("ParseTensor", dict(serialized=text(serialized), out_type=dtype)) for serialized, dtype in [
        (b'\x08\x03\x12\x00"\x04\x03\0\0\0', "int32"), (b"\x08\x03\x12\x00", "int64"),
        (b"\xff", "int32"),
    ]],
    *[("StringFormat", dict(inputs=inputs, template="<%s|%s>", summarize=edge))
      for inputs, edge in [
        ([FLOATS, np.array([0.1, 1 / 3, 1e20])], -1), ([np.arange(50).reshape(5, 2, 5), CUBE], 1),
        ([text('a"\n\x01é'), np.array([True, False])], 3), ([ints([]), ints([[], []])], 3),
        ([text(["a'b"]), np.array([1 / 3], "float16")], 3), ([ints(1)], 3),
        ([ints([1, 2]), ints([[1, 2]], "uint8")], 0),
    ]],
    *[("UnicodeDecodeWithOffsets", dict(input=MALFORMED, input_encoding="UTF-8", errors=errors,
                                        replace_control_characters=True, replacement_char=63))
      for errors in ["strict", "replace", "ignore"]],
    ("UnicodeDecode", dict(input=WORDS, input_encoding="utf8", Tsplits="int32")),
    *[("UnicodeDecode", dict(input=text("a😀".encode(name)), input_encoding=name))
      for name in ["UTF-16-BE", "UTF-32-BE"]],
    *[("UnicodeEncode", dict(CODES, output_encoding=name, errors=errors)) for name, errors in [
        ("UTF-8", "replace"), ("UTF-16-BE", "ignore"), ("UTF-32-BE", "replace"),
        ("UTF-8", "strict"),
    ]],
    *[("DecodeCSV", dict(records=text(records), record_defaults=DEFAULTS, **attrs))
      for records, attrs in [
        (["1, 2.5,a", ',1e2,"x,""y"""', "3,4,"], {}), ("1,,a", {}), ("1,2", {}), ("x,2,a", {}),
        ('1,2,a"b', {}), ('1,2,"a', {}), ('1;2;"a', dict(field_delim=";", use_quote_delim=False)),
        ("NA,2,NA", dict(na_value="NA")), ("0,1,2,3,4,5", dict(select_cols=[1, 2, 4])),
    ]],
    ("SparseCross", dict(CROSS, hashed_output=False, num_buckets=0, out_type="string")),
    ("SparseCross", dict(CROSS, hashed_output=True, num_buckets=0, out_type="int64")),
    ("SparseCross", dict(CROSS, hashed_output=True, num_buckets=97, out_type="int64")),
    ("SparseCrossV2", dict(COLUMNS, sep=text("|"))),
    ("SparseCrossV2", dict(COLUMNS, dense_inputs=[WORDS], sep=text("|"))),
    ("SparseCrossHashed", dict(HASHED, strong_hash=np.array(False))),
    # TensorFlow crashes on a strong hash of integers.
    ("SparseCrossHashed", dict(HASHED, strong_hash=np.array(True), values=[text(list("abc"))] * 2,
                               dense_inputs=COLUMNS["dense_inputs"][:1])),
]  # fmt: skip


@pytest.mark.parametrize(("op", "arguments"), CASES)
def test_op(like_tensorflow, op, arguments):
    like_tensorflow(lambda tf: run_op(tf, op, **arguments))


SUBJECTS = text(["é1 ٣_b", "a-b.c[d]{e}", "<x>&~^\\", "", "Ab\n\vab"])
PATTERNS = [
    r"\w+", r"\W", r"\d", r"\s", r"\S+", r"\b", r"[\w-.]", r"[^\d\s]", r"[[:punct:]]", r"[][]",
    r"[a&&~~]", r"[+--]", r"[a-c-e]", r"\<x\>", r"{e}", r"b{1,2}", r"\Q[d]\E", r"\pL", r"\p{^L}",
    r"x*", r"(?i)AB", r"(?s).*", r"^a|b$", r"\141\x62", r"(?P<name>a)", r"(", r"a)(b", r"\1",
    r"""[!"#$%&()\*\+,-\./:;<=>?@\[\\\]^_`{|}~\']""",
]  # fmt: skip


@pytest.mark.parametrize("pattern", PATTERNS, ids=range(len(PATTERNS)))
def test_patterns_follow_re2(like_tensorflow, pattern):
    arguments = dict(input=SUBJECTS, pattern=pattern)
    like_tensorflow(lambda tf: run_op(tf, "StaticRegexReplace", rewrite=r"(\0)", **arguments))
    like_tensorflow(lambda tf: run_op(tf, "StaticRegexFullMatch", **arguments))


def test_patterns_as_tensors(like_tensorflow):
    arguments = dict(input=text(["ab ab", "b"]), pattern=text("(a)?(b)"))
    rewrite = dict(rewrite=text(r"\2\\$1\1"), replace_global=False)
    like_tensorflow(lambda tf: run_op(tf, "RegexReplace", **arguments, **rewrite))
    like_tensorflow(lambda tf: run_op(tf, "RegexFullMatch", **arguments))


def test_a_rewrite_may_not_name_a_missing_group():
    with pytest.raises(tf.errors.InvalidArgumentError, match="group"):
        run_op(tf, "RegexReplace", input=text("a"), pattern=text("a"), rewrite=text(r"\1"))


def test_csv_line_breaks_are_not_fields():
    records = text(["1,2,a\r\n", '1,2,"a"\r', "1,2,a"])
    results = run_op(tf, "DecodeCSV", records=records, record_defaults=DEFAULTS)["results"]
    assert results[2].tolist() == [b"a"] * 3


def test_print(capfd, tmp_path):
    path = tmp_path / "log.txt"
    for stream in ["stdout", "stderr", f"file://{path}", f"file://{path}"]:
        run(tf, tf.raw_ops.PrintV2(input="hi", output_stream=stream))
    assert tuple(capfd.readouterr()) == ("hi\n", "hi\n")
    assert path.read_text() == "hi\nhi\n"
