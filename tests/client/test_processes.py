"""Forks and exits, while other threads are at work. Each script runs in a process of its own."""

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import os, signal, threading, time
import numpy as np
import tinytf as tf

def keep_doing(work):
    def loop():
        while True:
            work()
    threading.Thread(target=loop, daemon=True).start()

def in_child(work):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        signal.alarm(20)
        os.write(writing, repr(work()).encode())
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    return os.read(reading, 1000)
"""
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def run(script):
    command = [sys.executable, "-Wignore", "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")


@forks
def test_a_child_sees_whole_steps_while_threads_train_build_and_plan():
    run("""
        first, second = (tf.Variable(tf.zeros([500, 500])) for _ in range(2))
        step = tf.group([v.assign_add(tf.ones_like(v)) for v in (first, second)])
        session, stored = tf.Session(), tf.get_default_graph().as_graph_def()
        session.run(tf.global_variables_initializer())
        keep_doing(lambda: session.run(step))
        keep_doing(lambda: session.run(first[0, 0] + 1))
        keep_doing(lambda: tf.import_graph_def(stored) or time.sleep(0.001))
        for _ in range(20):
            assert in_child(lambda: float(session.run(first[0, 0] - second[0, 0]))) == b"0.0"
    """)


@forks
def test_children_share_seeded_numbers_only():
    run("""
        shuffled = tf.data.Dataset.range(99).shuffle(99).batch(9).make_one_shot_iterator()
        session = tf.Session()
        draws = tf.random.uniform([4], seed=1), tf.random.normal([4]), shuffled.get_next()
        session.run(draws)
        distinct = [{in_child(lambda: session.run(draw)) for _ in range(3)} for draw in draws]
        assert list(map(len, distinct)) == [1, 3, 3]
    """)


@forks
def test_a_child_is_told_of_an_iterator_that_another_thread_was_in():
    run("""
        entered = threading.Event()
        def stuck():
            yield entered.set() or time.sleep(99)
        dataset = tf.data.Dataset.from_generator(stuck, tf.int32)
        element = dataset.make_one_shot_iterator().get_next()
        session = tf.Session()
        keep_doing(lambda: session.run(element))
        entered.wait()
        def outcome():
            try:
                session.run(element)
            except tf.errors.AbortedError as error:
                return error.message
        assert b"fork" in in_child(outcome)
    """)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs affinity masks")
def test_a_pinned_child_keeps_to_its_core():
    run("""
        x, session = tf.placeholder(tf.float32), tf.Session()
        y, feeds = x @ x, {x: np.ones((512, 512), "float32")}
        session.run(y, feeds)
        def count_threads():
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
            session.run(y, feeds)
            return len(os.listdir("/proc/self/task"))
        assert in_child(count_threads) == b"1"
    """)


@pytest.mark.parametrize(
    "work",
    [
        "session.run(calls_python)",
        "session.run(element)",
        "session.run(y, {x: [[1.0]] * 2000})",
        "session.run(endless)",
        "tf.nest.map_structure(time.sleep, [0.001])",
    ],
)
def test_exit_while_daemon_threads_work(work):
    run(f"""
        calls_python = tf.py_func(lambda: time.sleep(0.001) or 1.0, [], tf.float64)
        element = tf.data.Dataset.range(9).repeat().map(abs).make_one_shot_iterator().get_next()
        x = tf.placeholder(tf.float32)
        y, endless, session = x + 1, tf.while_loop(lambda i: True, lambda i: i, [0]), tf.Session()
        for _ in range(3):
            keep_doing(lambda: {work})
        time.sleep(0.2)
    """)
