"""Eager values in graphs, and in the functions that datasets trace."""

import pytest

import tinytf as tf
from tinytf.eager import EagerOperation, TensorHandle


def values(dataset):
    return [element.tolist() for element in dataset.as_numpy_iterator()]


@pytest.mark.parametrize(
    "use",
    [lambda w: w * 1.0, tf.identity, lambda w: w.assign([2.0]), lambda w: tf.gather(w, [0])],
)
def test_a_graph_refuses_an_eager_variable(use):
    w = tf.Variable([1.0])
    with tf.Graph().as_default():
        with pytest.raises(RuntimeError, match=r"\.numpy\(\)"):
            use(w)
        assert tf.Session().run(tf.constant(w.numpy())) == [1]


def test_a_map_is_traced_once_and_its_variables_and_tables_stay_live():
    w, calls = tf.Variable([[2.0]]), []
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, 0.0)

    def scale(x):
        calls.append(x)
        product = tf.cast([[x]], tf.float32) @ w
        return tf.cond(x > 0, lambda: product + w, lambda: product)[0, 0] + table.lookup(x)

    dataset = tf.data.Dataset.range(3).map(scale)
    assert values(dataset) == [0, 4, 6]
    w.assign([[3.0]])
    table.insert([0], [7.0])
    assert (values(dataset), len(calls)) == ([7, 6, 9], 1)


def test_a_map_that_changes_state_runs_in_program_order():
    count = tf.Variable(0)

    def step(_):
        count.assign_add(1)
        return count + 0

    assert values(tf.data.Dataset.range(3).map(step, 2)) == [1, 2, 3]


def test_an_assertion_in_a_map_runs():
    def check(x):
        tf.assert_less(x, tf.constant(2, tf.int64))
        return x

    with pytest.raises(tf.errors.InvalidArgumentError):
        values(tf.data.Dataset.range(3).map(check))


def test_handles_are_eager_tensors():
    negate = EagerOperation("Neg")
    negate.add_input(tf.add(TensorHandle([1.0]), 2.0))
    [result] = negate.execute()
    assert isinstance(tf.constant(1), TensorHandle) and isinstance(result, tf.Tensor)
    assert (result * 2).numpy() == [-6]


def test_the_log_names_the_device_of_the_result(capsys):
    tf.debugging.set_log_device_placement(True)
    try:
        result = -tf.constant(1)
    finally:
        tf.debugging.set_log_device_placement(False)
    assert capsys.readouterr().out == f"Executing op Neg in device {result.device}\n"


def outcome(call):
    try:
        result = call()
    except Exception as error:
        return type(error), str(error)
    return result.dtype, result.shape, result.numpy().tobytes()


@pytest.mark.parametrize("dtype", [tf.float32, tf.float64, tf.int32, tf.int64, tf.uint8, tf.bool])
@pytest.mark.parametrize(
    "plain",
    [
        0,
        -3,
        2**15,
        2**24 + 1,
        2**31,
        2**70,
        0.1,
        1e-50,
        1e39,
        True,
        [],
        [2],
        (0,),
        [1, 2**31],
        [0.5],
    ],
    ids=repr,
)
def test_a_call_gives_the_same_under_a_tape(dtype, plain):
    """Without a tape, most calls take a shortcut past Python's conversions."""
    x, ops = tf.cast([1, 2], dtype), tf.raw_ops
    for call in [
        lambda: ops.Mul(x=x, y=plain),
        lambda: ops.Sub(x=plain, y=x),
        lambda: ops.Neg(x=plain),
        lambda: ops.Reshape(tensor=x, shape=plain),
        lambda: ops.Sum(input=x, axis=plain, keep_dims=plain),
        lambda: ops.Cast(x=x, DstT=plain),
        lambda: ops.Mul(x=x, y=tf.ones([2])),
        lambda: ops.Mul(x=x, z=x),
    ]:
        with tf.GradientTape():
            expected = outcome(call)
        assert outcome(call) == expected


def test_a_captured_variable_keeps_its_shape():
    table = tf.Variable([[1.0, 2.0], [3.0, 4.0]])
    dataset = tf.data.Dataset.range(2).map(lambda row: tf.nn.embedding_lookup(table, row))
    assert (dataset.element_spec.shape, values(dataset)) == ([2], [[1, 2], [3, 4]])
