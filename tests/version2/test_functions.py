"""What `tf.function` does where TensorFlow has AutoGraph, and what it keeps."""

import gc
import threading
import weakref

import pytest


def test_a_branch_on_a_value_runs_eagerly_with_each_effect_once(tf2):
    calls = tf2.Variable(0)

    @tf2.function
    def steps(n):
        calls.assign_add(1)
        count = 0
        while n != 1:
            n, count = (n // 2 if n % 2 == 0 else 3 * n + 1), count + 1
        return count

    assert [steps(tf2.constant(n)).numpy() for n in (6, 1)] == [8, 0]
    assert calls.numpy() == 2


def test_a_loop_over_a_tensor_or_dataset_runs_eagerly(tf2):
    @tf2.function
    def total(items):
        return sum(items)

    assert total(tf2.range(4)).numpy() == total(tf2.data.Dataset.range(4)).numpy() == 6


def test_a_method_is_traced_for_each_object_and_lets_it_go(tf2):
    class Scaler(tf2.Module):
        def __init__(self, factor):
            self.factor = tf2.Variable(factor)

        @tf2.function
        def __call__(self, x):
            return x * self.factor

    one, other = Scaler(2), Scaler(3)
    assert [it(tf2.constant(5)).numpy() for it in (one, other, one)] == [10, 15, 10]
    gone = weakref.ref(one)
    del one
    gc.collect()
    assert gone() is None


def test_variables_of_the_first_call_are_kept(tf2):
    made = []

    @tf2.function
    def count(step):
        if not made:
            made.append(tf2.Variable(step * 10))
        return made[0].assign_add(step)

    assert [count(tf2.constant(n)).numpy() for n in (1, 2)] == [11, 13]


def test_a_tensor_that_leaks_from_a_trace_is_named(tf2):
    leaked = []
    tf2.function(lambda x: leaked.append(x + 1))(tf2.constant(1))
    with pytest.raises(TypeError, match="return it"):
        tf2.function(lambda: leaked[0] * 2)()


def test_threads_share_one_function(tf2):
    double, results = tf2.function(lambda x: x * 2), {}

    def work(n):
        results[n] = double(tf2.fill([n], n)).numpy().tolist()

    threads = [threading.Thread(target=work, args=[n]) for n in range(6)]
    for action in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            action(thread)
    assert results == {n: [2 * n] * n for n in range(6)}
