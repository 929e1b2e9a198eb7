"""Ctrl-C and time-outs: they stop anything, and leave nothing half done."""

import signal
import threading
import time

import numpy as np
import pytest

import tinytf as tf

BRIEFLY = tf.RunOptions(timeout_in_ms=30)


def press_ctrl_c(*_):
    signal.raise_signal(signal.SIGINT)


def forever(body=lambda i: i + 1):
    return tf.while_loop(lambda i: True, body, [0])


@pytest.fixture
def session():
    with tf.Session() as session:
        yield session


def test_a_time_out_lets_a_step_finish_its_updates(session):
    weights = [tf.Variable(tf.zeros([500_000])) for _ in range(40)]
    step = tf.train.AdamOptimizer(1.0).minimize(-tf.add_n(list(map(tf.reduce_sum, weights))))
    session.run(tf.global_variables_initializer())
    for milliseconds in range(1, 60, 3):
        try:
            session.run(step, options=tf.RunOptions(timeout_in_ms=milliseconds))
        except tf.errors.DeadlineExceededError:
            assert np.ptp(session.run([w[0] for w in weights])) == 0


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("stop", ["loop", "python"])
def test_updates_ahead_of_an_interrupted_wait_are_undone(session, use_resource, stop):
    early, late = (tf.Variable([1.0] * 9, use_resource=use_resource) for _ in range(2))
    with tf.control_dependencies([early.assign_add([1.0] * 9)]):
        wait = forever() if stop == "loop" else tf.py_func(press_ctrl_c, [], tf.int32)
    with tf.control_dependencies([wait]):
        step = late.assign_add([1.0] * 9)
    session.run(tf.global_variables_initializer())
    with pytest.raises(tf.errors.DeadlineExceededError if stop == "loop" else KeyboardInterrupt):
        session.run(step, options=BRIEFLY)
    np.testing.assert_array_equal(session.run([early, late]), 1)


def test_a_training_loop_stops_between_its_steps(session):
    first, second = (tf.Variable(tf.zeros([50_000]), use_resource=True) for _ in range(2))

    def step(i):
        with tf.control_dependencies([v.assign_add(tf.ones([50_000])) for v in (first, second)]):
            return i + 1

    loop = forever(step)
    session.run(tf.global_variables_initializer())
    for _ in range(5):
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(loop, options=BRIEFLY)
        np.testing.assert_array_equal(*session.run([first, second]))
    assert session.run(first)[0] > 0


def test_a_time_out_reaches_a_loop_that_calls_python(session):
    calls = []

    def slow(i):
        calls.append(time.sleep(0.02))
        return i

    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(
            forever(lambda i: tf.reshape(tf.py_func(slow, [i], tf.int32), [])), options=BRIEFLY
        )
    assert len(calls) <= 2


def test_a_time_out_in_a_dataset_loses_no_element(session):
    released = threading.Event()

    def numbers():
        yield 0
        released.wait()
        yield from [1, 2]

    batch = (
        tf.data.Dataset.from_generator(numbers, tf.int32)
        .batch(2)
        .make_one_shot_iterator()
        .get_next()
    )
    for _ in range(2):
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(batch, options=BRIEFLY)
    released.set()
    assert [session.run(batch).tolist() for _ in range(2)] == [[0, 1], [2]]


def test_a_time_out_reaches_a_filter_that_passes_nothing():
    nothing = tf.data.Dataset.range(3).repeat().filter(lambda i: i > 5)
    element = (
        nothing.apply(tf.data.experimental.ignore_errors()).make_one_shot_iterator().get_next()
    )
    with (
        tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=30)) as session,
        pytest.raises(tf.errors.DeadlineExceededError),
    ):
        session.run(element)


def test_ctrl_c_spoils_an_iterator_until_it_starts_again(session):
    presses = [press_ctrl_c, lambda: None]

    def numbers():
        presses.pop(0)()
        yield 7

    iterator = tf.data.Dataset.from_generator(numbers, tf.int32).make_initializable_iterator()
    element = iterator.get_next()
    session.run(iterator.initializer)
    with pytest.raises(KeyboardInterrupt):
        session.run(element)
    with pytest.raises(tf.errors.AbortedError, match="KeyboardInterrupt"):
        session.run(element)
    session.run(iterator.initializer)
    assert session.run(element) == 7
