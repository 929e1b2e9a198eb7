import numpy as np
import pytest

from oracle import run_op


def field(number, body):
    size = [len(body)] if len(body) < 128 else [len(body) % 128 + 128, len(body) // 128]
    return bytes([number << 3 | 2, *size]) + body


def feature(values):
    """None has no kind, and an empty list is of integers."""
    if values is None:
        return b""
    if values and isinstance(values[0], bytes):
        return field(1, b"".join(field(1, value) for value in values))
    if values and isinstance(values[0], float):
        return field(2, field(1, np.array(values, "<f4").tobytes()))
    return field(3, field(1, bytes(values)) if values else b"")


def mapping(items):
    return b"".join(field(1, field(1, key.encode()) + field(2, body)) for key, body in items)


def example(**features):
    return field(1, mapping((key, feature(values)) for key, values in features.items()))


def sequence(context, **lists):
    steps = {key: b"".join(field(1, feature(step)) for step in lists[key]) for key in lists}
    return example(**context) + field(2, mapping(steps.items()))


def text(values):
    return np.array(values, object)


def keys(*names):
    return text([name.encode() for name in names])


def scalars(*names):
    return [text(name.encode()) for name in names]


BATCH = text([
    example(size=[1.0, 2.0], ids=[1, 2, 3, 4], tags=[b"a", b"b"], empty=[]),
    example(ids=[5, 6], size=None),
    b"",
    example(size=[9.0, 9.0], tags=[b"x"]) + example(size=[3.0, 4.0]),
])  # fmt: skip
SIZE, PAD, REQUIRED = np.array([-1, -2], "float32"), np.array(-1), np.array([], "int64")
V2 = dict(
    serialized=BATCH,
    names=keys(),
    sparse_keys=keys("tags", "absent"),
    num_sparse=2,
    sparse_types=["string", "float32"],
    dense_keys=keys("size", "ids"),
    dense_defaults=[SIZE, PAD],
    dense_shapes=[[2], [None, 2]],
    ragged_keys=keys("empty"),
    ragged_value_types=["int64"],
    ragged_split_types=["int32"],
)
V1 = {name: V2[name] for name in ["sparse_types", "dense_defaults", "dense_shapes"]}

SEQUENCES = text([
    sequence(dict(size=[1.0, 2.0], tags=[b"a"]), ids=[[1, 2], [3, 4]],
             words=[[b"a"], None, [b"b", b"c"]]),
    sequence(dict(), ids=[[5, 6]], scores=[[0.5], [1.0, 2.0]]),
    sequence(dict(tags=[b"b", b"c"]), words=[[b"d"]]),
])  # fmt: skip
LAYOUT = dict(
    context_dense_defaults=[SIZE],
    context_dense_shapes=[[2]],
    context_sparse_types=["string"],
    feature_list_dense_types=["int64"],
    feature_list_dense_shapes=[[2]],
    feature_list_sparse_types=["string"],
)
NAMES = dict(
    context_sparse_keys="tags",
    context_dense_keys="size",
    feature_list_sparse_keys="words",
    feature_list_dense_keys="ids",
)
COUNTS = dict(Ncontext_sparse=1, Nfeature_list_sparse=1, Nfeature_list_dense=1)
SINGLE = dict(LAYOUT, **{key: scalars(name) for key, name in NAMES.items()}, debug_name=text(b""))
SEQUENCE_V2 = dict(
    LAYOUT,
    **COUNTS,
    **{key: keys(name) for key, name in NAMES.items()},
    serialized=SEQUENCES,
    debug_name=keys(),
    context_ragged_keys=keys("other"),
    context_ragged_value_types=["int64"],
    context_ragged_split_types=["int64"],
    feature_list_ragged_keys=keys("scores"),
    feature_list_ragged_value_types=["float32"],
    feature_list_ragged_split_types=["int32"],
    feature_list_dense_missing_assumed_empty=np.array([True]),
)

CASES = [
    *[("ParseExampleV2", V2 | change) for change in [
        {},
        dict(serialized=text(BATCH[0])),
        dict(serialized=BATCH[:0]),
        dict(serialized=text([b"\x0a\x05a"])),
        dict(ragged_keys=keys("ids"), dense_keys=keys("size", "none")),
        dict(names=keys("one")),
        dict(sparse_types=["int64", "int64"]),
        dict(dense_defaults=[SIZE, REQUIRED], dense_shapes=[[2], [4]]),
        dict(dense_defaults=[SIZE, REQUIRED], dense_shapes=[[2], [2, 2]], serialized=BATCH[:1]),
        dict(dense_defaults=[SIZE[:1], PAD]),
        dict(dense_shapes=[[2], [None, 3]]),
        dict(dense_shapes=[[2], [2, None]]),
        dict(dense_keys=keys("size", "empty"), dense_shapes=[[2], []], ragged_keys=keys("x")),
    ]],
    ("ParseExample", dict(V1, serialized=BATCH, names=keys(), sparse_keys=scalars("tags", "none"),
                          dense_keys=scalars("size", "ids"))),
    *[("ParseSingleExample", dict(V1, serialized=text(record), num_sparse=2,
                                  sparse_keys=["tags", "none"], dense_keys=["size", "ids"]))
      for record in BATCH[:3]],
    *[("ParseSingleSequenceExample", dict(SINGLE, serialized=text(SEQUENCES[index]),
                                          feature_list_dense_missing_assumed_empty=optional))
      for index, optional in [(0, keys()), (1, keys()), (2, keys()), (2, keys("ids"))]],
    ("ParseSequenceExample", dict(LAYOUT, **COUNTS, **{key: [name] for key, name in NAMES.items()},
                                  serialized=SEQUENCES, debug_name=keys(), Ncontext_dense=1,
                                  feature_list_dense_missing_assumed_empty=["ids"])),
    *[("ParseSequenceExampleV2", SEQUENCE_V2 | change) for change in [
        {},

        dict(feature_list_dense_missing_assumed_empty=np.array([False])),
        dict(feature_list_dense_shapes=[[3]]),
        dict(feature_list_sparse_types=["int64"]),
    ]],
]  # fmt: skip


@pytest.mark.parametrize(("op", "arguments"), CASES)
def test_op(like_tensorflow, op, arguments):
    like_tensorflow(lambda tf: run_op(tf, op, **arguments))


@pytest.mark.parametrize("index", range(2))
def test_one_sequence(like_tensorflow, index):
    def compute(tf):
        arguments = SEQUENCE_V2 | dict(serialized=text(SEQUENCES[index]))
        answer = run_op(tf, "ParseSequenceExampleV2", **arguments)
        # TensorFlow leaves the row splits of a single record uninitialized.
        del answer["results"][12], answer["results"][5]
        return answer

    like_tensorflow(compute)
