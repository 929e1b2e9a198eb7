"""Datasets that work on threads give the same elements, and leave no thread behind."""

import gc
import itertools
import os
import threading

import numpy as np
import pytest

import tinytf as tf

Dataset = tf.data.Dataset
PATIENCE = 10


def outcomes(dataset):
    element, found = tf.data.make_one_shot_iterator(dataset).get_next(), []
    with tf.Session() as session:
        while True:
            try:
                found.append(session.run(element).tolist())
            except tf.errors.InvalidArgumentError:
                found.append("error")
            except tf.errors.OutOfRangeError:
                return found


@pytest.mark.parametrize("calls", [1, 3, tf.data.AUTOTUNE])
@pytest.mark.parametrize(
    "stage",
    [
        lambda data, calls: data.map(lambda x: 60 // (x - 9), calls),
        lambda data, calls: data.prefetch(calls or 0),
        lambda data, calls: data.batch(4, num_parallel_calls=calls),
        lambda data, calls: data.interleave(lambda x: Dataset.range(x % 5), 3, 2, calls),
        lambda data, calls: data.map(lambda _: tf.random.uniform([], seed=1), calls),
    ],
)
def test_threads_change_neither_elements_nor_errors(stage, calls):
    data = Dataset.range(40).map(lambda x: x + 0 // (x - 5))
    expected = outcomes(stage(data, None))
    assert "error" in expected and len(expected) > 8
    assert outcomes(stage(data, calls)) == expected


def test_parallel_calls_run_at_once():
    barrier = threading.Barrier(3, timeout=PATIENCE)

    def meet(x):
        barrier.wait()
        return x

    dataset = Dataset.range(9).map(lambda x: tf.py_func(meet, [x], tf.int64), 3)
    assert outcomes(dataset) == list(range(9))


def counting(reached):
    for number in itertools.count():
        reached[number].set()
        yield number


def test_prefetch_works_ahead_and_ends_with_its_session():
    reached, before = [threading.Event() for _ in range(9)], set(threading.enumerate())
    dataset = Dataset.from_generator(lambda: counting(reached), tf.int32).prefetch(3)
    with tf.Session() as session:
        assert session.run(tf.data.make_one_shot_iterator(dataset).get_next()) == 0
        assert reached[3].wait(PATIENCE)
        [worker] = set(threading.enumerate()) - before
    worker.join(PATIENCE)
    assert not worker.is_alive() and not reached[4].is_set()


def test_an_endless_search_ends_with_its_session():
    before = set(threading.enumerate())
    dataset = Dataset.range(2**62).filter(lambda x: x < 1).prefetch(1)
    with tf.Session() as session:
        assert session.run(tf.data.make_one_shot_iterator(dataset).get_next()) == 0
        [worker] = set(threading.enumerate()) - before
    gc.collect()
    worker.join(PATIENCE)
    assert not worker.is_alive()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_does_not_wait_for_its_parents_thread():
    is_waiting, may_go_on = threading.Event(), threading.Event()

    def rows():
        yield 0
        is_waiting.set()
        yield may_go_on.wait(PATIENCE)

    dataset = Dataset.from_generator(rows, tf.int32).prefetch(1)
    element, session = tf.data.make_one_shot_iterator(dataset).get_next(), tf.Session()
    assert session.run(element) == 0 and is_waiting.wait(PATIENCE)
    if (child := os.fork()) == 0:
        try:
            session.run(element)
        except tf.errors.AbortedError:
            os._exit(0)
        finally:
            os._exit(1)
    may_go_on.set()
    assert (os.waitpid(child, 0)[1], session.run(element)) == (0, 1)


def test_an_element_of_another_shape_than_declared_is_refused():
    iterator = tf.data.Iterator.from_structure(tf.int64, [3])
    session = tf.Session()
    session.run(iterator.make_initializer(Dataset.range(2).batch(3)))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"gave shape \[2\]"):
        session.run(iterator.get_next() + np.int64(1))
