import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tinytf as tf


def test_eval_and_run_use_the_default_session():
    counter = tf.Variable(1)
    with pytest.raises(ValueError, match="no default session"):
        counter.initializer.run()
    session = tf.InteractiveSession()
    counter.initializer.run()
    assert (counter + 1).eval() == 2
    session.close()
    assert tf.get_default_session() is None
    with pytest.raises(RuntimeError, match="closed"):
        session.run(counter)


def test_sessions_have_their_own_variables():
    counter, sessions = tf.Variable(0), [tf.Session(), tf.Session()]
    for value, session in enumerate(sessions):
        session.run(counter.assign(value))
    assert [session.run(counter) for session in sessions] == [0, 1]


def test_make_callable():
    x, y = tf.placeholder(tf.int32), tf.placeholder(tf.int32)
    subtract = tf.Session().make_callable({"difference": x - y}, [x, y.name])
    assert [subtract(5, 3), subtract(1, 2)] == [{"difference": 2}, {"difference": -1}]


def test_a_kernel_error_is_one_line_that_names_node_op_and_shapes():
    a, b = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        tf.Session().run(tf.add(a, b, "total"), {a: np.ones(2), b: np.ones(3)})
    message = str(caught.value)
    assert "\n" not in message and all(part in message for part in ("'total'", "Add", "[2]", "[3]"))
    assert str(pickle.loads(pickle.dumps(caught.value))) == message


def endless_loop():
    return tf.while_loop(lambda x: x < 2.0, lambda x: x * 1.0, [1.0])


def test_timeouts_stop_a_loop():
    session = tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=20))
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(endless_loop())


def test_closing_cancels_a_run():
    session, started = tf.Session(), threading.Event()
    with tf.control_dependencies([tf.py_func(started.set, [], [])]):
        loop = endless_loop()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(session.run, loop)
        started.wait()
        session.close()
        assert isinstance(running.exception(), tf.errors.CancelledError)


def test_a_trace_lists_the_kernels():
    x, metadata = tf.placeholder(tf.float32), tf.RunMetadata()
    options = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
    tf.Session().run(tf.exp(x, "grown"), {x: 1.0}, options, metadata)
    assert [node.node_name for node in metadata.step_stats.dev_stats[0].node_stats] == ["grown"]


@pytest.mark.parametrize("use_resource", [False, True])
def test_eight_threads_run_extend_and_close_one_session(fresh_graph, use_resource):
    counter, session = tf.Variable(tf.zeros(5000), use_resource=use_resource), tf.Session()
    session.run(counter.initializer)
    checked = threading.Barrier(8, action=lambda: totals.append(session.run(counter)))
    totals = []

    def work(number):
        with fresh_graph.as_default():
            for _ in range(10):
                bump = tf.group(counter.assign_add(tf.ones(5000)))
                for _ in range(20):
                    session.run(bump)
        checked.wait()
        with pytest.raises((RuntimeError, tf.errors.CancelledError)):
            for step in range(10**9):
                session.close() if step == number * 5 else session.run(bump)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert totals[0].tolist() == [1600] * 5000


def test_the_class_of_rust_panics_is_an_internal_error():
    (panic,) = tf.errors.InternalError.__subclasses__()
    assert panic.__module__ == "pyo3_runtime"
    with pytest.raises(tf.errors.InternalError, match=r"bug in tinytf.*out of bounds") as caught:
        raise panic("out of bounds")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.error_code, copy.message) == (tf.errors.INTERNAL, caught.value.message)
