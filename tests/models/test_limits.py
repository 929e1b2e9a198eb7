"""A small file that asks for too much is refused, in a process with little memory and time."""

import os
import subprocess
import sys

import numpy as np
import pytest

import tinytf as tf
from model_files import freeze
from tinytf import raw_ops as ops

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")

CHILD = """
import resource, sys
import tinytf as tf

resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
try:
    print(tf.load(sys.argv[1], outputs="y", memory_limit=int(sys.argv[2]), threads=1)()["y"])
except (ValueError, RuntimeError, OSError, tf.errors.OpError) as error:
    print(error)
"""
HUGE = 2**31 - 1
FLOAT = {"element_dtype": tf.float32}


def outcome(path, memory_limit=1 << 20):
    done = subprocess.run(
        [sys.executable, "-c", CHILD, path, str(memory_limit)],
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def outcome_of(tmp_path, build, **arguments):
    path = freeze(tmp_path / "m.pb", lambda tf: tf.identity(build(), name="y"))
    return outcome(path, **arguments)


def node(name, op, *inputs, **attrs):
    fields = [f'input: "{source}"' for source in inputs]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return f'{{ name: "{name}" op: "{op}" {" ".join(fields)} }}'


def graph(*nodes, functions=()):
    one = node("x", "Const", dtype="type: DT_FLOAT", value="tensor { dtype: DT_FLOAT }")
    return "".join(f"node {each}" for each in [one, *nodes]) + f"library {{ {''.join(functions)} }}"


def function(name, *nodes, arguments='input_arg { name: "x" type: DT_FLOAT }'):
    """A function whose result is its node `y`."""
    signature = f'name: "{name}" {arguments} output_arg {{ name: "output" type: DT_FLOAT }}'
    body = "".join(f"node_def {each}" for each in nodes)
    result = 'ret { key: "output" value: "y:output:0" }'
    return f"function {{ signature {{ {signature} }} {body} {result} }}"


def calls(depth, body):
    """Functions whose `body(callee)` calls the next."""
    functions = [function(f"f{level}", *body(f"f{level + 1}")) for level in range(depth - 1)]
    last = function(f"f{depth - 1}", node("y", "Identity", "x"))
    return graph(node("y", "f0", "x", g='func { name: "g" }'), functions=[*functions, last])


def once(callee):
    return [node("y", callee, "x")]


def twice(callee):
    return [node("first", callee, "x"), node("y", callee, "first:output:0")]


def doubling_an_attribute(callee):
    copies = "".join(f'attr {{ key: "{key}" value {{ placeholder: "g" }} }}' for key in "abcdefgh")
    return [node("y", callee, "x", g=f'func {{ name: "{"g" * 1000}" {copies} }}')]


def wrapping_an_attribute(callee):
    return [node("y", callee, "x", g='func { attr { key: "a" value { placeholder: "g" } } }')]


def loops(depth):
    names = ["x", *(f"enter{level}" for level in range(depth))]
    enters = [node(names[i + 1], "Enter", names[i], frame_name='s: "f"') for i in range(depth)]
    names = [names[-1], *(f"exit{level}" for level in range(depth - 1)), "y"]
    return graph(*enters, *(node(names[i + 1], "Exit", names[i]) for i in range(depth)))


def zeros(name, *shape):
    dims = "".join(f"dim {{ size: {size} }}" for size in shape)
    value = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {dims} }} }}"
    return node(name, "Const", dtype="type: DT_FLOAT", value=value)


LIST_ARGUMENTS = "".join(
    f'input_arg {{ name: "x{i}" type: DT_FLOAT number_attr: "N" }}' for i in range(2000)
)
NO_FEATURES = dict.fromkeys(
    ["sparse_keys", "dense_keys", "sparse_types", "Tdense", "dense_shapes"], "list {}"
)
GRAPHS = {
    "rank": (graph(zeros("y", *[1] * 255)), "limit of 254"),
    "elements": (graph(zeros("y", 1 << 61, 8)), "too many elements"),
    "nesting": ("node { attr { value { " + "func { attr { value { " * 33, "limit of 100"),
    "call depth": (calls(65, once), "limit of 64"),
    "recursion": (calls(2, lambda _: twice("f0")), "limit of 64"),
    "loop depth": (loops(65), "limit of 64"),
    "inlining": (calls(40, twice), "over 4000000 nodes"),
    "attributes that multiply": (calls(40, doubling_an_attribute), "limit of 16777216 bytes"),
    "attributes that nest": (calls(60, wrapping_an_attribute), "limit of 100"),
    "outputs of a node": (graph(node("y", "Unpack", "x", num="i: 65537")), "limit of 65536"),
    "outputs in several lists": (
        graph(
            node("s", "Const", dtype="type: DT_STRING", value="tensor { dtype: DT_STRING }"),
            node("y", "ParseSingleExample", "s", num_sparse="i: 40000", **NO_FEATURES),
        ),
        "limit of 65536",
    ),
    "outputs of a graph": (
        graph(
            *(node(f"n{i}", "Unknown") for i in range(2000)),
            node("y", "Unknown", *(f"n{i}:65535" for i in range(2000))),
        ),
        "limit of 1048576",
    ),
    "arguments": (
        graph(
            node("y", "f", "x", N="i: 65536"),
            functions=[function("f", node("y", "Identity", "x0"), arguments=LIST_ARGUMENTS)],
        ),
        "limit of 65536",
    ),
}


@pytest.mark.parametrize(("text", "refusal"), GRAPHS.values(), ids=GRAPHS)
def test_a_graph_past_a_limit(tmp_path, text, refusal):
    (tmp_path / "m.pbtxt").write_text(text)
    assert refusal in outcome(tmp_path / "m.pbtxt")


@pytest.mark.parametrize("text", [calls(64, once), loops(64)], ids=["calls", "loops"])
def test_a_graph_at_a_limit(tmp_path, text):
    (tmp_path / "m.pbtxt").write_text(text)
    assert outcome(tmp_path / "m.pbtxt") == "0.0\n"


def test_a_file_past_the_size_of_a_message(tmp_path):
    with open(tmp_path / "m.pb", "wb") as file:
        file.truncate(1 << 31)
    assert "limit of 2 GB" in outcome(tmp_path / "m.pb")


def test_binary_messages_nested_too_deeply(tmp_path):
    def field(number, content):
        size = len(content)
        return bytes([number << 3 | 2, size & 127 | 128, size >> 7]) + content

    value = b""
    for _ in range(1000):
        value = field(10, field(2, field(2, value)))
    (tmp_path / "m.pb").write_bytes(field(1, field(2, b"NoOp") + field(5, field(2, value))))
    assert "limit of 100" in outcome(tmp_path / "m.pb")


def hollow(*shape, dtype=tf.float32):
    return tf.reshape(tf.zeros([0], dtype), tf.constant(shape, tf.int64))


def repeat(count, step, start):
    return tf.while_loop(lambda i, _: i < count, lambda i, value: (i + 1, step(value)), (0, start))[
        1
    ]


def new_list(dtype):
    return ops.EmptyTensorList(element_shape=-1, max_num_elements=-1, element_dtype=dtype)


def wrapped(items):
    return ops.TensorListPushBack(input_handle=new_list(tf.variant), tensor=items)


def length(items):
    return ops.TensorListLength(input_handle=items)


def bmp(side):
    return b"BM" + np.array([0, 0, 54, 40, side, side, 24 << 16 | 1, 0], "<i4").tobytes()


def ngrams(data, width, pad=""):
    return ops.StringNGrams(
        data=data,
        data_splits=np.arange(len(data) + 1),
        separator="",
        ngram_widths=[width],
        left_pad=pad,
        right_pad=pad,
        pad_width=-1,
        preserve_short_sequences=False,
    )[0]


def mfcc(channels):
    return ops.Mfcc(
        spectrogram=tf.ones([1, 1, 9]),
        sample_rate=8000,
        filterbank_channel_count=channels,
        dct_coefficient_count=channels,
    )


PIXEL = np.ones([1, 1, 1, 1], np.float32)
OPS = {
    "nested lists": (lambda: length(repeat(99, wrapped, new_list(tf.variant))), "limit of 64"),
    "image": (lambda: ops.DecodeBmp(contents=bmp(1 << 15)), "1 to 536870912 samples"),
    "resize": (lambda: ops.ResizeArea(images=PIXEL, size=[1, 1 << 24]), "1 to 16777215"),
    "n-gram": (lambda: ngrams(["a"], 4097), "1 to 4096"),
    "broadcast": (
        lambda: hollow(0, 1, 1 << 40, 1) + hollow(0, 1 << 40, 1, 1),
        "too many elements",
    ),
    "mel channels": (lambda: mfcc(4097), "<= 4096"),
    "digits": (lambda: ops.AsString(input=1, width=16385), "at most 16384"),
    "diagonals": (
        lambda: ops.MatrixDiagV2(
            diagonal=hollow(0, 2**63 - 1), k=1, num_rows=1, num_cols=1, padding_value=0.0
        ),
        "do not fit",
    ),
}


@pytest.mark.parametrize("name", OPS)
def test_an_op_past_a_limit(tmp_path, name):
    build, refusal = OPS[name]
    try:
        message = outcome_of(tmp_path, build)
    except ValueError as error:  # Its shape function refused it.
        message = str(error)
    assert refusal in message


def endless_stack():
    stack = ops.StackV2(max_size=-1, elem_type=tf.float32)
    return repeat(HUGE, lambda value: ops.StackPushV2(handle=stack, elem=value), 1.0)


NO_ENTRIES = {"indices": np.zeros([0, 2], np.int64), "values": np.zeros(0, np.int64)}
LONG = "x" * 100_000
GREEDY = {
    "list": lambda: length(ops.TensorListReserve(element_shape=-1, num_elements=HUGE, **FLOAT)),
    "list that grows": lambda: length(
        repeat(
            HUGE,
            lambda items: ops.TensorListPushBack(input_handle=items, tensor=1.0),
            new_list(tf.float32),
        )
    ),
    "array": lambda: ops.TensorArrayV3(size=HUGE, dtype=tf.float32).flow,
    "stack": endless_stack,
    "samples": lambda: ops.Multinomial(logits=[[0.0]], num_samples=HUGE),
    "empty indices": lambda: ops.GatherNd(params=[1.0], indices=hollow(HUGE, 0, dtype=tf.int32)),
    "empty slices": lambda: ops.UniqueV2(x=hollow(1 << 40, 0), axis=[0]).y,
    "empty rows": lambda: ops.SparseFillEmptyRows(
        **NO_ENTRIES, dense_shape=[HUGE, 1], default_value=np.int64(0)
    )[1],
    "crossed rows": lambda: ops.SparseCrossV2(
        indices=[], values=[], shapes=[], dense_inputs=[hollow(HUGE, 0, dtype=tf.int64)], sep=""
    )[1],
    "dilation": lambda: ops.Conv2D(
        input=PIXEL,
        filter=tf.ones([2, 2, 1, 1]),
        strides=[1] * 4,
        padding="SAME",
        dilations=[1, 30_000, 30_000, 1],
    ),
    "patches": lambda: ops.ExtractImagePatches(
        images=PIXEL, ksizes=[1, 30_000, 30_000, 1], strides=[1] * 4, rates=[1] * 4, padding="SAME"
    ),
    "ragged rows": lambda: ops.RaggedTensorToTensor(
        shape=np.array([1, 1, 0]),
        values=hollow(HUGE, 0),
        default_value=0.0,
        row_partition_tensors=[np.array([0, HUGE])],
        row_partition_types=["ROW_SPLITS"],
    ),
    "mel filters": lambda: mfcc(4096),
    "separators": lambda: ops.ReduceJoin(
        inputs=tf.fill([20_000], ""), reduction_indices=0, separator=LONG
    ),
    "joined text": lambda: ops.StringJoin(inputs=[tf.fill([20_000], ""), LONG]),
    "padded n-grams": lambda: ngrams(["a"], 4096, LONG),
    "rewritten text": lambda: ops.StaticRegexReplace(input=LONG, pattern="x", rewrite=LONG),
    "padded numbers": lambda: ops.AsString(input=tf.zeros([100_000], tf.int8), width=16384),
}


@pytest.mark.parametrize("build", GREEDY.values(), ids=GREEDY)
def test_working_space_counts_against_the_memory_limit(tmp_path, build):
    assert "past its memory_limit" in outcome_of(tmp_path, build, memory_limit=4 << 20)


def test_a_constant_of_one_repeated_value_counts_against_the_memory_limit(tmp_path):
    (tmp_path / "m.pbtxt").write_text(graph(zeros("y", 1 << 27)))
    assert "past its memory_limit" in outcome(tmp_path / "m.pbtxt")


def test_resizing_no_images_takes_no_memory(tmp_path):
    def build():
        return ops.ResizeBicubic(images=hollow(0, 1, 1, 1), size=[(1 << 24) - 1] * 2)

    assert outcome_of(tmp_path, build) == "[]\n"


def test_a_long_chain_of_handles_is_freed(tmp_path):
    def holding(handle):
        stack = ops.StackV2(max_size=1, elem_type=tf.resource)
        with tf.control_dependencies([ops.StackPushV2(handle=stack, elem=handle)]):
            return tf.identity(stack)

    def build():
        last = repeat(300_000, holding, ops.StackV2(max_size=1, elem_type=tf.resource))
        with tf.control_dependencies([last]):
            return tf.constant(7)

    assert outcome_of(tmp_path, build, memory_limit=1 << 28) == "7\n"


def test_a_scaling_gradient_must_fit_its_image():
    grads, ones = tf.placeholder(tf.float32), [1.0, 1.0]
    result = tf.raw_ops.ScaleAndTranslateGrad(
        grads=grads, original_image=tf.ones([1, 2, 2, 3]), scale=ones, translation=ones
    )
    with pytest.raises(tf.errors.InvalidArgumentError, match="do not fit an original_image"):
        tf.Session().run(result, {grads: np.ones([1, 2, 2, 1])})
