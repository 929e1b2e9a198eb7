"""Tasks for worker processes, which must be able to import them by name."""

import os

import tinytf as tf


def same(value):
    return value


def run_graph(graph, fetch, feeds):
    with tf.Session(graph=graph) as session:
        return session.run(fetch, feeds)


def call(model, *arguments):
    return model(*arguments)


def count_visits(model):
    """The worker, and how many tasks it has given this very object."""
    model.visits = getattr(model, "visits", 0) + 1
    return os.getpid(), model.visits
