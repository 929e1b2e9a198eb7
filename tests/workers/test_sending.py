import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import tinytf as tf
import worker_tasks
from samples import ROOT

SHAPES = ROOT / "examples" / "shapes.pb"
IMAGES = np.random.RandomState(0).rand(64, 20, 20, 1).astype("float32")


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


def test_graph(pool, fresh_graph):
    x = tf.placeholder(tf.int32, [], name="x")
    tf.identity(tf.while_loop(lambda n: n < 100, lambda n: n * 2, [x]), name="y")
    assert pool.submit(worker_tasks.run_graph, fresh_graph, "y:0", {"x:0": 3}).result() == 192


def test_model(pool):
    model = tf.load(SHAPES)
    got = pool.submit(worker_tasks.call, model, IMAGES).result()
    np.testing.assert_array_equal(got["probabilities"], model(IMAGES)["probabilities"])


def test_messages(pool):
    messages = [
        tf.GraphDef.FromString(SHAPES.read_bytes()),
        tf.ConfigProto(intra_op_parallelism_threads=2),
        tf.AttrValue.ListValue(i=[1, 2]),
        tf.train.Feature(int64_list=tf.train.Int64List(value=[7])),
    ]
    assert pool.submit(worker_tasks.same, messages).result() == messages


def test_error(pool, fresh_graph):
    tf.placeholder(tf.int32, [], name="unfed")
    with pytest.raises(tf.errors.InvalidArgumentError, match="unfed") as caught:
        pool.submit(worker_tasks.run_graph, fresh_graph, "unfed:0", {}).result()
    assert caught.value.node_def.name == "unfed"


def test_a_worker_loads_a_model_once(pool):
    visits = {}
    for worker, count in pool.map(worker_tasks.count_visits, [tf.load(SHAPES)] * 20):
        visits.setdefault(worker, []).append(count)
    for counts in visits.values():
        assert counts == list(range(1, len(counts) + 1))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fork_after_threads_have_run():
    model = tf.load(SHAPES, threads=2)
    expected = model(IMAGES)["probabilities"]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        got = pool.apply_async(worker_tasks.call, (model, IMAGES)).get(timeout=60)
    np.testing.assert_array_equal(got["probabilities"], expected)
