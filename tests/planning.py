"""Running a graph with and without the planner's passes."""

import numpy as np

import tinytf as tf
from oracle import sample


def fed(*shape, declared=None, seed=0):
    x = tf.placeholder(tf.float32, declared or [None, *shape[1:]])
    return x, {x: sample(*shape, seed=seed)}


def kernels(fetches, feeds, session):
    options, metadata = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), tf.RunMetadata()
    results = session.run(fetches, feeds, options, metadata)
    labels = [node.timeline_label for node in metadata.step_stats.dev_stats[0].node_stats]
    return results, [label.split(" = ")[1].removesuffix("()") for label in labels]


def optimised(fetches, feeds):
    """The ops that run with the passes on, once the results are seen to be those without."""
    plain = tf.ConfigProto()
    plain.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    outcomes = []
    for config in (plain, None):
        with tf.Session(config=config) as session:
            session.run(tf.global_variables_initializer())
            outcomes.append(kernels(fetches, feeds, session))
    (expected, _), (results, ops) = outcomes
    for got, wanted in zip(tf.nest.flatten(results), tf.nest.flatten(expected), strict=True):
        assert np.shape(got) == np.shape(wanted)
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-4)
    return ops


def is_the_same_on_any_threads(fetches, feeds):
    results = set()
    for threads in (1, 2, 5):
        session = tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads))
        results.add(b"".join(result.tobytes() for result in session.run(fetches, feeds)))
    return len(results) == 1
