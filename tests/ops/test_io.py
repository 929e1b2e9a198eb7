import hashlib

import numpy as np
import pytest

import tinytf as tf
from oracle import run, run_op, sample

WHOLE = np.arange(400 * 6, dtype=np.int32).reshape(400, 6)
WORDS = np.array([[b"", b"a\0b"], [b"x" * 300, "é".encode()]], object)


def save(tf, prefix, tensors, slices=None):
    op = tf.raw_ops.SaveV2(
        prefix=str(prefix),
        tensor_names=[name for name, _ in tensors],
        shape_and_slices=slices or [""] * len(tensors),
        tensors=[tf.constant(value) for _, value in tensors],
    )
    run(tf, op)


def restore(tf, prefix, name, dtype, region=""):
    values = tf.raw_ops.RestoreV2(
        prefix=str(prefix), tensor_names=[name], shape_and_slices=[region], dtypes=[dtype]
    )
    return [values[0].shape.rank, run(tf, values[0])]


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "bool", "complex128", "string"])
def test_a_shard_holds_the_same_bytes(like_tensorflow, tmp_path, dtype):
    value = WORDS if dtype == "string" else sample(3, 5, dtype=dtype)

    def compute(tf):
        save(tf, tmp_path / "c", [("v", value), ("empty", value[:0]), ("one", value[0, 1])])
        shard = (tmp_path / "c.data-00000-of-00001").read_bytes()
        values = [restore(tf, tmp_path / "c", name, dtype) for name in ("v", "empty", "one")]
        return hashlib.sha1(shard).hexdigest(), values

    like_tensorflow(compute)


@pytest.mark.parametrize("region", ["", "400 6 90,20:2,3", "400 6 -:5,1", "400 7 -:-", "9 -"])
@pytest.mark.parametrize("is_partitioned", [False, True])
def test_slices(like_tensorflow, tmp_path, region, is_partitioned):
    def compute(tf):
        if is_partitioned:
            parts = [("w", WHOLE[:100]), ("w", WHOLE[100:])]
            save(tf, tmp_path / "c", parts, ["400 6 0,100:-", "400 6 100,300:0,6"])
        else:
            save(tf, tmp_path / "c", [("w", WHOLE)])
        return restore(tf, tmp_path / "c", "w", tf.int32, region)

    like_tensorflow(compute)


@pytest.mark.parametrize(
    ("prefix", "name", "dtype"), [("c", "v", "int32"), ("c", "w", "int64"), ("d", "w", "int32")]
)
def test_what_is_not_stored(like_tensorflow, tmp_path, prefix, name, dtype):
    def compute(tf):
        save(tf, tmp_path / "c", [("w", WHOLE)])
        return restore(tf, tmp_path / prefix, name, dtype)

    like_tensorflow(compute)


def test_slices_of_strings(tmp_path):
    save(tf, tmp_path / "c", [("w", WORDS[:1]), ("w", WORDS[1:])], ["2 2 0,1:-", "2 2 1,1:-"])
    assert (
        restore(tf, tmp_path / "c", "w", tf.string, "2 2 -:1,1")[1].tolist()
        == WORDS[:, 1:].tolist()
    )


def test_a_gap_between_slices_is_refused(tmp_path):
    save(tf, tmp_path / "c", [("w", WHOLE[:100])], ["400 6 0,100:-"])
    with pytest.raises(tf.errors.InvalidArgumentError, match="do not cover"):
        restore(tf, tmp_path / "c", "w", tf.int32)


def test_merging_joins_shards_and_slices(like_tensorflow, tmp_path):
    def compute(tf):
        parts = [tmp_path / "parts" / name for name in "ab"]
        save(tf, parts[0], [("w", WHOLE[:1]), ("n", 7)], ["2 6 0,1:-", ""])
        save(tf, parts[1], [("w", WHOLE[1:2])], ["2 6 1,1:-"])
        merge = tf.raw_ops.MergeV2Checkpoints(
            checkpoint_prefixes=[str(part) for part in parts],
            destination_prefix=str(tmp_path / "c"),
        )
        run(tf, merge)
        names = sorted(path.name for path in tmp_path.iterdir())
        return (
            names,
            restore(tf, tmp_path / "c", "w", tf.int32),
            restore(tf, tmp_path / "c", "n", tf.int32),
        )

    like_tensorflow(compute)


def test_shard_names(like_tensorflow):
    base, two = np.array(b"dir/m", object), np.array(2, np.int32)
    like_tensorflow(
        lambda tf: run_op(tf, "ShardedFilename", basename=base, shard=1, num_shards=two)
    )
    like_tensorflow(lambda tf: run_op(tf, "ShardedFilespec", basename=base, num_shards=two))


def test_files(like_tensorflow, tmp_path):
    path = str(tmp_path / "new folder" / "é.bin")

    def round_trip(tf):
        run(tf, tf.raw_ops.WriteFile(filename=path, contents=b"\0\xff\r\n"))
        return run(tf, tf.raw_ops.ReadFile(filename=path))

    like_tensorflow(round_trip)
    like_tensorflow(lambda tf: run(tf, tf.raw_ops.ReadFile(filename=path + "x")))
    like_tensorflow(lambda tf: run(tf, tf.raw_ops.ReadFile(filename=str(tmp_path))))
    like_tensorflow(lambda tf: tf.raw_ops.ReadFile(filename=[path]))
